"""Searching for weights that give a network some labels. The results are checked exactly."""
