"""The geometry of a central arrangement: counting, listing, sampling and walking."""
