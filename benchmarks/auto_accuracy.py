"""The log loss of `auto` on the test bed, beside tuned ridge regression and the prevalence.

usage: python benchmarks/auto_accuracy.py {tuning|unseen|PANEL_FOLDER} [PATTERN]

PATTERN picks the families whose name matches. To compare two versions, run this under each.
"""

import re
import sys
import time
import warnings

import numpy as np
import pandas as pd
import testbed

from tumorlab.methods.catalogue import method_named
from tumorlab.methods.procedure import fit_final
from tumorlab.methods.settings import FitSettings
from tumorlab.resampling.calibration import log_losses
from tumorlab.resampling.targets import null_scores
from tumorlab.runtime.parallel import using_cores


def figures(training, test):
    def loss(scores):
        return np.minimum(log_losses(scores, test.y), -np.log(1e-6)).mean()

    start = time.process_time()
    auto = fit_final(method_named("auto"), training, FitSettings(), seed=0)
    seconds = time.process_time() - start
    ridge = fit_final(method_named("logistic"), training, FitSettings(), seed=0)
    return {
        "auto": loss(auto.sample_scores(test.X)),
        "ridge": loss(ridge.sample_scores(test.X)),
        "prevalence": loss(np.tile(null_scores(training), (len(test), 1))),
        "CPU seconds": seconds,
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    part, word, *_ = *sys.argv[1:], ""
    parts = {"tuning": testbed.TUNING, "unseen": testbed.UNSEEN}
    with using_cores(1):
        for family, tasks in (parts.get(part) or {"panel": testbed.panel(part)}).items():
            if re.search(word, family):
                table = pd.DataFrame(
                    {
                        name: pd.DataFrame(
                            figures(*s) for s in testbed.splits_of(name, task)
                        ).mean()
                        for name, task in tasks.items()
                    }
                ).T
                table.loc["geometric mean"] = np.exp(np.log(table).mean())
                print(f"\n{family}\n{table.round(4).to_string()}", flush=True)
