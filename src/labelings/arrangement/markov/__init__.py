"""Samplers that are right in the limit: the paper's walks, and a chain on NBC sets."""
