"""Measures of capacity: mixing complexity, VC dimension, growth and Rademacher complexity."""
