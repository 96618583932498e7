"""Exact arithmetic: decimals, integers, residues, filtered signs and certified programs."""
