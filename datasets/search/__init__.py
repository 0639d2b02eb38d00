"""Exact search over the index, in NumPy. A result is a guess, and never becomes a label here."""
