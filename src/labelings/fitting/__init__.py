"""The least 0-1 loss of a neuron, with a proof."""
