"""Templates, verdict parsing and the ways of asking a judge."""
