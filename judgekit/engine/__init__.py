"""Gets replies: the store, retries and limits. It knows nothing of verdicts."""
