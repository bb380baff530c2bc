"""The report on a study: what the numbers say, the figures, and the page."""
