"""The works that the methods paragraph cites for every kind of outcome."""

from collections.abc import Callable

from tumorlab.results import Design

FOLDS = (
    "Nadeau C, Bengio Y. Inference for the generalization error. Machine Learning 2003;52:239-81."
)
ICI = (
    "Austin PC, Steyerberg EW. The Integrated Calibration Index (ICI) and related metrics "
    "for quantifying the calibration of logistic regression models. Stat Med 2019;38:4051-65."
)
NET_BENEFIT = (
    "Vickers AJ, Elkin EB. Decision curve analysis: a novel method for evaluating "
    "prediction models. Med Decis Making 2006;26:565-74."
)
RILEY = (
    "Riley RD, Snell KIE, Ensor J, et al. Minimum sample size for developing a "
    "multivariable prediction model: Part II, binary and time-to-event outcomes. Stat Med "
    "2019;38:1276-96."
)
EVENTS = (
    "Collins GS, Ogundimu EO, Altman DG. Sample size considerations for the external "
    "validation of a multivariable prognostic model: a resampling study. Stat Med 2016;35:214-26."
)


def describe_widening(design: Design, cite: Callable[..., str]) -> str:
    return (
        f"The folds share training data, so standard errors were multiplied by "
        f"{design.widening:.2f}, for a correlation of 1/{design.folds} between folds "
        f"{cite(FOLDS)}."
    )
