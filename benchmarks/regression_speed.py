"""Time a validated `regression` beside the same folds and bootstrap in statsmodels or lifelines.

usage: regression_speed.py

The peer gets the run's own folds and number of resamples. It fits once to each fold and once to all
rows, and resamples three measures for classes, or one for a time to event. Our side also audits,
runs inner folds, and finds every other figure of the report. Neither writes a file.
"""

import sys
from pathlib import Path

import numpy as np
import statsmodels.formula.api as smf
from lifelines import CoxPHFitter
from lifelines.utils import concordance_index
from sklearn.metrics import brier_score_loss, log_loss, roc_auc_score
from timing import report, timed

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from regression_studies import biopsies, cox, followed, logistic

FORMULA = "np.log2(psa) + age + volume + zone * family"


def by_statsmodels(training, held):
    return smf.logit(f"cancer ~ {FORMULA}", training).fit(disp=0).predict(held)


def by_lifelines(training, held):
    fitted = CoxPHFitter().fit(training, "months", "status", formula=FORMULA)
    return 1 - fitted.predict_survival_function(held, times=[60]).iloc[0].sort_index()


def class_measures(frame, risks):
    return [each(frame.cancer, risks) for each in (roc_auc_score, log_loss, brier_score_loss)]


def concordance(frame, risks):
    return concordance_index(frame.months, -risks, frame.status)


def peer(frame, run, fit, measure):
    scored, risks = run.predictions, np.zeros(len(frame))
    for _, fold in scored.groupby(["repeat", "fold"]):
        held = frame.loc[fold.index].sort_index()
        risks[held.index] += fit(frame.drop(held.index), held) / scored.repeat.max()
    fit(frame, frame[:1])
    size = run.typed_results.validation.resamples, len(frame)
    draws = np.random.default_rng(0).integers(len(frame), size=size)
    return np.quantile(
        [measure(frame.iloc[rows], risks[rows]) for rows in draws], [0.025, 0.975], 0
    )


def compare(title, frame, own, name, fit, measure):
    own(frame[:200], FORMULA)
    seconds, run = timed(lambda: own(frame, FORMULA, no_validation=False, effort="normal"))
    theirs = timed(lambda: peer(frame, run, fit, measure))[0]
    note = f"{run.typed_results.validation.resamples:,} resamples"
    report(f"{title}, {len(frame):,} rows", seconds, {name: theirs}, note)


if __name__ == "__main__":
    for n in (300, 2000, 20_000):
        compare("Logistic", biopsies(n), logistic, "statsmodels", by_statsmodels, class_measures)
        compare("Cox", followed(n), cox, "lifelines", by_lifelines, concordance)
