"""A simulated prostate clinic, in which every term of the true model is known."""

import numpy as np
import pandas as pd

import tumorlab

FIT = {"no_validation": True, "effort": "quick"}


def prostate(n=500, seed=0):
    """Predictors, and the log odds or log hazard ratio that they give."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": rng.normal(65, 9, n).round(1),
            "psa": rng.lognormal(1.8, 0.8, n).round(2),
            "volume": rng.uniform(20, 90, n).round(1),
            "zone": rng.choice(["anterior", "central", "peripheral"], n),
            "family": rng.choice(["no", "yes"], n, p=[0.7, 0.3]),
        }
    )
    effect = 0.6 * np.log2(frame.psa / 6) + 0.03 * (frame.age - 65) - 0.01 * (frame.volume - 55)
    return frame, (
        effect + 0.6 * (frame.zone == "peripheral") + 0.4 * (frame.family == "yes")
    ).to_numpy()


def biopsies(n=500, seed=0):
    frame, effect = prostate(n, seed)
    return frame.assign(cancer=(np.random.default_rng(seed + 1).logistic(size=n) < effect - 1) * 1)


def followed(n=500, seed=0, competing=False):
    """Whole months, so that many events are tied."""
    frame, effect = prostate(n, seed)
    rng = np.random.default_rng(seed + 1)
    other = np.exp(0.05 * (65 - frame.age)) * (120 if competing else 1e9)
    times = np.array([rng.uniform(20, 140, n), *rng.exponential([100 * np.exp(-effect), other])])
    return frame.assign(months=np.ceil(times.min(axis=0)), status=times.argmin(axis=0))


def logistic(frame, formula=None, **options):
    options = {"method": "regression", "target": "cancer", **FIT} | options
    return tumorlab.train(frame, formula=formula, **options)


def cox(frame, formula=None, **options):
    study = {"target": "status", "time": "months", "horizon": 60, "positive": 1, "censored": 0}
    return tumorlab.train(
        frame, formula=formula, **{"method": "regression", **study, **FIT} | options
    )


def table_of(run, outcome=None):
    table = pd.DataFrame(run.results["model"]["coefficients"])
    return (table if outcome is None else table[table.outcome == outcome]).set_index("term")
