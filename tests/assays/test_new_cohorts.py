import numpy as np
import pandas as pd
import pytest
from expression import counts, framed, genes_of, tpm, with_genes
from sklearn.metrics import log_loss, roc_auc_score

import tumorlab
from tumorlab import InputError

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
    [(CPM, "not raw counts"), (LOGGED, "read as log2"), (np.log1p(CPM), "read as natural log")],
)
def test_another_scale_is_converted_exactly_and_flagged(model, honest, values, said):
    scores = model.predict(with_genes(NEW, values))
    np.testing.assert_allclose(scores.p_1, honest.p_1, atol=1e-5)
    assert scores["flags"].str.contains(said).all()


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
    assert scores["flags"].str.fullmatch(r"genes: 1\d of 5\d\d absent, with .* of the model").all()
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
