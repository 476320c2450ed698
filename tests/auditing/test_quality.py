"""A sample's quality that goes with the outcome earns a model nothing, or heads its report."""

import numpy as np
import pytest
from cohorts import metric
from expression import abundances, counts, framed, genes_of, with_genes
from sklearn.metrics import roc_auc_score

import tumorlab

QUICK = {"target": "cancer", "method": "logistic", "effort": "quick"}


def warning(run):
    found = [f["message"] for f in run.results["findings"] if f["kind"] == "sample_quality"]
    return found[0] if found else ""


def array(effect, seed=0):
    shares, y = abundances(160, effect=effect, seed=seed)
    shifts = np.random.default_rng(seed).normal(0.5 * y, 0.25)
    return framed(np.log2(shares) + 20 + shifts[:, None], y)


def test_depth_alone_given_as_cpm_is_warned_of_before_the_verdict(tmp_path):
    frame = counts(ratio=12, per_gene=10)
    reads = genes_of(frame)
    run = tumorlab.train(
        with_genes(frame, 1e6 * reads.div(reads.sum(axis=1), axis=0)), out=tmp_path, **QUICK
    )
    assert "AUROC of 1.00" in warning(run) and "give the raw counts" in warning(run)
    for text in " ".join(str(run).split()), (tmp_path / "report.html").read_text("utf-8"):
        assert text.index("may be too good") < text.index("the model ranks")
    assert not warning(tumorlab.train(frame, **QUICK))


def test_a_shift_of_the_whole_array_scores_at_chance_and_real_genes_do_not():
    null, real = (tumorlab.train(array(effect), **QUICK) for effect in (0, 1.5))
    assert null.results["methods"]["logistic"]["pooled"]["auroc"]["low"] > 0.7
    assert metric(null)["low"] < 0.5 < metric(null)["high"]
    assert metric(real)["low"] > 0.85
    genes = genes_of(frame := array(0))
    alone = roc_auc_score(frame.cancer, (genes - genes.mean()).median(axis=1))
    assert f"intensity goes with the outcome, and alone gives an AUROC of {alone:.2f}" in warning(
        null
    )


@pytest.mark.parametrize("max_features", [None, 3])
def test_evaluate_warns_of_depth_that_goes_with_the_outcome(max_features):
    run = tumorlab.train(counts(effect=1), max_features=max_features, **QUICK)
    frame = counts(ratio=0.6, seed=1)
    alone = roc_auc_score(frame.cancer, -genes_of(frame).sum(axis=1))
    said = warning(tumorlab.evaluate(run, frame))
    assert "sequencing depth" in said and f"{alone:.2f}" in said
    assert not warning(tumorlab.evaluate(run, counts(seed=2)))


def test_a_recorded_batch_that_explains_the_trait_is_enough():
    shares, y = abundances(160)
    plate = np.where(np.arange(160) % 10 < 8, y, 1 - y)
    frame = framed(np.log2(shares) + 20 + 2 * plate[:, None], y).assign(plate=plate + 1)
    run = tumorlab.train(frame, **QUICK)
    assert run.results["methods"]["logistic"]["within"]["column"] == "plate"
    assert not warning(run)
