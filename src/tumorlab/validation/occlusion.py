"""The regions of an image that drove its score."""

import numpy as np

from tumorlab.auditing.cohort import Cohort
from tumorlab.imaging.measure import FeatureConfig
from tumorlab.imaging.occlusion import shown_picture, with_parts_hidden
from tumorlab.io.images.cases import Case
from tumorlab.model.image_inputs import feature_config, positions_in
from tumorlab.model.model import Model
from tumorlab.results import Example, ExplainedImage
from tumorlab.runtime.arrays import Floats
from tumorlab.runtime.parallel import parallel_map


def explain_images(
    model: Model, cohort: Cohort, examples: list[Example], encoder: str | None
) -> list[ExplainedImage]:
    """`encoder` says where the model's encoder is, if it has moved."""
    assert model.imaging is not None
    config = feature_config(model.predictors, model.imaging, encoder)
    X = cohort.with_predictors(model.predictors).X

    def explain(example: Example) -> ExplainedImage:
        case, label = cohort.cases[example.row], model.outcome.labels[example.towards]
        effects = region_effects(model, config, case, X[example.row], example.towards)
        return ExplainedImage(example, case.name, label, shown_picture(case), effects.tolist())

    present = [each for each in examples if cohort.cases[each.row].image.is_file()]
    return parallel_map(explain, present) if config.blocks else []


def region_effects(
    model: Model, config: FeatureConfig, case: Case, row: Floats, towards: int
) -> Floats:
    """How far the log odds of a class fall when each cell of the grid is hidden."""
    columns, hidden = with_parts_hidden(case, config)
    X = np.tile(row, (1 + len(hidden), 1))
    is_measured = [bool(column.block) for column in model.predictors]
    X[1:, is_measured] = hidden.take(positions_in(columns, model.predictors), axis=1)
    odds = model.log_odds(X, np.full(len(X), towards))
    # Any flat patch is strange to a texture model, so only the differences between cells count.
    return np.median(odds[1:]) - odds[1:]
