"""From NBC sets to chambers.

`bijection` is the method, and `decoder` chooses among the routes that compute it. Each of the
others is quicker on one kind of data, as `benchmarks/decoders.py` shows.
"""
