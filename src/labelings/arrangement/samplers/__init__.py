"""The ways to draw chambers at random."""
