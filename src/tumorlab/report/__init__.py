"""Results in words, plots and a page."""
