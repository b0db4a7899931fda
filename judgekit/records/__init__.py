"""Typed jobs and single records. Only pydantic is imported here, which keeps `--help` quick."""
