"""Fitted numbers to scores, with NumPy and our kernels alone."""

# Importing a module registers its kinds of fitted step for the model file.
from tumorlab.scoring import (  # noqa: F401
    columns,
    compose,
    density,
    evidence,
    imputation,
    incidence,
    linear,
    machine,
    neighbours,
    network,
    placement,
    recalibration,
    terms,
    trees,
)
