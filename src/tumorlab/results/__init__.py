"""What a study found, as frozen values. `results.json` is one serialisation of them.

A field that has its default value is left out of the file.
"""

from tumorlab.results.comparisons import (
    AddedValue,
    Benefit,
    Comparison,
    LeftOut,
    MethodResults,
    RiskCurves,
    Stratified,
)
from tumorlab.results.counts import (
    Counts,
    CountsAndMetrics,
    Design,
    Metrics,
    Partition,
    WithinBatches,
)
from tumorlab.results.description import Baseline, ColumnShift, Description, PredictorSummary, Shift
from tumorlab.results.examples import Example, ExplainedImage, Samples
from tumorlab.results.model import (
    Coefficient,
    Line,
    ModelResults,
    Origin,
    PointsResults,
    Settings,
    Update,
    UpdateResults,
)
from tumorlab.results.predictors import (
    Cloud,
    Components,
    Drivers,
    HeatMap,
    Marker,
    Signature,
    SignatureSize,
    Without,
)
from tumorlab.results.study import (
    Assessment,
    CohortResults,
    HoldoutResults,
    OutcomeFacts,
    Part,
    Results,
)

__all__ = [
    "AddedValue",
    "Assessment",
    "Baseline",
    "Benefit",
    "Cloud",
    "Coefficient",
    "CohortResults",
    "ColumnShift",
    "Comparison",
    "Components",
    "Counts",
    "CountsAndMetrics",
    "Description",
    "Design",
    "Drivers",
    "Example",
    "ExplainedImage",
    "HeatMap",
    "HoldoutResults",
    "LeftOut",
    "Line",
    "Marker",
    "MethodResults",
    "Metrics",
    "ModelResults",
    "Origin",
    "OutcomeFacts",
    "Part",
    "Partition",
    "PointsResults",
    "PredictorSummary",
    "Results",
    "RiskCurves",
    "Samples",
    "Settings",
    "Shift",
    "Signature",
    "SignatureSize",
    "Stratified",
    "Update",
    "UpdateResults",
    "WithinBatches",
    "Without",
]
