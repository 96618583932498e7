"""Bounds from boxes of weights: for many rows and a low rank."""
