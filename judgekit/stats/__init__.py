"""Statistics on validated tables. Nothing here reads a file or calls a model."""
