"""Single records. Outside `tables`, only pydantic is imported here, which keeps `--help` quick."""
