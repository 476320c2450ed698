"""A linear model as the JSON that `calculator.html` scores with."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tumorlab.io.disclosure import POOLED
from tumorlab.io.records import to_record
from tumorlab.io.strays import LARGE_CODES
from tumorlab.io.text import MISSING
from tumorlab.model.model import MAX_LEVELS_TRIED, Model
from tumorlab.model.printing import printable


def calculator_record(model: Model, pairs: Mapping[str, Sequence[float]]) -> dict[str, Any] | None:
    """None for a model of images, or one that has no equation.

    `pairs` are the values of each number that has only two.
    """
    if (equation := printable(model)) is None:
        return None
    constants, link = equation.linked(model.outcome, *np.zeros((2, len(equation.terms))))
    if link is None:
        return None
    plausible, limits = model.plausible, None
    if is_trained := model.origin.is_trained:
        ends = zip(plausible.minimum, plausible.maximum, plausible.highest_code, strict=True)
        limits = dict(zip(map(str, plausible.columns), ends, strict=True))
    record = {
        "predictors": [kind.as_printed for kind in model.predictors],
        "limits": limits,
        "pairs": [list(pairs.get(kind.name, ())) for kind in model.predictors],
        "n_tolerated": plausible.n_tolerated if is_trained else 0,
        "range_name": plausible.range_name,
        "codes": sorted(LARGE_CODES),
        "blanks": sorted(MISSING),
        "pooled": POOLED,
        "max_levels_tried": MAX_LEVELS_TRIED,
        "terms": equation.terms,
        "term_names": list(map(str, equation.terms)),
        "stand_ins": equation.stand_ins if is_trained else None,
        "weights": equation.weights.T,
        "constants": constants,
        "link": link,
        "script": link.script,
        "headings": link.headings,
        "rule": model.rule,
    }
    found: dict[str, Any] = to_record(record, np.ndarray.tolist)
    return found
