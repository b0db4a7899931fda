"""Thin adapters from one kind of request to each way of reaching a model."""
