"""The methods paragraph, written from what was run."""

from collections.abc import Callable, Iterable, Iterator

from tumorlab.errors import counted, listing
from tumorlab.exhibits import origins
from tumorlab.exhibits.cells import in_a_sentence
from tumorlab.exhibits.phrases import describe_size
from tumorlab.report.comparisons import other_methods
from tumorlab.report.opening import describe_missing
from tumorlab.report.paths import without_folder
from tumorlab.report.printed.wording import describe_methods
from tumorlab.report.signature import describe_choice
from tumorlab.report.wording import reporter_of
from tumorlab.results import Baseline, Counts, Design, Results

REFERENCES = {
    "nested": "Varma S, Simon R. Bias in error estimation when using cross-validation for model "
    "selection. BMC Bioinformatics 2006;7:91.",
    "meta": "Debray TPA, Damen JAAG, Snell KIE, et al. A guide to systematic review and "
    "meta-analysis of prediction model performance. BMJ 2017;356:i6460.",
    "added": "Vickers AJ, Cronin AM, Begg CB. One statistical test is sufficient for assessing new "
    "predictive markers. BMC Med Res Methodol 2011;11:13.",
    "ibsi": "Zwanenburg A, Vallières M, Abdalah MA, et al. The Image Biomarker Standardization "
    "Initiative: standardized quantitative radiomics for high-throughput image-based phenotyping. "
    "Radiology 2020;295:328-38.",
    "dinov2": "Oquab M, Darcet T, Moutakanni T, et al. DINOv2: learning robust visual features "
    "without supervision. Transactions on Machine Learning Research 2024.",
}
BLOCKS = {"encoder": "outputs of a pretrained encoder", "pixels": "pixel values"}
# These findings are worded for this paragraph too.
OF_AN_ASSAY = ("normalised", "matched_genes", "absent_genes", "rescaled")

type Cite = Callable[..., str]


def methods_paragraph(results: Results, baseline: Baseline) -> tuple[str, list[str]]:
    """The paragraph, and the references that its numbers point to."""
    cited: dict[str, int] = {}

    def cite(*works: str) -> str:
        return f"[{','.join(str(cited.setdefault(work, len(cited) + 1)) for work in works)}]"

    sentences = list(_data(results, cite))
    if results.development:
        sentences += _frozen(results, results.development, baseline)
    if results.validation:
        sentences += _development(results, results.validation, baseline, cite)
    sentences += describe_methods(results, cite)
    sentences += reporter_of(results).methods(cite)
    sentences += _strata(results, cite)
    sentences += _comparisons(results, cite)
    sentences += origins.describe_updating(results)
    version = results.versions["tumorlab"]
    sentences.append(f"Analyses used tumorlab {version}, with seed {results.settings.seed}.")
    return " ".join(sentences), list(cited)


def _named(names: Iterable[str]) -> str:
    return listing((f"“{name}”" for name in names), 50, quote=False)


def _strata(results: Results, cite: Cite) -> Iterator[str]:
    parts = [part for part in (results, results.holdout) if part]
    if any((part.sites.left_out or part.sites).summary for part in parts if part.sites):
        yield (
            "The sites' results (the logit of the AUROC, and where there is one risk the log of "
            "observed over expected and the calibration slope) were summarised by random-effects "
            f"meta-analysis {cite(REFERENCES['meta'])}, with restricted maximum likelihood, the "
            "Hartung-Knapp interval, never narrower than the usual one, and a prediction interval "
            "from three sites or more."
        )
    if results.subgroups:
        yield f"Results were stratified by {_named(s.column for s in results.subgroups)}."
    if any(strata.interaction for strata in results.subgroups):
        yield (
            "Differences between subgroups in discrimination and in calibration were tested by "
            "Wald's tests, with a patient as the unit and no adjustment for multiplicity."
        )


def _comparisons(results: Results, cite: Cite) -> Iterator[str]:
    if found := results.added_value:
        measures = [in_a_sentence(name) for name in found.model]
        measures += ["net benefit"] * bool(found.net_benefit)
        yield (
            f"Added value was measured against a model of {_named(found.base_columns)} "
            f"alone, on the same folds, by paired differences in {listing(measures, quote=False)}."
        )
        if found.lr_p is not None:
            yield (
                "Whether the other predictors add information was judged in nested regressions on "
                f"all these patients, by the {found.test}; a test of the difference in AUROC has "
                f"little power for that {cite(REFERENCES['added'])}."
            )
    if results.compared:
        yield f"The AUROC was compared with that of {_named(c.column for c in results.compared)}."
    if fitted := [c.column for c in results.compared if c.score_curves and not c.is_risk]:
        yield (
            f"For calibration and decision curves, a risk was derived from {_named(fitted)} by "
            "logistic regression on a spline of the ranks' normal scores, fitted out of fold."
        )


def _data(results: Results, cite: Cite) -> Iterator[str]:
    classes = [f"{c.n_rows:,} “{c.label}”" for c in results.classes[::-1]]
    yield (
        f"We analysed {describe_size(results)} ({listing(classes, 50, quote=False)}), with "
        f"“{results.target}” as the outcome."
    )
    yield from (str(f.message) for f in results.findings if f.kind in OF_AN_ASSAY)
    model = results.model
    if blocks := model.image_blocks:
        measured = [f"{n:,} {BLOCKS.get(name, f'{name} features')}" for name, n in blocks.items()]
        part = f"Each lesion, outlined by its {model.outline}," if model.outline else "Each image"
        yield f"{part} was described by {listing(measured, quote=False)}."
        if "texture" in blocks:
            yield (
                "Co-occurrence features follow the Image Biomarker Standardisation Initiative "
                f"{cite(REFERENCES['ibsi'])}."
            )
        if model.encoder and "encoder" in blocks:
            credit = f" {cite(REFERENCES['dinov2'])}" if "dinov2" in model.encoder.lower() else ""
            encoder = without_folder(model.encoder)
            yield f"The encoder was {encoder}{credit}, with its weights frozen."


def _frozen(results: Results, development: Counts, baseline: Baseline) -> Iterator[str]:
    yield from origins.notes_on_origin(results)
    if not results.origin.is_trained:
        yield from filter(None, ["Nothing was refitted.", describe_missing(results)])
        return
    yield (
        f"We applied a frozen model (tumorlab method “{results.saved_method}”, developed on "
        f"{describe_size(development)}) without refitting it."
    )
    if baseline.n_incomplete_rows:
        yield describe_missing(results)
    yield "Predictors were compared with the development data by standardised differences."


def _development(results: Results, design: Design, baseline: Baseline, cite: Cite) -> Iterator[str]:
    saved, settings = results.saved_method, results.settings
    dropped = {c: f.kind for f in results.findings if f.action == "dropped" for c in f.columns}
    by_design = [
        *(settings.drop or ()),
        *(c for c in dropped if dropped[c] in ("holdout", "comparator")),
    ]
    if by_design:
        yield f"We did not use {_named(by_design)} for prediction."
    n_columns = baseline.n_columns
    n_removed = len(set(dropped) - set(by_design))
    yield (
        "An automatic audit for identifiers, site and follow-up columns and proxies of the outcome "
        f"removed {counted(n_removed, 'column') if n_removed else 'no column'}, which left "
        f"{counted(n_columns, 'candidate predictor') if n_columns else 'none'}"
        f"{' beside the images' * bool(results.model.image_blocks)}."
    )
    members = list(results.model.choices)
    summary = results.methods[saved].summary.removesuffix(" (the default)")
    summary = summary if summary.startswith("Cox") else summary[0].lower() + summary[1:]
    source = f"tumorlab's method “{saved}”: " * results.model.is_storable
    yield (
        f"The model was {source}{summary}"
        + (
            f", whose members ({'; '.join(members)}) were combined on held-out scores."
            if len(members) > 1
            else "."
        )
    )
    if settings.set:
        yield (
            f"We fixed {listing((f'{k} = {v}' for k, v in settings.set.items()), 50, quote=False)}."
        )
    if settings.max_features:
        yield (
            f"A panel of at most {settings.max_features} predictors was found by forward selection."
        )
    elif saved == "auto" and n_columns > (n_kept := len(results.features)):
        yield (
            f"It was fitted to the {n_kept:,} predictors that went most closely with the outcome, "
            "and each fold made such a shortlist from its own training rows."
        )
    repeated = f", repeated {design.repeats} times" * (design.repeats > 1)
    is_tuned = saved != "regression" or bool(settings.max_features)
    credit = f" {cite(REFERENCES['nested'])}" if is_tuned else ""
    yield (
        f"Performance was estimated by {'nested, ' * is_tuned}stratified {design.folds}-fold "
        f"cross-validation{repeated}{credit}, with each "
        "patient's rows, and any copies, in one fold."
    )
    fitted = "Scaling and any selection or tuning" if is_tuned else "Knots and coefficients"
    if not results.model.coefficients:
        fitted = "Scaling, any selection or tuning, and calibration"
    inner = f", with up to {design.inner_folds} inner folds" * is_tuned
    yield (
        f"{fitted} were fitted inside each training fold{inner}; the final model is the same "
        "procedure run on all these patients."
    )
    if baseline.missing:
        yield describe_missing(results)
    if others := other_methods(results):
        yield f"{_named(others)} ran on the same folds for comparison."
    if holdout := results.holdout:
        yield (
            f"A further {describe_size(holdout)} ({', '.join(holdout.entries)}) were held out "
            "from all fitting, and scored by the final model."
        )
    if results.sites:
        yield f"Each site in “{results.sites.column}” was also left out in turn."
    if results.signature:
        yield describe_choice(results.signature)
    yield "Importance was the rise in held-out log loss when a predictor was permuted."
