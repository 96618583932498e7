"""The hypothesis classes and their verbs."""
