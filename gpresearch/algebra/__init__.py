"""Algebra on formulas: a normal form, and the steps that seed and improve a search."""
