"""Islands: populations that evolve apart, and exchange a few individuals from time to time."""
