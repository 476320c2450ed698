"""Plain regression against statsmodels, lifelines and likelihoods maximised by brute force."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from lifelines import CoxPHFitter
from regression_studies import biopsies, cox, followed, logistic, table_of
from scipy.optimize import minimize
from scipy.stats import chi2

import tumorlab
from tumorlab.methods.regression import nested_tests
from tumorlab.methods.settings import FitSettings

NAMES = {
    "Intercept": "intercept",
    "np.log2(psa)": "log2(psa)",
    "[T.": "=",
    "]": "",
}


def ours(name):
    for theirs, own in NAMES.items():
        name = name.replace(theirs, own)
    return name


def assert_same(table, estimates, errors, limits, p):
    assert sorted(table.index) == sorted(map(ours, estimates.index))
    table = table.loc[list(map(ours, estimates.index))]
    np.testing.assert_allclose(table.estimate, estimates, atol=1e-7)
    np.testing.assert_allclose(table.se, errors, atol=1e-7)
    np.testing.assert_allclose(np.log(table[["low", "high"]]), limits, atol=1e-6)
    np.testing.assert_allclose(table.ratio, np.exp(estimates), rtol=1e-6)
    np.testing.assert_allclose(table.p, p, atol=1e-7)


def fit_lifelines(frame, columns, **options):
    fitter = CoxPHFitter()
    precise = {"precision": 1e-12, "r_precision": 1e-16}
    data = frame[[*columns, "months"]].assign(status=frame.status == 1)
    return fitter.fit(data, "months", "status", fit_options=precise, **options)


def assert_same_as_lifelines(table, fitter):
    limits = fitter.confidence_intervals_
    assert_same(table, fitter.params_, fitter.standard_errors_, limits, fitter.summary.p)


def test_logistic_regression_equals_statsmodels():
    frame = biopsies()
    run = logistic(frame, "log2(psa) + age + zone * family")
    peer = smf.logit("cancer ~ np.log2(psa) + age + zone * family", frame).fit(disp=0)
    assert_same(table_of(run), peer.params, peer.bse, peer.conf_int(), peer.pvalues)
    np.testing.assert_allclose(run.predict(frame).p_1, peer.predict(frame), atol=1e-9)
    inference = run.typed_results.model.inference
    assert inference.overall.statistic == pytest.approx(peer.llr, abs=1e-7)
    tests = {(each.column, each.part): each for each in inference.tests}
    wald = peer.wald_test_terms(scalar=True).table
    assert tests["zone", "interactions"].p == pytest.approx(wald.pvalue["zone:family"], abs=1e-7)
    assert tests["zone", "all"].df == 4


def test_three_classes_equal_statsmodels():
    frame = biopsies()
    run = logistic(frame, "psa + cancer", target="zone")
    peer = sm.MNLogit(frame.zone, sm.add_constant(frame[["psa", "cancer"]])).fit(disp=0)
    for k, label in enumerate(["central", "peripheral"]):
        np.testing.assert_allclose(table_of(run, label).estimate, peer.params[k], atol=1e-7)
        np.testing.assert_allclose(table_of(run, label).se, peer.bse[k], atol=1e-7)


def test_repeated_patients_get_robust_errors():
    frame = biopsies(200).rename_axis("patient_id").reset_index()
    again = frame.assign(psa=(frame.psa * np.linspace(0.5, 2, 200)).round(2))
    frame = pd.concat([frame, again[:150]], ignore_index=True)
    run = logistic(frame, "psa + age + zone", patient="patient_id")
    peer = smf.logit("cancer ~ psa + age + zone", frame).fit(
        disp=0, cov_type="cluster", cov_kwds={"groups": frame.patient_id}
    )
    assert_same(table_of(run), peer.params, peer.bse, peer.conf_int(), peer.pvalues)
    assert run.typed_results.model.inference.overall.test == "cluster-robust Wald test"


def test_cox_regression_equals_lifelines():
    frame = followed()
    run, peer = cox(frame, "psa + age + volume"), fit_lifelines(frame, ["psa", "age", "volume"])
    assert_same_as_lifelines(table_of(run), peer)
    overall = run.typed_results.model.inference.overall
    assert overall.statistic == pytest.approx(peer.log_likelihood_ratio_test().test_statistic)


def test_each_competing_cause_equals_lifelines():
    frame = followed(competing=True)
    run = cox(frame, "psa + age")
    assert_same_as_lifelines(table_of(run, "event"), fit_lifelines(frame, ["psa", "age"]))
    other = fit_lifelines(frame.assign(status=frame.status - 1), ["psa", "age"])
    assert_same_as_lifelines(table_of(run, "competing event"), other)


def test_robust_cox_errors_equal_lifelines():
    frame = followed(200).assign(patient_id=np.arange(200) // 2)
    # lifelines' score residuals take no account of ties.
    frame["months"] += np.linspace(0, 0.9, 200)
    run = cox(frame, "psa + age", patient="patient_id")
    peer = fit_lifelines(frame, ["psa", "age", "patient_id"], cluster_col="patient_id")
    assert_same_as_lifelines(table_of(run), peer)


def penalised(model):
    def loss(theta):
        return -model.loglike(theta) - np.linalg.slogdet(-model.hessian(theta))[1] / 2

    return loss


def brute_force(loss, size):
    exact = {"xatol": 1e-9, "fatol": 1e-13, "maxiter": 9000, "maxfev": 9000}
    return minimize(loss, np.full(size, 0.1), method="Nelder-Mead", options=exact)


def separated(frame, column):
    rare = np.zeros(len(frame), int)
    rare[np.flatnonzero(frame[column] == 0)[:8]] = 1
    return frame.assign(variant=rare, size=(frame.age - 65) / 9)


def test_separation_gets_firths_estimates_and_profile_limits():
    frame = separated(biopsies(120), "cancer")
    run = logistic(frame, "size + variant")
    table, loss = table_of(run), penalised(smf.logit("cancer ~ size + variant", frame))
    best = brute_force(loss, 3)
    np.testing.assert_allclose(table.estimate, best.x, atol=1e-6)

    def fall(weight):
        return 2 * (brute_force(lambda rest: loss(np.append(rest, weight)), 2).fun - best.fun)

    for limit in np.log(table.loc["variant", ["low", "high"]].astype(float)):
        assert fall(limit) == pytest.approx(chi2.isf(0.05, 1), abs=1e-4)
    assert table.p["variant"] == pytest.approx(chi2.sf(fall(0), 1), abs=1e-6)


def test_firth_adds_a_half_to_each_cell_of_a_table():
    cells = {("no", 0): 30, ("no", 1): 20, ("yes", 0): 12}
    frame = pd.DataFrame(
        [cell for cell, n in cells.items() for _ in range(n)], columns=["gene", "cancer"]
    )
    ratio = table_of(logistic(frame, "gene", patient="none")).ratio["gene=yes"]
    assert ratio == pytest.approx(0.5 / 12.5 / (20.5 / 30.5), rel=1e-6)


def test_firth_for_three_classes_and_for_cox():
    frame = separated(biopsies(120).assign(cancer=lambda f: f.cancer * (1 + (f.psa > 7))), "cancer")
    model = sm.MNLogit(frame.cancer, sm.add_constant(frame.variant))
    estimates = table_of(logistic(frame, "variant", patient="none")).estimate
    np.testing.assert_allclose(estimates, brute_force(penalised(model), 4).x, atol=1e-5)
    frame = separated(followed(80), "status")
    model = sm.PHReg(frame.months, frame[["size", "variant"]], frame.status, ties="efron")
    estimates = table_of(cox(frame, "size + variant", keep="variant")).estimate
    np.testing.assert_allclose(estimates, brute_force(penalised(model), 2).x, atol=1e-5)


def test_a_term_that_repeats_others_is_left_out_and_named():
    frame = biopsies()
    run = logistic(frame, "age + psa + I(2 * age - psa)")
    assert list(table_of(run).index) == ["intercept", "age", "psa"]
    assert run.typed_results.model.inference.aliased == ["2 * age - psa"]


def test_the_nested_test_is_statsmodels_likelihood_ratio():
    frame = biopsies()
    cohort = logistic(frame, predictors="age,psa,zone").cohort
    [found] = nested_tests(cohort.dataset, FitSettings(outcome=cohort.outcome, base=("age", "psa")))
    small, whole = (smf.logit(f"cancer ~ age + psa{z}", frame).fit(disp=0) for z in ("", "+ zone"))
    assert (found.df, found.test) == (2, "likelihood-ratio test")
    assert found.p == pytest.approx(chi2.sf(2 * (whole.llf - small.llf), 2), abs=1e-9)


@pytest.mark.parametrize("fit", [logistic, cox])
def test_imputation_undoes_gaps_that_depend_on_the_outcome(fit):
    frame = biopsies(4000) if fit is logistic else followed(4000)
    whole = table_of(fit(frame, "log2(psa) + age + family"))
    rng, is_case = np.random.default_rng(5), frame.iloc[:, -1] == 1
    gappy = frame.copy()
    gappy.loc[rng.random(4000) < np.where(is_case & (frame.age > 65), 0.7, 0.15), "psa"] = np.nan
    gappy.loc[rng.random(4000) < 0.3, "family"] = None
    imputed, complete = (
        table_of(fit(each, "log2(psa) + age + family")) for each in (gappy, gappy.dropna())
    )
    assert abs(complete.estimate["age"] - whole.estimate["age"]) > 3 * whole.se["age"]
    assert (abs(imputed.estimate - whole.estimate) < 2 * whole.se).all()
    assert 1.05 < imputed.se["log2(psa)"] / whole.se["log2(psa)"] < 1.6


@pytest.mark.parametrize(
    "options",
    [{"method": "logistic"}, {"max_features": 2}, {"method": "logistic", "max_features": 2}],
)
def test_a_penalised_or_selected_fit_has_coefficients_and_no_errors(options):
    frame = biopsies()
    run = logistic(frame, **options)
    table = table_of(run)
    assert table[["se", "low", "high", "p"]].isna().all(axis=None)
    design = pd.get_dummies(frame, prefix_sep="=").assign(intercept=1)[table.index].astype(float)
    by_hand = 1 / (1 + np.exp(-design @ table.estimate))
    np.testing.assert_allclose(run.predict(frame).p_1, by_hand, atol=1e-9)


def test_the_intercept_follows_the_clinics_prevalence():
    frame = biopsies()
    plain, moved = (table_of(logistic(frame, "psa", prevalence=p)) for p in (None, 0.02))
    shift = np.log(0.02 / 0.98) - np.log(frame.cancer.mean() / (1 - frame.cancer.mean()))
    np.testing.assert_allclose(moved.estimate - plain.estimate, [shift, 0], atol=1e-9)


def test_auto_stands_beside_a_regression_on_the_same_folds():
    frame, study = biopsies(150), {"target": "cancer", "effort": "quick"}
    beside, alone = (
        tumorlab.train(frame, **study),
        tumorlab.train(frame, method="regression", **study),
    )
    assert "coefficients" not in beside.results["model"]
    assert list(beside.results["methods"]) == ["auto", "regression", "logistic"]
    assert (
        beside.results["methods"]["regression"]["metrics"]
        == alone.results["methods"]["regression"]["metrics"]
    )


def test_too_many_parameters_are_refused():
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 40))).add_prefix("gene")
    with pytest.raises(tumorlab.InputError, match="at most 30 parameters, and this one has 40"):
        logistic(wide.assign(cancer=np.arange(60) % 2))
