"""Fitted numbers to scores, with NumPy and our kernels alone."""

# Importing a module registers its kinds of scorer for the model file.
from tumorlab.scoring import columns, compose, density, linear  # noqa: F401
