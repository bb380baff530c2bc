"""A compiled normal form for formulas: sums of products of powers.

SymPy does such things in milliseconds, and a search needs them in microseconds.
"""
