"""Fitting the constants of trees to data, with exact derivatives."""
