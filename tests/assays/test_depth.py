import numpy as np
import pytest
from cohorts import cohort_of
from expression import counts, genes_of, with_genes
from scipy import stats

import tumorlab
from tumorlab.assays.assay import thinned


def auroc(frame, method="logistic"):
    run = tumorlab.train(frame, target="cancer", method=method, effort="quick")
    return run.metrics["auroc"].value


@pytest.mark.parametrize(
    ("method", "ratio", "per_gene", "noise"),
    [("logistic", 10, 200, 0.4), ("logistic", 4, 5, 0.4), ("svm", 3, 30, 0)],
)
def test_depth_alone_predicts_nothing(method, ratio, per_gene, noise):
    assert auroc(counts(100, ratio, per_gene, noise=noise, n_genes=400), method) < 0.65


def test_signal_survives_beside_depth():
    assert auroc(counts(100, 10, effect=1.2, n_genes=400)) > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_neither_zeros_nor_noise_nor_level_tell_the_deep_samples(seed):
    cohort = cohort_of(counts(100, 5, 10, seed, noise=0.1), "cancer")
    X, is_deep = cohort.X, cohort.y == 1
    for each in ((X == 0).mean(axis=1), (X - X.mean(axis=0)).std(axis=1), X.mean(axis=1)):
        assert stats.mannwhitneyu(each[is_deep], each[~is_deep]).pvalue > 0.002


def test_reads_are_thinned_only_where_depth_goes_with_the_outcome():
    assert cohort_of(counts(60), "cancer").assay.normalisation.common_depth is None
    frame = counts(60, 3)
    cohort, least = cohort_of(frame, "cancer"), genes_of(frame).sum(axis=1).min()
    assert 0.9 * least <= cohort.assay.normalisation.common_depth < least
    assert any("thinned" in f.message for f in cohort.findings)


def test_depth_that_goes_with_the_time_to_an_event_is_thinned():
    frame, rng = counts(80), np.random.default_rng(0)
    months = rng.exponential(30, 80).round(1) + 1
    frame = with_genes(frame, rng.poisson(genes_of(frame).mul(months**0.5, axis=0)))
    frame = frame.assign(died=(np.arange(80) % 8 > 0) * 1, months=months).drop(columns="cancer")
    assert cohort_of(frame, "died", time="months").assay.normalisation.common_depth


def test_thinned_counts_are_poisson_and_never_change():
    drawn = thinned(np.random.default_rng(0).poisson(20, 20_000).astype(float), 0.1)
    observed = np.bincount(drawn.astype(int))[:6] / len(drawn)
    np.testing.assert_allclose(observed, stats.poisson.pmf(range(6), 2), atol=0.01)
    # A saved model's scores rest on these very draws.
    assert thinned(np.array([0.0, 7, 100, 123_456]), 0.3).tolist() == [0, 2, 29, 37035]
