"""Whether a judge can be trusted: agreement with people, and biases. No I/O."""
