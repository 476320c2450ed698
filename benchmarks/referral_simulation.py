"""How often each class is given a wrong decision on new patients, against the rate promised.

usage: python benchmarks/referral_simulation.py [COHORTS_PER_CELL] [METHOD]
"""

import sys

import numpy as np
import pandas as pd

import tumorlab

# Patients, each class's share, and the most rows that a patient has.
SCENARIOS = {
    "150 patients, 30% cases": (150, (0.7, 0.3), 1),
    "600 patients, 8% cases": (600, (0.92, 0.08), 1),
    "150 patients, 1 to 8 rows each": (150, (0.6, 0.4), 8),
    "300 patients, three classes": (300, (0.5, 0.3, 0.2), 1),
}


def cohort(rng, n_patients, shares, max_rows):
    y = np.repeat(np.arange(len(shares)), np.round(np.multiply(shares, n_patients)).astype(int))
    who = np.repeat(np.arange(len(y)), rng.integers(1, max_rows + 1, len(y)))
    own = rng.normal(size=(len(y), 6)) + 1.2 * np.eye(len(shares), 6)[y]
    X = own[who] + rng.normal(0, 0.3, (len(who), 6))
    return pd.DataFrame(X).add_prefix("m").assign(patient=who, cancer=y[who])


def trial(scenario, method, seed, **options):
    """Each class's miss rate, the share referred, and the last class's sensitivity."""
    rng = np.random.default_rng(seed)
    n_patients, *design = SCENARIOS[scenario]
    training, new = cohort(rng, n_patients, *design), cohort(rng, 4000, *design)
    run = tumorlab.train(
        training, target="cancer", method=method, no_validation=True, seed=seed, **options
    )
    scores = run.predict(new)
    is_referred, is_case = scores.decision == "refer", new.cancer == new.cancer.max()
    missed = (~is_referred & (scores.decision != new.cancer)).groupby(new.cancer).mean()
    return {f"class {k} missed": rate for k, rate in missed.items()} | {
        "referred": is_referred.mean(),
        "sensitivity": (scores.prediction == new.cancer)[is_case].mean(),
    }


def simulate(scenario, method, n_cohorts, **options):
    return pd.DataFrame(
        [trial(scenario, method, seed, **options) for seed in range(n_cohorts)]
    ).mean()


if __name__ == "__main__":
    n_cohorts = int(sys.argv[1]) if len(sys.argv) > 1 else 50
    method = sys.argv[2] if len(sys.argv) > 2 else "auto"
    print(
        pd.DataFrame({s: simulate(s, method, n_cohorts) for s in SCENARIOS}).T.round(4).to_string()
    )
