"""The audit and the experiments."""
