"""Simulated studies of expression, on a log scale, with the genes in columns."""

import numpy as np
import pandas as pd


def log_expression(n_samples, n_genes=600, seed=0):
    generator = np.random.default_rng(seed)
    return generator.normal(generator.uniform(5, 10, n_genes), size=(n_samples, n_genes))


def alike(codes, size, n_genes=600, seed=1):
    """What the samples of each code share."""
    return np.random.default_rng(seed).normal(0, size, (codes.max() + 1, n_genes))[codes]


def with_sheet(X, **sheet):
    genes = pd.DataFrame(X, columns=[f"GENE{j}" for j in range(X.shape[1])])
    return pd.concat([pd.DataFrame(sheet), genes], axis=1)


def followed(scores, seed=2):
    """The columns of a time to event whose log hazard is the score."""
    generator = np.random.default_rng(seed)
    times = generator.exponential(30 * np.exp(scores.mean() - scores))
    ends = generator.uniform(20, 90, len(scores))
    return {"months": np.minimum(times, ends).round(2) + 0.1, "died": (times < ends) * 1}
