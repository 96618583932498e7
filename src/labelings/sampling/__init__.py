"""What all samplers share: their interface, and the running and judging of Markov chains."""
