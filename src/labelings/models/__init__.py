"""The models: sets of labelings, with their verbs and their results.

A public `Model` checks a user's arguments, and hands them to its `Core`. Each kind of model has a
file or a folder here, and so has the model that `given` makes.
"""
