"""One module for each command. Its `execute` reads from top to bottom: load, judge, estimate, gate, write."""
