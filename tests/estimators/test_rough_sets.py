from collections import Counter

import numpy as np
import pytest
from cohorts import wdbc

from tumorlab.estimators import SPDTRS
from tumorlab.estimators.spdtrs import find_reduct


def naive_risk(bins, y, attributes, xi):
    blocks = [tuple(row) for row in bins[list(attributes)].T]
    size, alike, in_class = Counter(blocks), Counter(zip(blocks, y, strict=True)), Counter(y)
    total = 0
    for block, label in zip(blocks, y, strict=True):
        n, a, N = size[block], alike[block, label], in_class[label]
        P, S, Sc = a / n, a / N, (n - a) / N
        total += min(
            (1 - P) * Sc, P * S, P * S * max(P - xi, 0) + (1 - P) * Sc * max(1 - P - xi, 0)
        )
    return round(total, 10)


def naive_reduct(bins, y, xi):
    chosen, risk = [], np.inf
    while len(chosen) < len(bins):
        lowest, best = min((naive_risk(bins, y, [*chosen, j], xi), j) for j in range(len(bins)))
        if lowest >= risk:
            break
        chosen, risk = [*chosen, best], lowest
    for attribute in list(chosen):
        rest = [j for j in chosen if j != attribute]
        if rest and (without := naive_risk(bins, y, rest, xi)) <= risk:
            chosen, risk = rest, without
    return chosen


def test_the_published_reduct_comes_out_under_the_papers_binning():
    X, y = wdbc()
    benign_first = np.argsort(y, kind="stable")
    ranks = X.round(3)[benign_first].argsort(axis=0, kind="stable").argsort(axis=0)
    reduct = find_reduct((ranks >= 284).T.astype(np.uint8, order="C"), y[benign_first], xi=0.25)
    assert [j + 1 for j in reduct] == [21, 27, 22, 29, 20, 25, 2, 18, 5, 8, 11, 6]


def test_bins_by_value_give_the_checked_reduct_in_any_row_order():
    X, y = wdbc()
    for order in (np.arange(len(y)), np.random.default_rng(0).permutation(len(y))):
        reduct = SPDTRS(xi=0.25).fit(X[order], y[order]).selected_ + 1
        assert reduct.tolist() == [21, 22, 29, 12, 25, 2, 16, 5, 30, 7, 11, 19, 13]


@pytest.mark.parametrize("seed", range(12))
def test_the_reduct_is_that_of_the_definition(seed):
    rng = np.random.default_rng(seed)
    n_classes, xi = 2 + seed % 2, rng.choice([0.05, 0.25, 0.4])
    y = np.arange(70) % n_classes
    bins = np.where(rng.random((8, 70)) < 0.3, y, rng.integers(n_classes, size=(8, 70)))
    assert find_reduct(bins.astype(np.uint8), y, xi) == naive_reduct(bins, y, xi)


def test_a_yes_no_column_that_is_mostly_yes_can_be_chosen():
    y = (np.arange(80) % 4 > 0).astype(int)
    X = np.column_stack([np.random.default_rng(0).random(80), y])
    assert SPDTRS().fit(X, y).selected_.tolist() == [1]
