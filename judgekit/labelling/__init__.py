"""Collecting people's labels: which pairs, who gets them, and the page."""
