"""The report's plots."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes

from tumorlab.report.figures import GUIDE
from tumorlab.runtime.arrays import Floats
from tumorlab.statistics.answers import Answers
from tumorlab.statistics.ranking import Ranking

FALSE_POSITIVE_RATES = np.linspace(0, 1, 401)


def mean_roc(answers: Answers, k: int) -> Floats:
    """Sensitivity for class k at each of FALSE_POSITIVE_RATES, averaged over the repeats."""
    rankings = (Ranking(p[:, k], answers.y == k, answers.groups) for p in answers.probabilities)
    return np.mean([np.interp(FALSE_POSITIVE_RATES, *r.curve()) for r in rankings], axis=0)


def draw_roc(
    axes: Axes, curves: Mapping[str, Floats], point: tuple[float, float] | None = None
) -> None:
    axes.plot([0, 1], [0, 1], color=GUIDE, linestyle=":", linewidth=0.8)
    lines = [axes.plot([0, *FALSE_POSITIVE_RATES], [0, *curve])[0] for curve in curves.values()]
    labels = list(curves)
    if point is not None:
        lines += axes.plot(*point, "o", color="black", markerfacecolor="white")
        labels.append("At the cut-off")
    axes.legend(lines, labels, loc="lower right")
    axes.set(xlabel="1 − specificity", ylabel="Sensitivity", aspect="equal")
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
