import re

import numpy as np
import pandas as pd
import pytest
from expression import counts, framed, genes_of, tpm, with_genes
from sklearn.metrics import log_loss, roc_auc_score

import tumorlab
from tumorlab import InputError
from tumorlab.assays.kinds import counts_behind

OLD, NEW = counts(100, effect=1), counts(60, effect=1, seed=1)
OLD, NEW = (each.assign(age=np.arange(len(each)) % 37 + 40) for each in (OLD, NEW))
CPM = genes_of(NEW).div(genes_of(NEW).sum(axis=1), axis=0) * 1e6
LOGGED = np.log2(CPM + 1)


def fit(frame, **options):
    options = {"target": "cancer", "method": "logistic", "no_validation": True} | options
    return tumorlab.train(frame, effort="quick", **options)


@pytest.fixture(scope="module")
def model():
    return fit(OLD).model


@pytest.fixture(scope="module")
def signature():
    return fit(OLD, method="regression", max_features=4, no_validation=False)


@pytest.fixture(scope="module")
def honest(model):
    return model.predict(NEW)


def test_honest_samples_are_not_flagged(honest):
    assert (honest["flags"] == "").all()
    assert roc_auc_score(NEW.cancer, honest.p_1) > 0.85


@pytest.mark.parametrize("ratio", [1, 5])
def test_a_sample_scores_alone_as_in_a_batch_and_as_in_training(ratio, tmp_path):
    frame = counts(60, ratio, effect=1)
    run = fit(frame)
    run.model.save(tmp_path / "m.tumorlab")
    loaded = tumorlab.load(tmp_path / "m.tumorlab")
    whole = loaded.predict(frame).p_1
    alone = [loaded.predict(frame.iloc[[i], ::-1]).p_1.item() for i in (0, 17)]
    np.testing.assert_allclose(alone, whole[[0, 17]], atol=1e-11)
    trained = run.model.rule.apply(run.model.scorer, run.cohort.X).probabilities[:, 1]
    np.testing.assert_allclose(whole, trained, atol=1e-11)


def test_depth_changes_no_score(model, honest):
    deeper = model.predict(with_genes(NEW, genes_of(NEW) * 7))
    np.testing.assert_allclose(deeper.p_1, honest.p_1, atol=1e-5)
    shallow = model.predict(with_genes(NEW, np.random.default_rng(0).binomial(genes_of(NEW), 0.02)))
    assert shallow["flags"].str.contains("half as deep").all()
    assert (shallow.decision == "refer").all()


@pytest.mark.parametrize(
    ("values", "said"),
    [(CPM, "back from CPM"), (LOGGED, "read as log2"), (np.log1p(CPM), "read as natural log")],
)
def test_another_scale_is_converted_exactly_and_flagged(model, honest, values, said):
    scores = model.predict(with_genes(NEW, values))
    np.testing.assert_allclose(scores.p_1, honest.p_1, atol=1e-5)
    assert scores["flags"].str.contains(said).all()


@pytest.mark.parametrize("scaled", [lambda x: x, lambda x: x.round(3), lambda x: np.log2(x + 1)])
def test_cpm_of_odd_samples_scores_as_their_counts_and_as_the_equation(model, scaled):
    reads = genes_of(NEW).to_numpy().copy()
    reads[0, 5] = 2 * reads[0].sum()
    reads[1] = reads[1] * np.random.default_rng(0).lognormal(0, 1.2, 600)
    cpm = 1e6 * reads / reads.sum(axis=1, keepdims=True)
    ready = with_genes(NEW, np.log2(1 + cpm)).rename(
        columns=lambda name: name.replace("ENSG", "log2 CPM of ENSG")
    )
    for values in (reads, scaled(cpm)):
        scores = model.predict(with_genes(NEW, values))
        np.testing.assert_allclose(scores.p_1, model.predict(ready).p_1, atol=1e-5)
        assert "unlike the training" in scores["flags"][1]
        assert scores.decision[1] == "refer"


@pytest.mark.parametrize("digits", [2, 3, 12])
def test_tpm_is_not_taken_for_scaled_counts(digits):
    for sample in genes_of(tpm(5, n_genes=20_000)).to_numpy():
        assert counts_behind(sample.round(digits)) is None
        assert counts_behind(np.exp2(np.log2(sample / 30 + 1).round(digits)) - 1) is None


def test_no_training_sample_is_rescaled():
    old = tpm(120, effect=1)
    logged = np.log2(genes_of(old))
    logged.iloc[0] += 1.5
    old = with_genes(old, logged)
    assert not fit(old).model.predict(old)["flags"].str.contains("rank|read as").any()


def test_an_odd_array_that_rescaling_does_not_help_is_scored_as_it_is():
    old, new = tpm(80, effect=1), np.log2(genes_of(tpm(1, seed=1)))
    model = fit(with_genes(old, np.log2(genes_of(old)))).model
    odd = new + np.random.default_rng(0).normal(0.45, 0.7, 600)
    expected = model.rule.apply(model.scorer, odd[model.features].to_numpy()).probabilities
    assert model.predict(odd).p_1.item() == pytest.approx(expected[0, 1], abs=1e-9)


def test_a_call_that_absent_genes_could_change_is_referred():
    run = fit(OLD, max_features=10)
    model = run.model
    whole, genes = model.predict(NEW), [name for name in model.features if "ENSG" in name]
    weights = {c["term"][-15:]: c["estimate"] for c in run.results["model"]["coefficients"]}
    weakest = min(genes, key=lambda name: abs(weights[name]) * LOGGED[name].std())
    largest = CPM.mean().drop(genes).nlargest(15).index
    for absent, said in [([weakest], "1 of 10 absent"), (largest, "depth estimated")]:
        scores = model.predict(NEW.drop(columns=absent))
        assert scores["flags"].str.contains(said).all()
        is_firm = scores.decision != "refer"
        assert is_firm.any()
        assert (scores.prediction == whole.prediction)[is_firm].all()
        hinges = scores["flags"].str.contains("could change the call")
        assert hinges.any()
        assert not (hinges & is_firm).any()
        assert np.abs(scores.p_1 - whole.p_1).mean() < 0.1


def test_a_thinned_model_says_that_its_equation_is_not_predict(tmp_path):
    frame = counts(60, 5, effect=1)
    frame = frame.assign(age=np.arange(60) % 23 + 50 + 15 * frame.cancer)
    fit(frame, max_features=3, no_validation=False).save(tmp_path / "run")
    opening = (tmp_path / "run" / "report.html").read_text().split("<nav>")[0]
    assert "measurements, and 1 other predictor." in opening
    for name in ("report.html", "calculator.html"):
        page = (tmp_path / "run" / name).read_text()
        assert "log2(1 + CPM)" in page
        assert "Unthinned values give another risk" in page


def test_the_opening_counts_the_samples_that_were_drawn_in(model, tmp_path):
    biased = CPM * np.random.default_rng(0).lognormal(0, 1.2, 600)
    mixed = pd.concat([biased[:20], CPM[20:]])
    tumorlab.evaluate(model, with_genes(NEW, mixed), out=tmp_path / "run")
    opening = (tmp_path / "run" / "report.html").read_text().split("<nav>")[0]
    assert re.search("In 20 of the 60 samples.* were drawn towards", opening)


def test_a_model_of_logarithms_takes_unlogged_values():
    old, new = tpm(80, effect=1), tpm(30, effect=1, seed=1)
    model = fit(with_genes(old, np.log2(genes_of(old)))).model
    expected = model.predict(with_genes(new, np.log2(genes_of(new)))).p_1
    for values in (genes_of(new), np.log(genes_of(new))):
        np.testing.assert_allclose(model.predict(with_genes(new, values)).p_1, expected, atol=0.05)
    coded = model.predict(np.log2(genes_of(new[:1])).assign(ENSG00000000003=999))
    assert coded["flags"].item() == "ENSG00000000003: far outside the training range"
    assert coded.decision.item() == "refer"


def test_a_bent_scale_is_mapped_by_rank(model, honest):
    scores = model.predict(with_genes(NEW, 3 + 0.2 * LOGGED**1.3))
    assert scores["flags"].str.contains("by rank").mean() > 0.8
    assert np.abs(scores.p_1 - honest.p_1).mean() < 0.05


@pytest.mark.parametrize("seed", range(3))
def test_another_platform_keeps_its_ranking_and_gets_no_confident_risk(model, seed):
    biases = np.random.default_rng(seed).normal(0, 1.5, LOGGED.shape[1])
    array = with_genes(NEW, 4 + 0.7 * (LOGGED + biases))
    scores = model.predict(array)
    assert roc_auc_score(NEW.cancer, scores.p_1) > 0.8
    assert log_loss(NEW.cancer, scores.p_1) < 0.75
    assert (scores.decision == "refer").all()
    assert model.predict(array[5:6]).p_1.item() == pytest.approx(scores.p_1[5], abs=1e-11)


def test_z_scores_are_mapped_back_and_referred(model, honest):
    scores = model.predict(with_genes(NEW, (LOGGED - LOGGED.mean()) / LOGGED.std()))
    assert np.corrcoef(scores.p_1, honest.p_1)[0, 1] > 0.95
    assert scores["flags"].str.contains("z-scores").all()
    assert (scores.decision == "refer").all()


def test_misnamed_genes_are_refused_and_one_such_sample_is_referred(model, honest):
    with pytest.raises(InputError, match="misnamed"):
        model.predict(with_genes(NEW, genes_of(NEW).to_numpy()[:, ::-1]))
    reads = genes_of(NEW).to_numpy().copy()
    reads[0], reads[1] = reads[0, ::-1], 0
    scores = model.predict(with_genes(NEW, reads))
    assert scores["flags"][:2].str.contains("not used").all()
    assert (scores.decision[:2] == "refer").all()
    np.testing.assert_allclose(scores.p_1[2:], honest.p_1[2:], atol=1e-11)


def test_a_model_of_z_scores_refuses_another_scale():
    rng = np.random.default_rng(0)
    model = fit(framed(rng.normal(size=(60, 600)), np.arange(60) % 2)).model
    assert (model.predict(framed(rng.normal(size=(50, 600))))["flags"] == "").all()
    with pytest.raises(InputError, match="another scale"):
        model.predict(LOGGED[:1])


def test_genes_are_matched_across_case_and_versions(model, honest):
    renamed = NEW.rename(columns=lambda name: f"{name.lower()}.12" if "ENSG" in name else name)
    np.testing.assert_array_equal(model.predict(renamed).p_1, honest.p_1)
    with pytest.raises(InputError, match="identifiers of another kind"):
        model.predict(NEW.rename(columns=lambda name: name.replace("ENSG", "probe")))


def test_a_few_absent_genes_are_missing_and_many_are_refused(model, honest):
    scores = model.predict(NEW.drop(columns=CPM.columns[300::20]))
    assert np.abs(scores.p_1 - honest.p_1).mean() < 0.05
    assert scores["flags"].str.match(r"genes: 1\d of 5\d\d absent, with .* of the model").all()
    with pytest.raises(InputError, match="of the model rests on them"):
        model.predict(NEW.drop(columns=CPM.columns[::2]))


def test_a_few_extreme_genes_are_let_be_and_an_impossible_age_is_not(model):
    extreme = NEW.copy()
    extreme[CPM.mean().nsmallest(100).index[-4:]] = 3000
    assert (model.predict(extreme)["flags"] == "").all()
    scores = model.predict(NEW[:1].assign(age=400))
    assert (scores["flags"].item(), scores.decision.item()) == (
        "age: far above the training range",
        "refer",
    )


def test_a_signature_is_printed_as_it_scores(signature):
    terms = {c["term"]: c["estimate"] for c in signature.results["model"]["coefficients"]}
    linear = terms.pop("intercept")
    linear += sum(b * LOGGED[term.removeprefix("log2 CPM of ")] for term, b in terms.items())
    assert all(term.startswith("log2 CPM of ENSG") for term in terms)
    np.testing.assert_allclose(
        signature.model.predict(NEW).p_1, 1 / (1 + np.exp(-linear)), atol=1e-5
    )


def test_a_signature_needs_the_library_or_normalised_values(signature):
    model, genes = signature.model, signature.model.features
    with pytest.raises(InputError, match=r"rest of the library.*'log2 CPM of ENSG"):
        model.predict(NEW[genes])
    ready = model.predict(LOGGED[genes].add_prefix("log2 CPM of "))
    np.testing.assert_allclose(ready.p_1, model.predict(NEW).p_1, atol=1e-5)
    with pytest.raises(InputError, match="of the model rests on them"):
        model.predict(NEW.drop(columns=genes[:2]))


def test_a_signature_of_intensities_needs_only_its_genes_and_on_their_scale():
    model, new = fit(tpm(80, effect=1), max_features=4).model, tpm(20, effect=1, seed=1)
    own = new[model.features]
    np.testing.assert_array_equal(model.predict(own).p_1, model.predict(new).p_1)
    with pytest.raises(InputError, match="another scale"):
        model.predict(np.log2(own[:1]))


def test_the_reports_say_what_was_done(signature, model, tmp_path):
    signature.save(tmp_path / "trained")
    page = (tmp_path / "trained" / "report.html").read_text()
    assert "log2 counts per million" in page
    assert "log2 CPM of ENSG" in page
    other = with_genes(NEW, np.log1p(CPM)).drop(columns=CPM.columns[300::20])
    run = tumorlab.evaluate(model, other, out=tmp_path / "evaluated")
    assert {"rescaled", "absent_genes"} <= {finding.kind for finding in run.findings}
    page = (tmp_path / "evaluated" / "report.html").read_text()
    assert page.count("were read as natural log") >= 2


def test_time_to_event():
    def followed(frame, seed):
        rng = np.random.default_rng(seed)
        months = rng.exponential(np.where(frame.cancer, 8, 60)).round(1) + 0.1
        own = pd.DataFrame({"months": np.minimum(months, 48), "died": (months < 48) * 1})
        return pd.concat([own, frame.drop(columns="cancer")], axis=1)

    model = fit(followed(OLD, 0), target="died", time="months", method="cox").model
    new = followed(NEW, 1)
    assert tumorlab.evaluate(model, with_genes(new, LOGGED)).metrics["auroc"].value > 0.7
    risks = [
        model.predict(each).filter(like="risk").select_dtypes("number")
        for each in (new, with_genes(new, CPM))
    ]
    assert risks[0].size
    np.testing.assert_allclose(*risks, atol=1e-5)
