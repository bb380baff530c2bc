"""Finding the formula behind a table: the estimator, the stored model, and the fit command."""
