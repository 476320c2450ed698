"""What is said of a linear model: on the page, in the methods paragraph and in the terminal."""

import math
from collections.abc import Callable, Iterator

from tumorlab.errors import counted, listing
from tumorlab.exhibits.cells import shortened, with_interval
from tumorlab.report.printed.tables import ratio_cell, uncertainty_of
from tumorlab.report.wording import reporter_of
from tumorlab.results import PointsResults, Results
from tumorlab.statistics.points import MAX_PREDICTORS
from tumorlab.statistics.printed import PrintedModel
from tumorlab.statistics.ratios import ratios_of
from tumorlab.statistics.summaries import Inference

HARRELL = "Harrell FE. Regression Modeling Strategies. 2nd ed. Springer; 2015."
FIRTH = "Firth D. Bias reduction of maximum likelihood estimates. Biometrika 1993;80:27-38."
IMPUTATION = (
    "White IR, Royston P, Wood AM. Multiple imputation using chained equations: issues and "
    "guidance for practice. Stat Med 2011;30:377-99."
)
SANDWICH = (
    "Liang KY, Zeger SL. Longitudinal data analysis using generalized linear models. Biometrika "
    "1986;73:13-22."
)
POINTS = (
    "Sullivan LM, Massaro JM, D'Agostino RB. Presentation of multivariate data for clinical use: "
    "the Framingham Study risk score functions. Stat Med 2004;23:1631-60."
)
MAX_RATIOS_IN_SUMMARY = 16
# Past either, a points score is no stand-in for its equation.
MAX_AUROC_LOST, MAX_RISK_ERROR = 0.02, 0.15

type Cite = Callable[..., str]


def describe_fit(results: Results, cite: Cite = lambda work: "") -> list[str]:
    """How the errors came about, or why there are none."""
    if inference := results.model.inference:
        return [each.replace(" .", ".") for each in _describe_inference(inference, cite)]
    if results.development:
        why = "The model is frozen, and its file holds no standard errors"
    elif results.settings.max_features:
        why = "The predictors were selected on these data, which inflates their coefficients"
    else:
        why = "The coefficients were shrunk towards zero by a penalty, which biases them on purpose"
    return [f"{why}, so no interval or p-value is given for them."]


def _describe_inference(inference: Inference, cite: Cite) -> Iterator[str]:
    is_firth = any(each.is_firth for each in inference.uncertainties)
    if is_firth:
        yield f"The likelihood had Firth's correction, which keeps estimates finite {cite(FIRTH)}."
    if inference.n_imputations > 1:
        yield (
            f"Missing values were imputed {inference.n_imputations} times by chained equations "
            f"that included the outcome, and the fits were pooled by Rubin's rules "
            f"{cite(IMPUTATION)}."
        )
    if inference.n_clusters:
        yield (
            f"Standard errors are robust to the likeness of rows within each of "
            f"{counted(inference.n_clusters, 'patient')} {cite(SANDWICH)}."
        )
    if any(each.is_profile for each in inference.uncertainties):
        yield (
            "A ratio that rests on one coefficient has profile-likelihood limits, and the others "
            "have Wald's."
        )
    test = "penalised likelihood-ratio" if inference.uncertainties[0].is_profile else "Wald"
    yield f"Each predictor's terms were tested together, by a {test} test."
    yield from _describe_aliased(inference)


def _describe_aliased(inference: Inference) -> Iterator[str]:
    if inference.aliased:
        yield (
            "These terms only repeated others, and were left out: "
            f"{listing(inference.aliased, 20, quote=False)}."
        )


def describe_methods(results: Results, cite: Cite) -> Iterator[str]:
    if not (model := results.model.equation) or results.development:
        return
    if any(node.op == "rcs" for term in model.terms for node in term.nodes()):
        yield f"Non-linear effects were modelled by restricted cubic splines {cite(HARRELL)}."
    yield from describe_fit(results, cite)
    if results.points:
        yield (
            f"The equation was rounded to a points score {cite(POINTS)}, whose bands, points and "
            "risks were derived again in each training fold to estimate its performance."
        )


def describe_points(points: PointsResults, model: PrintedModel) -> list[str]:
    gap, score = points.difference["auroc"], points.score
    low, high = score.usual
    verdict = (
        "ranks patients worse than the equation"
        if gap.high < 0
        else "ranks patients better than the equation"
        if gap.low > 0
        else "may rank patients worse than the equation"
        if gap.value < -MAX_AUROC_LOST
        else "is not shown to rank patients worse than the equation"
    )
    said = [
        f"Add up a patient's points, and read the risk for the total. On unseen patients the score "
        f"{verdict}: the difference in AUROC is {with_interval(gap, 'auroc', signed=True)}. Each "
        "fold made its own score from its own equation and training rows.",
        f"For 19 in 20 of these patients, its risk is within {math.ceil(100 * score.error)} "
        "percentage points of the equation's.",
    ]
    if gap.value < -MAX_AUROC_LOST or score.error > MAX_RISK_ERROR:
        said.insert(
            0,
            "This score loses much against the equation. For a patient's risk or for any "
            "decision, use the equation or the calculator.",
        )
    least, most = (sum(end([*i.points, i.if_missing]) for i in score.items) for end in (min, max))
    if outside := [f"under {low}"] * (least < low) + [f"over {high}"] * (most > high):
        said[-1] += (
            f" A total {' or '.join(outside)} is rare or extreme, and its risk lies beyond that "
            "of the nearest row."
        )
    scored = {item.name for item in points.score.items}
    if idle := [each.name for each in model.variables if each.name not in scored]:
        said[-1] += f" These earn no whole point: {listing(idle, 20, quote=False)}."
    if any(len(term.columns) > 1 for term in model.terms):
        said[-1] += (
            " Points cannot express an interaction, so each predictor has its mean effect over "
            "the others."
        )
    if len(model.weights) > 1:
        said[-1] += " The points allow for each predictor's effect on the competing event."
    return said


def why_no_points(results: Results, model: PrintedModel) -> str:
    if not model.link.has_one_event:
        why = "one total cannot give the risks of several classes"
    elif results.development:
        why = "it is derived and validated where the model is trained"
    elif len(results.features) > MAX_PREDICTORS:
        why = f"it is for at most {MAX_PREDICTORS} predictors"
    else:
        why = "in some fold no predictor earned a point"
    return f"There is no points score: {why}."


def notes_on_ratios(results: Results) -> list[str]:
    """The terminal's lines on how the fit departs from the plain one, and on what it assumes."""
    if not results.model.equation:
        return []
    said = []
    if inference := results.model.inference:
        used = {
            "Firth's correction": any(each.is_firth for each in inference.uncertainties),
            f"{inference.n_imputations} imputations of missing values": inference.n_imputations > 1,
            "standard errors robust to a patient's repeated rows": inference.n_clusters,
        }
        if any(used.values()):
            said.append(f"The fit used {listing([way for way in used if used[way]], quote=False)}.")
        said += _describe_aliased(inference)
    said += reporter_of(results).doubts_on_ratios()
    return [" ".join(said)] * bool(said)


def summarise_ratios(results: Results) -> list[str]:
    """The terminal's block. Where several classes have ratios, they are left to the report."""
    model, inference = results.model.equation, results.model.inference
    if not (model and model.link.has_one_event and len(model.variables) <= MAX_RATIOS_IN_SUMMARY):
        return []
    ratios = [r for r in ratios_of(model, 0, uncertainty_of(inference, 0)) if r.log is not None]
    references: dict[str, list[str]] = {}
    for r in ratios_of(model, 0, None):
        if r.log is None:
            references.setdefault(r.name, []).append(r.step)
    against = {name: " or ".join(dict.fromkeys(own)) for name, own in references.items()}
    labels = [
        f"{shortened(r.name, 24)}, {shortened(r.step, 44)}"
        + f" vs {shortened(against.get(r.name, ''), 28)}" * (r.name in references)
        + f" ({shortened(r.where)})" * bool(r.where)
        for r in ratios[:MAX_RATIOS_IN_SUMMARY]
    ]
    width = max(map(len, labels), default=0) + 2
    rows = [f"  {label:<{width}}{ratio_cell(r)}" for label, r in zip(labels, ratios, strict=False)]
    if n_more := len(ratios) - len(rows):
        rows.append(f"  and {n_more:,} more")
    note = "95% intervals" if inference else "no intervals"
    return ["\n".join([f"{model.link.ratio}s of {model.link.subjects[0]} ({note})", *rows])]
