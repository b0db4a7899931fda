"""Measures that need no judge: answer keys, repeated attempts, likelihood and contamination."""
