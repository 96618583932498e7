"""The number of chambers: exactly, or with an interval."""
