"""A frozen model, recalibrated to another cohort."""

import numpy as np
import pytest
import statsmodels.api as sm
from cohorts import blobs, clinic, followed, numbers
from lifelines import AalenJohansenFitter, CoxPHFitter
from scipy.special import expit, logit

import tumorlab
from tumorlab.resampling.splits import assign_folds
from tumorlab.scoring.compose import steps_of

QUICK = {"effort": "quick", "no_validation": True}
STUDY = {"target": "status", "time": "months", "horizon": 36, **QUICK}


def rarer(n=900, seed=1):
    """The clinic, with a quarter of its cancers."""
    frame = clinic(n, seed=seed)
    return frame[(frame.diagnosis == "benign") | (np.arange(n) % 4 == 0)].reset_index(drop=True)


def sicker(competing=0.0, seed=1):
    frame = followed(1200, seed=seed, signal=0.6, competing=competing)
    return frame.assign(months=frame.months * 0.6)


@pytest.fixture(scope="module")
def sloped(clinic_run, tmp_path_factory):
    out = tmp_path_factory.mktemp("update")
    return tumorlab.evaluate(clinic_run, rarer(), update="slope", out=out), out


@pytest.fixture(scope="module")
def cox():
    return tumorlab.train(followed(), method="cox", **STUDY).model


def outcome_and_odds(model, frame):
    return (frame.diagnosis == "malignant") * 1, logit(model.predict(frame).p_malignant)


def test_the_update_is_maximum_likelihood(clinic_run, sloped):
    y, odds = outcome_and_odds(clinic_run, rarer())
    fit = sm.Logit(y, sm.add_constant(odds)).fit(disp=0)
    assert np.allclose(tumorlab.predict(sloped[1], rarer()).p_malignant, fit.predict(), atol=1e-6)
    [line] = sloped[0].typed_results.update.lines
    assert [line.intercept, line.slope] == pytest.approx(fit.params.tolist(), abs=1e-5)
    level = tumorlab.evaluate(clinic_run, rarer(), update="intercept").updated_model
    fit = sm.GLM(y, np.ones(len(y)), sm.families.Binomial(), offset=odds).fit()
    assert np.allclose(level.predict(rarer()).p_malignant, fit.fittedvalues, atol=1e-6)


def test_its_estimate_is_cross_validated_and_the_headline_stays(clinic_run, sloped):
    run, (y, odds) = sloped[0], outcome_and_odds(clinic_run, rarer())
    folds, held = assign_folds(y.to_numpy(), run.cohort.groups, 5, 0), np.empty(len(y))
    for k in range(5):
        a, b = sm.Logit(y[folds != k], sm.add_constant(odds[folds != k])).fit(disp=0).params
        held[folds == k] = expit(a + b * odds[folds == k])
    brier = run.results["update"]["metrics"]["brier"]["value"]
    assert brier == pytest.approx(np.mean((held - y) ** 2), abs=1e-6)
    assert run.metrics["brier"].value == pytest.approx(np.mean((expit(odds) - y) ** 2))
    assert brier < run.metrics["brier"].value
    assert "Updated (cross-validated)" in (sloped[1] / "report.html").read_text("utf-8")


def test_the_saved_model_tells_the_truth_about_itself(clinic_run, sloped):
    model, share = tumorlab.load(sloped[1]), (rarer().diagnosis == "malignant").mean()
    assert (model.prevalence[1], model.rule.cutoff) == pytest.approx((share, share))
    assert (model.validation.n_rows, model.development.n_rows) == (len(rarer()), 160)
    assert model.validation.metrics["brier"] == sloped[0].typed_results.update.metrics["brier"]
    fresh = tumorlab.evaluate(model, rarer(4000, seed=2))
    assert fresh.metrics["missed"].value < 0.1
    assert fresh.results["development"]["metrics"] is None
    assert not [f for f in fresh.findings if f.kind == "training_data"]


@pytest.mark.parametrize(
    ("frame", "words"),
    [(rarer(), "updated on"), (rarer().iloc[:300], "updated on"), (clinic(), "training data")],
)
def test_both_cohorts_that_shaped_it_are_known_again(sloped, frame, words):
    [finding] = [
        f for f in tumorlab.evaluate(sloped[1], frame).findings if f.kind == "training_data"
    ]
    assert words in finding.message
    with pytest.raises(tumorlab.InputError, match="would be honest"):
        tumorlab.evaluate(sloped[1], frame, update="intercept")


def test_a_chosen_risk_stays_and_a_sensitivity_is_kept():
    def updated(**goal):
        model = tumorlab.train(clinic(), target="diagnosis", method="logistic", **goal, **QUICK)
        return model, tumorlab.evaluate(model, rarer(), update="slope").updated_model

    assert updated(cutoff=0.1)[1].rule.cutoff == 0.1
    old, new = updated(sensitivity=0.95)
    assert new.predict(rarer()).prediction.equals(old.predict(rarer()).prediction)


def test_an_update_may_be_to_a_clinics_prevalence(clinic_run):
    model = tumorlab.evaluate(
        clinic_run, rarer(), update="intercept", prevalence=0.02
    ).updated_model
    means = model.predict(rarer()).p_malignant.groupby(rarer().diagnosis).mean()
    assert means @ [0.98, 0.02] == pytest.approx(0.02, abs=1e-6)
    assert model.rule.cutoff == model.prevalence[1] == 0.02


def test_several_classes_get_an_intercept_each():
    model = tumorlab.train(
        numbers(*blobs(n_classes=3)), target="cancer", method="logistic", **QUICK
    )
    new = numbers(*blobs(450, n_classes=3, seed=1)).query("cancer > 0 or index % 4 == 0")
    risks = tumorlab.evaluate(model, new, update="slope").updated_model.predict(new)
    shares = new.cancer.value_counts(normalize=True).sort_index()
    assert risks.filter(like="p_").mean().tolist() == pytest.approx(shares.tolist(), abs=1e-6)


def test_no_source_model_is_ever_replaced(clinic_run, sloped, tmp_path):
    clinic_run.save(tmp_path)
    again = tumorlab.evaluate(sloped[1], rarer(seed=3), update="intercept")
    for folder, source in ((tmp_path, clinic_run), (sloped[1], sloped[0].updated_model)):
        before = (folder / "model.tumorlab").read_bytes()
        for given in (folder, source):
            with pytest.raises(tumorlab.InputError, match="replace"):
                tumorlab.evaluate(given, rarer(seed=3), update="slope", out=folder, overwrite=True)
        with pytest.raises(tumorlab.InputError, match="replace"):
            again.save(folder, overwrite=True)
        assert (folder / "model.tumorlab").read_bytes() == before
    sloped[0].save(sloped[1], overwrite=True)


def test_too_few_cases_or_an_inverted_ranking_are_refused(clinic_run):
    with pytest.raises(tumorlab.InputError, match="'malignant' has 0 patients"):
        tumorlab.evaluate(clinic_run, rarer().query("diagnosis == 'benign'"), update="intercept")
    with pytest.raises(tumorlab.InputError, match="ranking round"):
        tumorlab.evaluate(clinic_run, rarer(), positive="benign", update="slope")


def test_a_cox_model_gets_coxs_slope_and_baseline_and_stays_linear(cox):
    new = sicker().assign(months=lambda f: f.months + np.arange(len(f)) * 1e-6)
    run = tumorlab.evaluate(cox, new, update="slope")
    cut = new.assign(
        x=np.log(-np.log1p(-cox.predict(new).risk_36)),
        status=new.status * (new.months <= 36),
        months=new.months.clip(upper=36),
    )[["x", "status", "months"]]
    fit = CoxPHFitter().fit(cut, "months", "status", fit_options={"precision": 1e-10})
    expected = 1 - fit.predict_survival_function(cut, times=[36]).iloc[0]
    assert np.allclose(run.updated_model.predict(new).risk_36, expected, atol=1e-5)
    assert [step.kind for step in steps_of(run.updated_model.scorer)[-3:]] == [
        *("affine", "affine", "incidence")
    ]
    assert run.metrics["oe_ratio"].low > 1.2
    assert run.typed_results.update.metrics["oe_ratio"].value == pytest.approx(1, abs=0.03)
    groups = run.updated_model.predict(new).risk_group.value_counts(normalize=True)
    assert groups.tolist() == pytest.approx([1 / 3] * 3, abs=0.04)


@pytest.mark.filterwarnings("ignore:Tied event times")
@pytest.mark.parametrize("update", ["intercept", "slope"])
@pytest.mark.parametrize(
    ("method", "trained", "met"),
    [("cox", 1, 2), ("cox", 0, 2), ("survival-forest", 0, 0), ("survival-forest", 1, 2)],
)
def test_risks_come_true_at_every_horizon(method, trained, met, update, tmp_path):
    labels = {"positive": 1, "censored": 0}
    model = tumorlab.train(followed(competing=trained), method=method, **labels, **STUDY)
    new = sicker(met)
    run = tumorlab.evaluate(model, new, update=update, horizon=[36, 15], **labels)
    run.updated_model.save(tmp_path / "model.tumorlab")
    risks = tumorlab.predict(tmp_path, new)
    curve = AalenJohansenFitter(calculate_variance=False, seed=0).fit(new.months, new.status, 1)
    for time in (15, 36):
        observed = curve.cumulative_density_.loc[:time].iloc[-1, 0]
        assert risks[f"risk_{time}"].mean() == pytest.approx(observed, rel=0.08)
    assert (risks.risk_15 <= risks.risk_36).all()
    assert tumorlab.evaluate(tmp_path, new, **labels).findings[0].kind == "training_data"


def test_the_copy_keeps_no_value_that_few_patients_have(clinic_run):
    frame = rarer().assign(marker=lambda f: np.where(f.index == 0, 612.34, np.nan))
    model = tumorlab.evaluate(clinic_run, frame, update="intercept").updated_model
    assert not np.isclose(model.imprints[0].means, 612.34, rtol=0.2).any()
    assert "updated on" in tumorlab.evaluate(model, frame).findings[0].message
