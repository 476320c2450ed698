"""The pictures behind some scores, with the regions that drove them. It shows patients."""

import base64
import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from tumorlab.errors import format_value
from tumorlab.imaging.measure import FeatureConfig
from tumorlab.imaging.occlusion import GRID, shown_picture, with_parts_hidden
from tumorlab.io.cohort import Cohort
from tumorlab.io.images.cases import Case
from tumorlab.model.explain import log_odds
from tumorlab.model.image_inputs import feature_config, positions_in
from tumorlab.model.model import Model
from tumorlab.report.page import TEMPLATES
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.runtime.parallel import parallel_map
from tumorlab.statistics.predictions import CVPredictions

N_WRONG, N_RIGHT = 8, 4


@dataclass(frozen=True)
class Frame:
    """`effects` are what each cell adds to the log odds of the class `towards`."""

    name: str
    truth: str
    towards: str
    risk: float
    is_wrong: bool
    picture: str
    effects: list[float]


def write_contact_sheet(
    path: Path, model: Model, cohort: Cohort, predictions: CVPredictions, encoder: str | None = None
) -> None:
    """`encoder` says where the model's encoder is, if it has moved."""
    assert model.imaging is not None
    config = feature_config(model.predictors, model.imaging, encoder)
    columns = {column.name: j for j, column in enumerate(cohort.predictors)}
    X = cohort.X.take([columns[column.name] for column in model.predictors], axis=1)
    risks = predictions.probabilities.mean(axis=0)
    is_wrong = 2 * (predictions.predicted != predictions.y).sum(axis=0) >= len(
        predictions.predicted
    )

    def frame(row: int) -> Frame:
        case, towards = (
            cohort.cases[row],
            1 if predictions.n_classes == 2 else int(risks[row].argmax()),
        )
        return Frame(
            case.name,
            format_value(model.classes[predictions.y[row]]),
            format_value(model.classes[towards]),
            float(risks[row, towards]),
            bool(is_wrong[row]),
            _as_data_uri(shown_picture(case)),
            region_effects(model, config, case, X[row], towards).tolist(),
        )

    rows = [
        row for row in _chosen(risks, predictions.y, is_wrong) if cohort.cases[row].image.is_file()
    ]
    frames = parallel_map(frame, rows) if config.blocks else []
    page = TEMPLATES.get_template("contact_sheet.html").render(
        frames=frames, grid=GRID, is_validated=bool(predictions.n_folds)
    )
    path.write_text(page, "utf-8")


def region_effects(
    model: Model, config: FeatureConfig, case: Case, row: Floats, towards: int
) -> Floats:
    """How far the log odds of a class fall when each cell of the grid is hidden."""
    columns, hidden = with_parts_hidden(case, config)
    X = np.tile(row, (1 + len(hidden), 1))
    is_measured = [bool(column.block) for column in model.predictors]
    X[1:, is_measured] = hidden.take(positions_in(columns, model.predictors), axis=1)
    odds = log_odds(model.scorer(X), np.full(len(X), towards))
    # Any flat patch is strange to a texture model, so only the differences between cells count.
    return np.median(odds[1:]) - odds[1:]


def _chosen(risks: Floats, y: Ints, is_wrong: np.ndarray) -> list[int]:
    """The surest mistakes and the surest right answers, from each class in turn."""
    own = risks[np.arange(len(y)), y]

    def first(rows: Ints, sureness: Floats, n: int) -> list[int]:
        rows = rows[np.argsort(-sureness[rows], kind="stable")]
        turns = np.eye(risks.shape[1])[y[rows]].cumsum(axis=0)[np.arange(len(rows)), y[rows]]
        return rows[np.argsort(turns, kind="stable")[:n]].tolist()

    wrong = first(np.flatnonzero(is_wrong), -own, N_WRONG)
    return wrong + first(np.flatnonzero(~is_wrong), own, N_RIGHT)


def _as_data_uri(pixels: np.ndarray) -> str:
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, "JPEG", quality=85)
    return f"data:image/jpeg;base64,{base64.b64encode(content.getvalue()).decode()}"
