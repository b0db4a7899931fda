"""Carries out jobs: as Python functions, blocking or not, and as job files with several steps."""
