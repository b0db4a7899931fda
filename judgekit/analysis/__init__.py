"""From evidence to a result: its figures, and the warnings that go with them. Gates come afterwards."""
