"""A linear model as the JSON that `calculator.html` scores with."""

from typing import Any

import numpy as np

from tumorlab.io.disclosure import POOLED
from tumorlab.io.records import to_record
from tumorlab.io.strays import LARGE_CODES
from tumorlab.io.text import MISSING
from tumorlab.model.equation import equation_of
from tumorlab.model.model import MAX_LEVELS_TRIED, Model


def calculator_record(model: Model) -> dict[str, Any] | None:
    """None for a model of images, or one that has no equation."""
    equation = None if model.imaging else equation_of(model.scorer, model.predictors)
    if equation is None:
        return None
    constants, link = equation.linked(model.outcome, *np.zeros((2, len(equation.terms))))
    if link is None:
        return None
    plausible = model.plausible
    limits = zip(plausible.minimum, plausible.maximum, plausible.highest_code, strict=True)
    record = {
        "predictors": model.predictors,
        "limits": dict(zip(map(str, plausible.columns), limits, strict=True)),
        "n_tolerated": plausible.n_tolerated,
        "range_name": "the training range",
        "codes": sorted(LARGE_CODES),
        "blanks": sorted(MISSING),
        "pooled": POOLED,
        "max_levels_tried": MAX_LEVELS_TRIED,
        "terms": equation.terms,
        "term_names": list(map(str, equation.terms)),
        "stand_ins": equation.stand_ins,
        "weights": equation.weights.T,
        "constants": constants,
        "link": link,
        "script": link.script,
        "headings": link.headings,
        "rule": model.rule,
    }
    found: dict[str, Any] = to_record(record, np.ndarray.tolist)
    return found
