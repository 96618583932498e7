"""The audit, the experiments and the report."""
