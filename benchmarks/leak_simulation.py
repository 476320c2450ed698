"""Plant leaks among honest markers, and count what the audit removes.

usage: python benchmarks/leak_simulation.py [TABLES_PER_CELL] [SEED]
"""

import sys

import numpy as np
import pandas as pd
from scipy.stats import norm

import tumorlab

SIZES = (60, 120, 300, 1000, 5000)
HONEST_NAMES = [
    "age", "psa", "CA-125", "tumour size", "platelets", "family_history", "BI-RADS", "bmi",
    "cancer antigen", "smoker", "anatomical site", "grade", "lab_glucose", "ID1", "PT",
    "prior_recurrence", "number of lesions", "time of day", "margin", "ethnic origin",
]  # fmt: skip


def honest_marker(rng, y):
    """A marker of AUROC up to 0.98, in one of the forms that clinical columns take."""
    auroc = rng.choice(
        [0.5, 0.55, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98],
        p=[0.25, 0.15, 0.15, 0.15, 0.1, 0.1, 0.05, 0.05],
    )
    score = rng.normal(size=len(y)) + np.sqrt(2) * norm.ppf(auroc) * y
    forms = [
        lambda: score.round(3),
        lambda: np.exp(score).round(2),
        lambda: (60 + 10 * score).round(),
        lambda: (250_000 * np.exp(score / 4)).round(),
        lambda: np.digitize(score, np.quantile(score, [0.2, 0.4, 0.6, 0.8])) + 1,
        lambda: np.where(score > np.median(score), "yes", "no"),
        lambda: np.array(["low", "mid", "high"])[
            np.digitize(score, np.quantile(score, [0.3, 0.7]))
        ],
        lambda: np.where(rng.random(len(y)) < 0.25, np.nan, score.round(2)),
    ]
    return forms[rng.integers(len(forms))]()


def by_rule(rng, y, draw, rule):
    """Columns drawn until `rule` gives each row its outcome."""
    columns = draw(len(y))
    while (wrong := rule(columns) != y).any():
        columns[:, wrong] = draw(wrong.sum())
    return list(columns)


def planted_leaks(rng, y):
    """For each kind: a function that makes its columns, and their telling names."""
    n, pick = len(y), rng.choice
    words = np.array(["mass", "seen", "in", "left", "upper", "no", "firm", "node", "scan", "was"])
    with_typos = np.where(rng.random(n) < 0.003, 1 - y, y)

    def coins(size, k=2):
        return lambda m: rng.integers(k, size=(size, m))

    def normals(size):
        return lambda m: rng.normal(size=(size, m)).round(3)

    return {
        "text identifier": (lambda: [[f"S{i:05}" for i in rng.permutation(n)]], ["sample_id"]),
        "record number": (lambda: [pick(9_000_000, n, replace=False) + 10**6], ["MRN"]),
        "row counter": (lambda: [np.argsort(np.argsort(y, kind="stable")) + 1], ["index"]),
        "free text": (lambda: [[" ".join(pick(words, 6)) for _ in y]], ["notes"]),
        "date": (
            lambda: [
                (np.datetime64("2015-01-01") + rng.integers(900, size=n) + 400 * y).astype(str)
            ],
            ["biopsy_date"],
        ),
        "site or batch": (
            lambda: [np.array(["Site A", "Site B", "Site C"])[rng.binomial(2, 0.25 + 0.5 * y)]],
            ["centre"],
        ),
        "follow-up": (lambda: [rng.exponential(60 - 40 * y).round(1)], ["survival_months"]),
        "copy of the outcome": (lambda: [np.where(with_typos, "pos", "neg")], ["final result"]),
        "subtype of the outcome": (
            lambda: [np.where(y, pick(["ductal", "lobular"], n), pick(["cyst", "fat", "scar"], n))],
            ["histology"],
        ),
        "coded subtype": (lambda: [np.where(y, pick([2, 5], n), pick([1, 3, 7], n))], ["dx"]),
        "outcome plus noise": (lambda: [(y + rng.normal(0, 0.12, n)).round(3)], ["label_score"]),
        "zero unless a case": (lambda: [y * rng.uniform(5, 60, n).round(1)], ["resected_mm"]),
        "filled for cases": (
            lambda: [np.where(y & (rng.random(n) < 0.8), rng.integers(1, 5, n), np.nan)],
            ["stage"],
        ),
        "either of two": (
            lambda: by_rule(rng, y, coins(2), lambda c: c.any(axis=0)),
            ["psa_result", "dre_result"],
        ),
        "exactly one of two": (
            lambda: by_rule(rng, y, coins(2), lambda c: c[0] != c[1]),
            ["left", "right"],
        ),
        "table of three": (
            lambda: by_rule(rng, y, coins(3, 3), lambda c: c.sum(axis=0) > 3),
            ["tubules", "nuclei", "mitoses"],
        ),
        "two cut-offs": (
            lambda: by_rule(rng, y, normals(2), lambda c: (c > 0.5).any(axis=0)),
            ["level", "volume"],
        ),
        "sum of two": (
            lambda: by_rule(rng, y, normals(2), lambda c: c.sum(axis=0) > 0),
            ["part_a", "part_b"],
        ),
        "sum of three": (
            lambda: by_rule(rng, y, normals(3), lambda c: c[0] + c[1] - c[2] > 0),
            ["part_a", "part_b", "part_c"],
        ),
    }


KINDS = list(planted_leaks(np.random.default_rng(0), np.zeros(1, int)))


def trial(kind, n, is_telling, seed):
    """Whether the leak was removed, and how many honest columns were, out of how many."""
    rng = np.random.default_rng([seed, KINDS.index(kind), n, is_telling])
    y = rng.permutation(np.arange(n) < n * rng.uniform(0.2, 0.5)).astype(int)
    honest = [honest_marker(rng, y) for _ in range(rng.integers(4, 21))]
    make, leak_names = planted_leaks(rng, y)[kind]
    names = [*rng.permutation(HONEST_NAMES)[: len(honest)], *leak_names]
    if not is_telling:
        names = [f"v{j}" for j in rng.permutation(len(names))]
    columns = dict(zip(names, honest + make(), strict=True))
    frame = pd.DataFrame({name: columns[name] for name in rng.permutation(names)} | {"cancer": y})
    kept = set(tumorlab.audit(frame, target="cancer")["features"])
    is_caught = not kept >= set(names[len(honest) :])
    return is_caught, sum(name not in kept for name in names[: len(honest)]), len(honest)


def simulate(n_tables, sizes=SIZES, seed=0):
    cells = [(k, n, telling) for k in KINDS for n in sizes for telling in (False, True)]
    rows = [(*cell, *trial(*cell, seed + i)) for cell in cells for i in range(n_tables)]
    return pd.DataFrame(rows, columns=["kind", "rows", "telling", "caught", "lost", "honest"])


if __name__ == "__main__":
    results = simulate(
        int(sys.argv[1]) if len(sys.argv) > 1 else 10,
        seed=int(sys.argv[2]) if len(sys.argv) > 2 else 0,
    )
    for split in ("rows", "telling"):
        print(results.pivot_table("caught", "kind", split, sort=False, margins=True).round(3), "\n")
    totals = results.groupby("rows")[["lost", "honest"]].sum()
    print("Honest columns removed:", (totals.lost / totals.honest).round(4).to_dict())
    print(f"In all: {results.lost.sum()} of {results.honest.sum()} in {len(results)} tables")
