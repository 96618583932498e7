"""A Markov chain for networks of any width and depth, and a lower limit on counts from it."""
