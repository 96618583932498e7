"""The models, their verbs and their results."""
