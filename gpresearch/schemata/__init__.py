"""Schemata: patterns, their counts, what theory expects of them, and the verdict on it."""
