"""One workflow for each command: read, judge, compute, write."""
