"""The AUROC within batches, and its interval.

DeLong's interval shrinks to nothing as the AUROC nears 1, so it is extended to the limits of
Newcombe's score interval wherever those lie further out.
"""

import numpy as np

from tumorlab.runtime.arrays import Floats, Ints, Mask
from tumorlab.statistics.counting import n_distinct
from tumorlab.statistics.influence import Linearised
from tumorlab.statistics.intervals import UNDEFINED, Estimate, Z, kish_size
from tumorlab.statistics.predictions import CVPredictions


def placements(scores: Floats, is_case: Mask, weights: Floats) -> Floats:
    """For each row, the share of the other class that it is rightly ranked against."""
    levels, codes = np.unique(scores, return_inverse=True)
    cases, controls = (np.bincount(codes, weights * c, len(levels)) for c in (is_case, ~is_case))
    above, below = cases[::-1].cumsum()[::-1], controls.cumsum()
    of_case, of_control = (below - controls / 2) / below[-1], (above - cases / 2) / above[0]
    return np.where(is_case, of_case[codes], of_control[codes])


def delong_variance(errors: Floats, is_case: Mask, groups: Ints) -> float:
    """With a group of rows as the unit (Obuchowski 1997), which for single rows is DeLong's.

    `errors` holds each row's share of its class, times its placement's distance from the area.
    """
    size, influence = groups.max() + 1, 0.0
    for rows in (is_case, ~is_case):
        n_groups = n_distinct(groups[rows])
        sums = np.bincount(groups[rows], errors[rows], size)
        influence += sums * np.sqrt(n_groups / max(n_groups - 1, 1))
    return float(np.square(influence).sum())


def _placed(predictions: CVPredictions) -> tuple[Floats, Floats, Floats]:
    """Each row's share of its class, its placement in each repeat, and each repeat's area."""
    is_case = predictions.y == 1
    shares = predictions.weights / np.bincount(is_case, predictions.weights)[predictions.y]
    placed = np.ones((len(predictions.probabilities), len(is_case)))
    for own, risks in zip(placed, predictions.probabilities[:, :, 1], strict=True):
        for rows in predictions.strata:
            own[rows] = placements(risks[rows], is_case[rows], shares[rows])
    return shares, placed, placed[:, is_case] @ shares[is_case]


def linearised_auroc(predictions: CVPredictions) -> Linearised | None:
    """Of several classes, the mean of each against the rest."""
    a = predictions
    if not a.has_contrast:
        return None
    parts = map(a.against_rest, a.reported_classes) if a.n_classes > 2 else [a]
    found = [(areas, own * (placed - areas[:, None])) for own, placed, areas in map(_placed, parts)]
    return Linearised(*(np.mean(each, axis=0) for each in zip(*found, strict=True)))


def auroc_estimates(predictions: CVPredictions) -> tuple[Estimate, Estimate]:
    """For two classes: the interval that is reported, and DeLong's own."""
    is_case, groups = predictions.y == 1, predictions.groups
    if is_case.all() or not is_case.any():
        return UNDEFINED, UNDEFINED
    shares, placed, areas = _placed(predictions)
    is_counted = shares > 0
    counted = is_case[is_counted], groups[is_counted]
    errors = (shares * (placed - areas[:, None]))[:, is_counted]
    area = round(float(areas.mean()), 12)
    variance = float(np.mean([delong_variance(own, *counted) for own in errors]))
    delong = Estimate.normal(area, variance)

    classes = is_case, ~is_case
    sizes = [kish_size(np.bincount(groups[rows], shares[rows])) for rows in classes]
    is_misranked = (placed < 1).any(axis=0)
    n_telling = min(n_distinct(groups[rows & is_misranked]) for rows in classes)
    limits = score_limits(area, variance, sizes, n_telling)
    reported = Estimate.spanning(area, *delong.widened(predictions.widening).numbers, *limits)
    return reported.clipped(0, 1), delong.clipped(0, 1)


def score_limits(
    area: float, variance: float, sizes: list[float], n_telling: int
) -> tuple[float, float]:
    """Newcombe's, for cases and controls of these `sizes`.

    `n_telling` counts the misranked patients of the class that has fewer.
    """
    # Only misranked patients show the variance. Newcombe's formula counts as one more of them.
    ratio = variance / max(_expected_variance(area, *sizes), 1e-300)
    scale = (n_telling * ratio + 1) / (n_telling + 1)

    def limit(end: float) -> float:
        inside, outside = area, end
        for _ in range(40):
            middle = (inside + outside) / 2
            is_inside = (middle - area) ** 2 <= Z**2 * scale * _expected_variance(middle, *sizes)
            inside, outside = (middle, outside) if is_inside else (inside, middle)
        return inside

    return limit(0), limit(1)


def _expected_variance(area: float, n_cases: float, n_controls: float) -> float:
    """Hanley and McNeil's, made symmetric in the two classes as Newcombe (2006) does."""
    shape = (1 - area) / (2 - area) + area / (1 + area)
    n_mean = (n_cases + n_controls) / 2
    return area * (1 - area) * (1 + (n_mean - 1) * shape) / (n_cases * n_controls)
