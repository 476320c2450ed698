"""CPU time of the concordance and of a whole assessment, beside any peer that is installed.

python benchmarks/concordance_speed.py
"""

import time
from importlib.util import find_spec

import numpy as np
from survival_coverage import Design, assessor_of, incidence

from tumorlab.outcomes.base import Predictors
from tumorlab.resampling.dataset import Dataset
from tumorlab.statistics.concordance import harrell_c, uno_c

TIMES = tuple(np.linspace(0, 1.5, 41)[1:])


def show(name, n_rows, job, *arguments):
    """The best of up to three runs."""
    times = []
    while len(times) < 3 and sum(times) < 3:
        start = time.process_time()
        result = job(*arguments)
        times.append(time.process_time() - start)
    print(f"| {name} | {n_rows:,} | {min(times):.3g} s | {result:.6f} |", flush=True)


def lifelines_harrell(risks, follow_up):
    from lifelines.utils import concordance_index

    return concordance_index(follow_up.time, -risks, follow_up.cause)


def sksurv_uno(risks, follow_up):
    from sksurv.metrics import concordance_index_ipcw
    from sksurv.util import Surv

    y = Surv.from_arrays(follow_up.cause == 1, follow_up.time)
    return concordance_index_ipcw(y, y, risks, tau=1)[0]


def assess(X, risks, follow_up):
    assessor = assessor_of(risks, follow_up, None, TIMES, (1.0,), n_folds=5)
    assessor.method_results()
    assessor.assess_development(Predictors(4, False, Dataset.of(X, follow_up.cause), list("abcd")))
    return assessor.auroc().value


def main():
    for n in 10_000, 100_000, 1_000_000:
        design = Design(n, rate=1)
        X, follow_up, _ = design.draw(0)
        risks = design.hazards(X)[0]
        show("Harrell's C", n, harrell_c, risks, follow_up)
        show("Uno's C", n, uno_c, risks, follow_up, 1)
        if find_spec("lifelines") and n <= 100_000:
            show("Harrell's C, lifelines", n, lifelines_harrell, risks, follow_up)
        if find_spec("sksurv") and n <= 10_000:
            show("Uno's C, scikit-survival", n, sksurv_uno, risks, follow_up)
    for n, n_repeats in (2000, 3), (20_000, 1), (200_000, 1):
        design = Design(n)
        X, follow_up, _ = design.draw(0)
        risks = np.array([incidence(design.hazards(X, 1 + r / 9), TIMES) for r in range(n_repeats)])
        show(f"Assessment, {n_repeats} repeats", n, assess, X, risks, follow_up)


if __name__ == "__main__":
    main()
