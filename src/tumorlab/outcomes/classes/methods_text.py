"""How a study of classes was analysed, for the methods paragraph."""

from collections.abc import Callable, Iterator

from tumorlab.exhibits.cells import (
    percent,
)
from tumorlab.exhibits.references import EVENTS, ICI, NET_BENEFIT, RILEY, describe_widening
from tumorlab.outcomes.classes.results import ClassResults
from tumorlab.outcomes.classes.sentences import describe_rule
from tumorlab.scoring.decision import DecisionRule

REFERENCES = {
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
    "bootstrap": "Efron B, Tibshirani RJ. An Introduction to the Bootstrap. New York: Chapman & "
    "Hall; 1993.",
    "mover": "Zou GY, Donner A. Construction of confidence limits about effect measures: a general "
    "approach. Stat Med 2008;27:1693-702.",
    "adjusted": "Janes H, Pepe MS. Adjusting for covariates in studies of diagnostic, screening, "
    "or prognostic markers: an old concept in a new setting. Am J Epidemiol 2008;168:89-97.",
    "overlap": "Li F, Li F. Propensity score weighting for causal inference with multiple "
    "treatments. Ann Appl Stat 2019;13:2389-415.",
}

type Cite = Callable[..., str]


def describe_methods(results: ClassResults, cite_works: Cite) -> Iterator[str]:
    def cite(*keys: str) -> str:
        return cite_works(*(REFERENCES.get(key, key) for key in keys))

    settings = results.settings
    if results.assessment.recalibration:
        yield "Logistic recalibration was assessed by five-fold cross-validation over patients."
    if results.validation and settings.prevalence is None:
        yield ("Test folds were not resampled, and risks assume the sample's class shares.")
    elif results.validation and settings.prevalence:
        yield (
            f"Risks were shifted by Bayes' rule to a prevalence of {percent(settings.prevalence)}."
        )
    for part in (_decisions, _weighting, _intervals, _analysis):
        yield from part(results, cite)


def _decisions(results: ClassResults, cite: Cite) -> Iterator[str]:
    yield describe_rule(results)
    if (cutoff := results.model.rule.cutoff) is not None:
        yield f"The final model calls a risk of {cutoff:.3g} or more positive."
    if not results.model.rule.refers:
        return
    assert isinstance(results.model.rule, DecisionRule)
    rates = results.model.rule.miss_rates
    aim = f"{min(rates):.1%}" + f" to {max(rates):.1%}" * (min(rates) < max(rates))
    yield (
        "A case was referred unless its class-conditional conformal prediction set "
        f"{cite('conformal')}, at a miss rate of {aim}, held the predicted class alone."
    )


def _weighting(results: ClassResults, cite: Cite) -> Iterator[str]:
    if batches := results.saved.within:
        yield (
            f"Since “{batches.column}” was tied to the outcome, the ROC curve and its area were "
            f"estimated within its levels {cite('adjusted')}, and other measures with overlap "
            f"weights {cite('overlap')}, which give every class the same mix of levels."
        )
    if prevalence := results.weighted_to_prevalence:
        yield f"Measures that depend on prevalence were weighted to {percent(prevalence)}."


def _intervals(results: ClassResults, cite: Cite) -> Iterator[str]:
    is_clustered = results.n_rows > (results.n_groups or results.n_patients)
    is_weighted = results.saved.within or results.weighted_to_prevalence
    if results.assessment.by_class:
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
    n_resamples = (results.validation or results).resamples
    yield (
        f"Log loss, the Brier score and paired differences use {n_resamples:,} bootstrap samples "
        f"of patients {cite('bootstrap')}"
        + (
            ", and other measures of the 2×2 table a parametric bootstrap of its two rates."
            if len(results.classes) == 2
            else "."
        )
    )
    if len(results.classes) > 2:
        yield (
            "Measures that need two classes set each against the rest and were averaged, with "
            f"limits recovered from those of the classes {cite('mover')}."
        )
    if results.validation:
        yield describe_widening(results.validation, cite)


def _analysis(results: ClassResults, cite: Cite) -> Iterator[str]:
    if results.assessment.by_class:
        yield (
            "Calibration was assessed by its intercept and slope and the integrated calibration "
            f"index {cite(ICI)}, and clinical utility by net benefit {cite(NET_BENEFIT)}."
        )
    criterion = (
        f"100 patients in each class {cite(EVENTS)}"
        if results.development
        else f"Riley's criteria {cite(RILEY)}"
    )
    yield f"The sample size was judged against {criterion}."
