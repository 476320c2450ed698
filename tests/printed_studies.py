"""Linear models of every kind of outcome, and new patients to try them on."""

from functools import cache

import numpy as np
import pandas as pd
from regression_studies import biopsies, cox, followed, logistic, prostate

VALIDATED = {"no_validation": False}
PUBLISHED = """
outcome = "status"
event = 1
censored = 0
time = "months"
unit = "months"
times = [36, 60]
horizon = [60]
survival = [0.7, 0.55]
centre = 0.8
cutoff = 0.3
columns = { psa = {}, zone = { levels = ["anterior", "central", "peripheral"] } }
terms = { "log(psa)" = 0.5, "zone=peripheral" = 0.8 }
"""


def with_extras(frame, seed=0):
    """A year, a date, a U-shaped number, and gaps."""
    rng, n = np.random.default_rng(seed), len(frame)
    days = pd.Timestamp("2015-01-01") + pd.to_timedelta(rng.integers(0, 2000, n), "D")
    frame = frame.assign(born=rng.integers(1940, 1960, n), seen=days.strftime("%Y-%m-%d"))
    gaps = {name: frame[name].mask(rng.random(n) < 0.06) for name in ("psa", "zone")}
    return frame.assign(**gaps)


def new_patients(n=40):
    frame = with_extras(prostate(n, 7)[0], 8)
    frame.loc[n - 1, "psa"] = frame.loc[n - 2, "zone"] = np.nan
    return frame


def with_skewed_markers(n=600):
    """Their tails reach far past where the risk is settled."""
    rng = np.random.default_rng(4)
    frame = pd.DataFrame(rng.lognormal([4, 3], 1.5, (n, 2)).round(1), columns=["he4", "ca125"])
    frame["age"] = rng.normal(55, 12, n).round()
    effect = 0.012 * frame.he4 + 0.02 * frame.ca125 + 0.05 * (frame.age - 55) - 2.5
    return frame.assign(cancer=(rng.logistic(size=n) < effect) * 1)


def _graded():
    frame = biopsies()
    is_high = np.random.default_rng(3).random(len(frame)) < frame.psa / 20
    return frame.assign(cancer=np.select([frame.cancer == 0, is_high], ["none", "high"], "low"))


def _bent():
    frame = biopsies(700)
    is_extra = np.random.default_rng(2).random(len(frame)) < ((frame.volume - 55) / 45) ** 2
    return with_extras(frame.assign(cancer=np.maximum(frame.cancer, is_extra)))


STUDIES = {
    "two classes": lambda: logistic(
        _bent(),
        "rcs(volume, 4) * family + log2(psa) + zone + poly(born, 2) + (age > 70) + seen",
        keep="seen,born",
        **VALIDATED,
    ),
    "ridge": lambda: logistic(
        with_extras(biopsies()).drop(columns="seen"), method="logistic", prevalence=0.1, **VALIDATED
    ),
    "three classes": lambda: logistic(_graded(), "log(psa) + age + zone", **VALIDATED),
    "survival": lambda: cox(
        with_extras(followed()),
        "rcs(log2(psa), 3) + age * volume + zone + born",
        keep="born",
        horizon=[36, 60],
        **VALIDATED,
    ),
    "competing": lambda: cox(
        followed(competing=True), "log2(psa) + age + zone", horizon=[36, 60], **VALIDATED
    ),
}


@cache
def study(name):
    return STUDIES[name]()


def predicted_risks(run, patients, **options):
    """The columns of `predict` that the printed model gives, in its order."""
    scored = run.predict(patients, **options).filter(regex="^(p|risk)_(?!group)")
    return scored.drop(columns="p_0", errors="ignore").to_numpy()
