"""Figures, as functions that return Matplotlib axes."""
