"""A linear model's coefficients, as a paper lists them."""

import numpy as np

from tumorlab.model.equation import equation_of
from tumorlab.model.model import Model
from tumorlab.results import Coefficient
from tumorlab.statistics.summaries import Inference

CAUSES = ("event", "competing event")


def coefficients_of(model: Model, inference: Inference | None = None) -> tuple[Coefficient, ...]:
    """The estimates are those that score, after any shift to a clinic's prevalence."""
    if not (equation := equation_of(model.scorer, model.predictors)):
        return ()
    names, weights, labels = list(map(str, equation.terms)), equation.weights.T, list(CAUSES)
    if equation.intercepts is not None:
        names, labels = ["intercept", *names], model.outcome.labels[1:]
        weights = np.column_stack([equation.intercepts, weights])
    found = []
    for k, estimates in enumerate(weights):
        columns = [estimates, *[np.full(len(names), np.nan)] * 4]
        for own in inference.uncertainties[k : k + 1] if inference else ():
            errors = np.sqrt(np.diagonal(own.covariance))
            columns[1:] = errors, estimates - own.below, estimates + own.above, np.array(own.p)
        with np.errstate(over="ignore"):
            rest = [columns[1], *np.exp([estimates, *columns[2:4]]), columns[4]]
        for name, estimate, row in zip(names, estimates.tolist(), np.transpose(rest), strict=True):
            se, ratio, low, high, p = (float(x) if np.isfinite(x) else None for x in row)
            outcome = labels[k] if len(weights) > 1 else ""
            found.append(Coefficient(name, estimate, se, ratio, low, high, p, outcome))
    return tuple(found)
