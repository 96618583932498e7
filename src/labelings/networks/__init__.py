"""Networks of threshold neurons.

A draw is held as its *activations*: every neuron's packed labels on the data's rows, layer by
layer, with the output neuron last. Weights are found from them when asked for.
"""
