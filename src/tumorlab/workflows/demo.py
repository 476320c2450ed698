"""The main job on data that needs no download."""

from dataclasses import replace
from typing import TYPE_CHECKING

from sklearn.datasets import load_breast_cancer

from tumorlab.options import DemoOptions, TrainOptions
from tumorlab.options.declaration import takes
from tumorlab.workflows.provenance import command_for
from tumorlab.workflows.run import Run
from tumorlab.workflows.train import run_study

if TYPE_CHECKING:
    import pandas as pd

PLAIN = "tumorlab demo --out repeat"


def wdbc() -> pd.DataFrame:
    """scikit-learn's copy of the Wisconsin Diagnostic Breast Cancer data (Wolberg et al. 1995)."""
    copy = load_breast_cancer(as_frame=True)
    return copy.data.assign(diagnosis=copy.target_names[copy.target])


@takes(DemoOptions)
def demo(options: DemoOptions) -> Run:
    """Run `train` on the Wisconsin Diagnostic Breast Cancer data.

    Parameters
    ----------

    Returns
    -------
    Run
        The model, its results, tables and figures.
    """
    study = TrainOptions(**vars(replace(options, target="diagnosis", patient="none")))
    is_plain = command_for("demo", {}, options) == PLAIN
    return run_study(wdbc(), study, PLAIN if is_plain else None)
