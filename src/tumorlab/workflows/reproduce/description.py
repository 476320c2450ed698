"""The PCLDA paper's description of its table, for any study."""

from itertools import combinations

import numpy as np
import pandas as pd

from tumorlab.exhibits.cells import Cell, shown, with_interval
from tumorlab.exhibits.plots import draw_relationships
from tumorlab.report.sheet import Sheet
from tumorlab.statistics import describe
from tumorlab.statistics.intervals import Estimate
from tumorlab.workflows.reproduce.study import Study

MAX_DESCRIBED = 20
MAX_CATEGORIES = 6
STATISTICS = ["count", "mean", "std", "25%", "50%", "75%", "skewness"]
HEADINGS = ("Rows", "Mean", "SD", "Lower quartile", "Median", "Upper quartile", "Skewness")


def describe_study(study: Study, sheet: Sheet) -> None:
    frame = pd.DataFrame(study.dataset.X, columns=study.names)
    frame = frame.loc[:, frame.nunique() > 1]
    is_category = pd.Series(study.dataset.n_levels > 0, study.names)[frame.columns]
    numbers = frame.loc[:, ~is_category].iloc[:, :MAX_DESCRIBED]
    target = study.cohort.outcome.target
    sheet.section(
        "The table",
        "The paper's Figures 1 and 3 to 7. It studies the outcome with its two test results; here "
        "they are the two columns most correlated with the outcome, any that give it away first. "
        "Classes are coded 1, 2 and so on. These tests treat every row as independent.",
    )
    if numbers.shape[1]:
        rows = [
            (name, shown(n, ",.0f"), *(shown(v, ".3g") for v in rest))
            for name, n, *rest in describe.summary(numbers)[STATISTICS].itertuples()
        ]
        sheet.table("summary", ("Column", *HEADINGS), rows)
    outcome = pd.Series(study.dataset.y + 1.0)
    with np.errstate(invalid="ignore", divide="ignore"):
        strength = frame.corrwith(outcome).abs().fillna(0) + frame.columns.isin(study.leaking)
    trio = frame[strength.nlargest(2).index].assign(**{target: outcome})
    discrete = trio.loc[:, (trio.nunique() <= MAX_CATEGORIES) | (trio.columns == target)]
    tests = [
        (f"Chi-square, equal categories: {name}", describe.chi_square(discrete[name]))
        for name in discrete
    ]
    tests += [
        (f"Kolmogorov-Smirnov, normality: {n}", describe.kolmogorov_smirnov(numbers[n]))
        for n in numbers
        if numbers[n].nunique() > MAX_CATEGORIES
    ]
    if trio.shape[1] == 3:
        tests.append((f"Friedman: {', '.join(trio)}", describe.friedman(trio)))
    rows = [(name, shown(test.statistic, ",.3f"), _p_value(test.p_value)) for name, test in tests]
    sheet.table("tests", ("Test", "Statistic", "p"), rows)
    _correlations(sheet, trio)
    if discrete.shape[1] > 1:
        links = [
            (f"{a} = {i:g}", f"{b} = {j:g}", n)
            for a, i, b, j, n in describe.relationship_map(discrete).itertuples(index=False)
        ]
        caption = "Relationship map: thicker lines join categories that occur together more often."
        with sheet.plot("relationships", caption) as axes:
            draw_relationships(axes, links)


def _p_value(p: float) -> str:
    return shown(p, ".3f") if p >= 0.001 else Cell("< 0.001", p)


def _correlations(sheet: Sheet, trio: pd.DataFrame) -> None:
    rows, lines = [], []
    with sheet.plot("posteriors", "Posterior of each correlation, from a uniform prior.") as axes:
        for a, b in combinations(trio, 2):
            if abs(trio.corr(min_periods=4).loc[a, b]) < 1 - 1e-9:
                c = describe.bayesian_correlation(trio[a], trio[b])
                posterior = with_interval(Estimate(c.mean, c.low, c.high), "correlation")
                rows.append((f"{a} and {b}", posterior, shown(c.log10_bayes_factor, ",.1f")))
                lines += axes.plot(c.grid, c.density / c.density.max())
        axes.legend(lines, [pair for pair, *_ in rows], loc="upper left")
        axes.set(xlabel="Correlation", xlim=(-1, 1))
        axes.set(ylabel="Density, relative to its peak", ylim=(0, 1.4))
    header = ("Pair", "Posterior correlation (95% credible)", "log10 Bayes factor")
    sheet.table("correlations", header, rows)
