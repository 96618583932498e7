"""The ways to draw a network's labelings at random."""
