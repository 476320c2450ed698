"""What the statistics and the report cost."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from timing import group, report, seconds

import tumorlab
from tumorlab.report.page import Report
from tumorlab.runtime.parallel import using_cores
from tumorlab.statistics.bootstrap import bootstrap
from tumorlab.statistics.ranking import Ranking
from tumorlab.workflows.demo import wdbc

# The 16 fits and their out-of-fold answers, with no importance, statistic or file.
FITS_ALONE = """
from tumorlab.methods.catalogue import methods_of
from tumorlab.methods.settings import FitSettings
from tumorlab.options import TrainOptions, silent
from tumorlab.runtime.parallel import using_cores
from tumorlab.validation.nested import validate_and_fit
from tumorlab.workflows.cohorts import cohort_of
from tumorlab.workflows.demo import wdbc
from tumorlab.workflows.reading import read_cases

options = TrainOptions(target="diagnosis")
with using_cores():
    dataset = cohort_of(read_cases(wdbc(), options), options).dataset
    validate_and_fit(methods_of(options), dataset, FitSettings.of(options), 0, silent)
"""
WHOLE = "import sys, tumorlab; tumorlab.demo(out=sys.argv[1], overwrite=True)"


@group
def report_share():
    """Fresh processes in turn, so that loading Matplotlib counts."""
    with TemporaryDirectory() as folder:
        times = [
            [
                seconds(subprocess.run, [sys.executable, "-c", code, folder], check=True)
                for code in (FITS_ALONE, WHOLE)
            ]
            for _ in range(3)
        ]
    fits, whole = np.median(times, axis=0)
    report("`train` on WDBC", whole, note=f"Statistics and report: {1 - fits / whole:.0%}")


@group
def report_files():
    """The page, the Word and Excel files, the tables, and each plot in three formats."""
    results = tumorlab.train(wdbc(), target="diagnosis", method="logistic").typed_results

    def write():
        with TemporaryDirectory() as folder:
            Report(results).write(Path(folder))

    report("Writing the report on WDBC", min(seconds(write) for _ in range(5)))


@group
def resampling():
    def ours(scores, is_case, patients):
        ranking = Ranking(scores, is_case, patients)
        return bootstrap(
            lambda counts: {"auroc": ranking.auroc(counts)}, patients.max() + 1, 0, 2000
        )

    def loop(scores, is_case, patients):
        n = patients.max() + 1
        for _ in range(2000):
            counts = np.bincount(rng.integers(n, size=n), minlength=n)
            roc_auc_score(is_case, scores, sample_weight=counts[patients])

    rng = np.random.default_rng(0)
    for n_rows, n_patients in ((569, 569), (33_000, 2000)):
        is_case = rng.random(n_rows) < 0.3
        data = rng.normal(is_case), is_case, np.arange(n_rows) % n_patients
        with using_cores(1):
            own, peer = min(seconds(ours, *data) for _ in range(3)), seconds(loop, *data)
        report(f"2,000 bootstraps, {n_rows:,} rows, one core", own, {"scikit-learn": peer})


@group
def million():
    rng = np.random.default_rng(0)
    y = rng.random(1_000_000) < 0.1
    frame = pd.DataFrame(rng.normal(0.4 * y[:, None], 1, (len(y), 10))).add_prefix("m")
    frame = frame.assign(sex=rng.choice(["f", "m"], len(y)), cancer=y)
    with TemporaryDirectory() as folder:
        whole = seconds(tumorlab.train, frame, target="cancer", method="logistic", out=folder)
        size = (Path(folder) / "report.html").stat().st_size
    report("`train --method logistic`, a million rows", whole, note=f"Page: {size / 1e6:.2f} MB")
