"""Assays of many genes: what their values are, and how each sample is normalised alone."""
