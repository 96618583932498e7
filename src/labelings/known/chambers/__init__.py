"""Known labels for a neuron or an arrangement, which never need a list of all their chambers."""
