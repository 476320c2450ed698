"""A simulated prostate screening table, to stand in for PLCO's, which needs an application."""

import numpy as np
import pandas as pd

# After the paper's outlier rule this leaves a little over its 57,698 rows.
FULL_SIZE = 68_000
NEGATIVE, SUSPICIOUS, ABNORMAL = 1, 2, 3


def simulate_screening(n_rows: int) -> pd.DataFrame:
    """Up to six yearly visits for each man. No value comes from a real person.

    As appears to be so in PLCO, `pros_result` is derived from `psa_result` and `dre_result`.
    """
    generator = np.random.default_rng(0)
    man = np.repeat(np.arange(n_rows), generator.integers(1, 7, n_rows))[:n_rows]
    year = np.arange(n_rows) - np.searchsorted(man, man)
    gland, secretion, firmness, age = generator.normal(size=(4, n_rows))[:, man]

    def noise(deviation: float) -> np.ndarray:
        return generator.normal(0, deviation, n_rows)

    size = gland + 0.2 * age + 0.05 * year
    psa = np.exp(0.45 + 0.25 * size + 0.45 * secretion + noise(0.2)).round(2)
    induration = firmness + 0.3 * secretion + noise(0.6)
    psa_result = np.where(psa > 4, SUSPICIOUS, NEGATIVE)
    dre_result = np.select(
        [induration > 1.8, size + noise(0.6) > 0.4], [SUSPICIOUS, ABNORMAL], NEGATIVE
    )
    return pd.DataFrame(
        {
            "plco_id": [f"SIM-{number}" for number in man],
            "study_year": year,
            "age": (63 + 4 * age + year).round(),
            "psa_level": psa,
            "psa_result": psa_result,
            "dre_result": dre_result,
            "size_sagittal": (3.4 + 0.5 * size + noise(0.3)).round(1),
            "size_transverse": (3.9 + 0.55 * size + noise(0.3)).round(1),
            "induration": np.digitize(induration + noise(0.7), [-0.6, 0.4, 1.4]),
            "symmetry": np.digitize(0.4 * firmness + noise(1), [-0.5, 0.6]),
            "examiner_doubt": np.where(generator.random(n_rows) < 0.9, np.nan, noise(1).round(1)),
            "pros_result": np.where(psa_result == SUSPICIOUS, SUSPICIOUS, dre_result),
        }
    )
