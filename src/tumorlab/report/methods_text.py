"""The methods paragraph, written from what was run."""

from collections.abc import Callable, Iterable, Iterator

from tumorlab.errors import counted, listing
from tumorlab.report.cells import percent
from tumorlab.report.opening import describe_missing, describe_rule
from tumorlab.report.wording import Results, describe_size, is_external, saved_results

REFERENCES = {
    "nested": "Varma S, Simon R. Bias in error estimation when using cross-validation for model "
    "selection. BMC Bioinformatics 2006;7:91.",
    "conformal": "Sadinle M, Lei J, Wasserman L. Least ambiguous set-valued classifiers with "
    "bounded error levels. J Am Stat Assoc 2019;114:223-34.",
    "delong": "DeLong ER, DeLong DM, Clarke-Pearson DL. Comparing the areas under two or more "
    "correlated receiver operating characteristic curves: a nonparametric approach. Biometrics "
    "1988;44:837-45.",
    "clustered": "Obuchowski NA. Nonparametric analysis of clustered ROC curve data. Biometrics "
    "1997;53:567-78.",
    "wilson": "Wilson EB. Probable inference, the law of succession, and statistical inference. "
    "J Am Stat Assoc 1927;22:209-12.",
    "newcombe": "Newcombe RG. Confidence intervals for an effect size measure based on the "
    "Mann-Whitney statistic. Part 2: asymptotic methods and evaluation. Stat Med 2006;25:559-73.",
    "effective": "Korn EL, Graubard BI. Confidence intervals for proportions with small expected "
    "number of positive counts estimated from survey data. Survey Methodology 1998;24:193-201.",
    "folds": "Nadeau C, Bengio Y. Inference for the generalization error. Machine Learning "
    "2003;52:239-81.",
    "bootstrap": "Efron B, Tibshirani RJ. An Introduction to the Bootstrap. New York: Chapman & "
    "Hall; 1993.",
    "mover": "Zou GY, Donner A. Construction of confidence limits about effect measures: a general "
    "approach. Stat Med 2008;27:1693-702.",
    "adjusted": "Janes H, Pepe MS. Adjusting for covariates in studies of diagnostic, screening, "
    "or prognostic markers: an old concept in a new setting. Am J Epidemiol 2008;168:89-97.",
    "overlap": "Li F, Li F. Propensity score weighting for causal inference with multiple "
    "treatments. Ann Appl Stat 2019;13:2389-415.",
    "ici": "Austin PC, Steyerberg EW. The Integrated Calibration Index (ICI) and related metrics "
    "for quantifying the calibration of logistic regression models. Stat Med 2019;38:4051-65.",
    "benefit": "Vickers AJ, Elkin EB. Decision curve analysis: a novel method for evaluating "
    "prediction models. Med Decis Making 2006;26:565-74.",
    "riley": "Riley RD, Snell KIE, Ensor J, et al. Minimum sample size for developing a "
    "multivariable prediction model: Part II, binary and time-to-event outcomes. Stat Med "
    "2019;38:1276-96.",
    "events": "Collins GS, Ogundimu EO, Altman DG. Sample size considerations for the external "
    "validation of a multivariable prognostic model: a resampling study. Stat Med 2016;35:214-26.",
    "ibsi": "Zwanenburg A, Vallières M, Abdalah MA, et al. The Image Biomarker Standardization "
    "Initiative: standardized quantitative radiomics for high-throughput image-based phenotyping. "
    "Radiology 2020;295:328-38.",
    "dinov2": "Oquab M, Darcet T, Moutakanni T, et al. DINOv2: learning robust visual features "
    "without supervision. Transactions on Machine Learning Research 2024.",
}
BLOCKS = {"encoder": "outputs of a pretrained encoder", "pixels": "pixel values"}

type Cite = Callable[..., str]


def methods_paragraph(results: Results) -> tuple[str, list[str]]:
    """The paragraph, and the references that its numbers point to."""
    cited: dict[str, int] = {}

    def cite(*keys: str) -> str:
        return f"[{','.join(str(cited.setdefault(key, len(cited) + 1)) for key in keys)}]"

    design = _frozen(results) if is_external(results) else _development(results, cite)
    sentences = [
        *_data(results, cite),
        *design,
        *_decisions(results, cite),
        *_weighting(results, cite),
        *_intervals(results, cite),
        *_analysis(results, cite),
    ]
    return " ".join(sentences), [REFERENCES[key] for key in cited]


def _named(names: Iterable[str]) -> str:
    return listing((f"“{name}”" for name in names), 50, quote=False)


def _data(results: Results, cite: Cite) -> Iterator[str]:
    classes = [f"{c['n_rows']:,} “{c['label']}”" for c in results["classes"][::-1]]
    yield (
        f"We analysed {describe_size(results)} ({listing(classes, 50, quote=False)}), with "
        f"“{results['target']}” as the outcome."
    )
    model = results["model"]
    if blocks := model["image_blocks"]:
        measured = [f"{n:,} {BLOCKS.get(name, f'{name} features')}" for name, n in blocks.items()]
        part = (
            f"Each lesion, outlined by its {model['outline']},"
            if model["outline"]
            else "Each image"
        )
        yield f"{part} was described by {listing(measured, quote=False)}."
        if "texture" in blocks:
            yield (
                "Co-occurrence features follow the Image Biomarker Standardisation Initiative "
                f"{cite('ibsi')}."
            )
        if "encoder" in blocks:
            credit = f" {cite('dinov2')}" if "dinov2" in model["encoder"].lower() else ""
            yield f"The encoder was {model['encoder']}{credit}, with its weights frozen."


def _frozen(results: Results) -> Iterator[str]:
    yield (
        f"We applied a frozen model (tumorlab method “{results['saved_method']}”, developed on "
        f"{describe_size(results['development'])}) without refitting it."
    )
    if results["baseline"]["n_incomplete_rows"]:
        yield describe_missing(results)
    yield "Predictors were compared with the development data by standardised differences."
    if results["recalibration"]:
        yield "Logistic recalibration was assessed by five-fold cross-validation over patients."


def _development(results: Results, cite: Cite) -> Iterator[str]:
    saved, settings, design = results["saved_method"], results["settings"], results["validation"]
    dropped = {
        c: f["kind"] for f in results["findings"] if f["action"] == "dropped" for c in f["columns"]
    }
    by_design = [
        *settings["drop"],
        *(c for c in dropped if dropped[c] in ("holdout", "comparator")),
    ]
    if by_design:
        yield f"We did not use {_named(by_design)} for prediction."
    n_columns = results["baseline"]["n_columns"]
    n_removed = len(set(dropped) - set(by_design))
    yield (
        "An automatic audit for identifiers, site and follow-up columns and proxies of the outcome "
        f"removed {counted(n_removed, 'column') if n_removed else 'no column'}, which left "
        f"{counted(n_columns, 'candidate predictor') if n_columns else 'none'}"
        f"{' beside the images' * bool(results['model']['image_blocks'])}."
    )
    members = list(results["model"]["choices"])
    summary = results["methods"][saved]["summary"].removesuffix(" (the default)")
    yield f"The model was tumorlab's method “{saved}”: {summary[0].lower()}{summary[1:]}" + (
        f", whose members ({'; '.join(members)}) were combined on held-out scores."
        if len(members) > 1
        else "."
    )
    if settings["set"]:
        yield (
            "We fixed "
            f"{listing((f'{k} = {v}' for k, v in settings['set'].items()), 50, quote=False)}."
        )
    if settings["max_features"]:
        yield (
            f"A panel of at most {settings['max_features']} predictors was found by forward "
            "selection."
        )
    repeated = f", repeated {design['repeats']} times" * (design["repeats"] > 1)
    yield (
        f"Performance was estimated by nested, stratified {design['folds']}-fold "
        f"cross-validation{repeated} {cite('nested')}, with each patient's rows, and any "
        "copies, in one fold."
    )
    yield (
        "Scaling, any selection or tuning, and calibration were fitted inside each training fold, "
        f"with up to {design['inner_folds']} inner folds; the final model is the same "
        "procedure run on all these patients."
    )
    if results["baseline"]["missing"]:
        yield describe_missing(results)
    if settings["prevalence"] is None:
        yield (
            "Test folds were not resampled, and risks were calibrated to the sample's class shares."
        )
    else:
        yield (
            "Risks were shifted by Bayes' rule to a prevalence of "
            f"{percent(settings['prevalence'])}."
        )
    if others := list(results["methods"])[1:]:
        yield f"{_named(others)} ran on the same folds for comparison."
    if holdout := results.get("holdout"):
        yield (
            f"A further {describe_size(holdout)} ({', '.join(holdout['entries'])}) were held out "
            "from all fitting, and scored by the final model."
        )
    if "sites" in results:
        yield f"Each site in “{results['sites']['column']}” was also left out in turn."
    yield "Importance was the rise in held-out log loss when a predictor was permuted."


def _decisions(results: Results, cite: Cite) -> Iterator[str]:
    yield describe_rule(results)
    if (cutoff := results["model"]["cutoff"]) is not None:
        yield f"The final model calls a risk of {cutoff:.3g} or more positive."
    rates = results["model"]["miss_rates"]
    aim = f"{min(rates):.1%}" + f" to {max(rates):.1%}" * (min(rates) < max(rates))
    yield (
        "A case was referred unless its class-conditional conformal prediction set "
        f"{cite('conformal')}, at a miss rate of {aim}, held the predicted class alone."
    )


def _weighting(results: Results, cite: Cite) -> Iterator[str]:
    if batches := saved_results(results).get("within"):
        yield (
            f"Since “{batches['column']}” was tied to the outcome, the ROC curve and its area were "
            f"estimated within its levels {cite('adjusted')}, and other measures with overlap "
            f"weights {cite('overlap')}, which give every class the same mix of levels."
        )
    if prevalence := results["weighted_to_prevalence"]:
        yield f"Measures that depend on prevalence were weighted to {percent(prevalence)}."


def _intervals(results: Results, cite: Cite) -> Iterator[str]:
    is_clustered = results["n_rows"] > (results.get("n_groups") or results["n_patients"])
    is_weighted = "within" in saved_results(results) or results["weighted_to_prevalence"]
    if results["by_class"]:
        variance = cite("delong", "clustered") if is_clustered else cite("delong")
        yield (
            f"The AUROC has DeLong's 95% interval {variance}, extended where Newcombe's score "
            f"interval {cite('newcombe')}, scaled to the observed variance, reaches further."
        )
    allowing = ["several rows to a patient"] * is_clustered + ["weights"] * bool(is_weighted)
    yield f"Proportions have Wilson's interval {cite('wilson')}" + (
        f", at the effective sample size {cite('effective')} that allows for "
        f"{' and '.join(allowing)}."
        if allowing
        else "."
    )
    n_resamples = results.get("validation", results)["resamples"]
    yield (
        f"Log loss, the Brier score and paired differences use {n_resamples:,} bootstrap samples "
        f"of patients {cite('bootstrap')}"
        + (
            ", and other measures of the 2×2 table a parametric bootstrap of its two rates."
            if len(results["classes"]) == 2
            else "."
        )
    )
    if len(results["classes"]) > 2:
        yield (
            "Measures that need two classes set each against the rest and were averaged, with "
            f"limits recovered from those of the classes {cite('mover')}."
        )
    if not is_external(results):
        design = results["validation"]
        yield (
            f"The folds share training data, so standard errors were multiplied by "
            f"{design['widening']:.2f}, for a correlation of 1/{design['folds']} between folds "
            f"{cite('folds')}."
        )


def _analysis(results: Results, cite: Cite) -> Iterator[str]:
    if results["by_class"]:
        yield (
            "Calibration was assessed by its intercept and slope and the integrated calibration "
            f"index {cite('ici')}, and clinical utility by net benefit {cite('benefit')}."
        )
    for key, verb in (
        ("subgroups", "Results were stratified by"),
        ("compared", "The AUROC was compared with that of"),
    ):
        if results[key]:
            yield f"{verb} {_named(each['column'] for each in results[key])}."
    criterion = (
        f"100 patients in each class {cite('events')}"
        if is_external(results)
        else f"Riley's criteria {cite('riley')}"
    )
    yield f"The sample size was judged against {criterion}."
    yield (
        f"Analyses used tumorlab {results['versions']['tumorlab']}, with seed "
        f"{results['settings']['seed']}."
    )
