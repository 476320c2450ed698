"""Simulated expression studies."""

import numpy as np
import pandas as pd


def abundances(n, n_genes=600, effect=0.0, noise=0.4, seed=0, n_signals=30):
    """Each sample's shares of its reads, and its class. The genes are the same for every seed."""
    fixed, rng = np.random.default_rng(99), np.random.default_rng(seed)
    levels, spreads = fixed.normal(0, 1.7, n_genes), noise * fixed.lognormal(0, 0.35, n_genes)
    y = rng.permutation(np.arange(n) % 2)
    signals = np.flatnonzero((levels > 0) & (levels < 2))[:n_signals]
    logs = levels + spreads * rng.normal(size=(n, n_genes))
    logs[:, signals] += np.outer(y, effect * spreads[signals] * fixed.choice([-1, 1], len(signals)))
    shares = np.exp(logs)
    return shares / shares.sum(axis=1, keepdims=True), y


def framed(values, y=None):
    genes = pd.DataFrame(values, columns=[f"ENSG{j:011}" for j in range(values.shape[1])])
    return genes if y is None else pd.concat([pd.Series(y, name="cancer"), genes], axis=1)


def counts(n=80, ratio=1, per_gene=200, seed=0, **biology):
    """The cancers are sequenced `ratio` times as deeply."""
    shares, y = abundances(n, seed=seed, **biology)
    rng = np.random.default_rng(seed + 1000)
    depths = per_gene * shares.shape[1] * ratio**y * rng.lognormal(0, 0.25, n)
    return framed(rng.poisson(shares * depths[:, None]), y)


def tpm(n=80, **biology):
    shares, y = abundances(n, **biology)
    return framed(1e6 * shares, y)


def genes_of(frame):
    return frame.filter(like="ENSG")


def with_genes(frame, values):
    genes = pd.DataFrame(np.asarray(values), frame.index, genes_of(frame).columns)
    return pd.concat([frame.drop(columns=genes.columns), genes], axis=1)
