"""Fits of expression matrices: beside scikit-learn's elastic nets, and as the columns grow.

usage: python benchmarks/wide_speed.py                    one fit of 100 x 20,000, on one core
       python benchmarks/wide_speed.py COLUMNS [time]     a validated fit of 1,000 rows, on two

Times are of the processor, so they hold on a busy machine. The second form starts from the matrix
in memory, and gives the process's peak.
"""

import resource
import sys
import time
import warnings

import numpy as np
import pandas as pd
from sklearn.linear_model import ElasticNetCV, LogisticRegressionCV
from sklearn.preprocessing import scale

import tumorlab
from tumorlab.methods import MethodClassifier
from tumorlab.methods.catalogue import method_named
from tumorlab.methods.regression import with_rivals
from tumorlab.methods.settings import FitSettings
from tumorlab.runtime.parallel import using_cores
from tumorlab.validation.nested import validate_and_fit


def matrix(n_rows, n_columns):
    X, y = np.random.default_rng(0).standard_normal((n_rows, n_columns)), np.arange(n_rows) % 2
    X[:, :20] += 0.7 * y[:, None]
    return X, y


def processor_seconds(job, *arguments):
    start = time.process_time()
    job(*arguments)
    return time.process_time() - start


def side_by_side():
    X, y = matrix(100, 20_000)
    fits = {
        "auto": MethodClassifier().fit,
        "ElasticNetCV": lambda X, y: ElasticNetCV().fit(scale(X), y),
        "LogisticRegressionCV, elastic net": lambda X, y: LogisticRegressionCV(
            l1_ratios=[0.5], solver="saga", scoring="neg_log_loss"
        ).fit(scale(X), y),
    }
    with using_cores(1):
        fits["auto"](X[:, :300], y)
        for name, fit in fits.items():
            before, own = (processor_seconds(each, X, y) for each in (fits["auto"], fit))
            print(f"{name}: {own:.2f} s, {own / before:.1f} times auto's just before", flush=True)


def validated(n_columns, outcome="classes"):
    X, y = matrix(1000, int(n_columns))
    times = np.random.default_rng(1).exponential([np.exp(-y), np.full(len(y), 1.5)])
    # A study of one column reads the outcome.
    frame, options = pd.DataFrame({"gene": X[:, -1], "relapse": y}), {}
    if outcome == "time":
        frame = frame.assign(relapse=1 - times.argmin(axis=0), years=times.min(axis=0))
        options = {"time": "years", "horizon": 1}
    cohort = tumorlab.train(frame, target="relapse", no_validation=True, **options).cohort
    dataset, settings = cohort.dataset.with_numbers(X), FitSettings(outcome=cohort.outcome)
    methods = with_rivals([method_named("auto")], dataset, settings)
    features = {str(j): np.array([j]) for j in range(X.shape[1])}
    with using_cores(2):
        job = validate_and_fit, methods, dataset, settings, 0, lambda *_: None, features
        seconds = processor_seconds(*job)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"1,000 x {X.shape[1]:,}, {outcome}: {seconds:.0f} s, {peak:.2f} GB")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    validated(*sys.argv[1:]) if sys.argv[1:] else side_by_side()
