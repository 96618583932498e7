"""The labelings that agree with known labels: narrowing, listing, rejection and a Markov chain."""
