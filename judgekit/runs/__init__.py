"""A run's folder: its manifest, and reading and writing it whole."""
