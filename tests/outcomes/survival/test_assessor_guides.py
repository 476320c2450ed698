"""The figures of two published guides, from their own data."""

import numpy as np
import pandas as pd
import pytest
from survival_coverage import assessor_of

from tumorlab.resampling.follow_up import FollowUp
from tumorlab.solvers.cox import fit_cox


def assess(risks, time, cause, horizon=5.0):
    follow_up = FollowUp(time.to_numpy(float), cause.to_numpy())
    return (
        assessor_of(risks[None, :, None], follow_up, times=(horizon,)).assess_frozen().by_horizon[0]
    )


def mclernon(shared, has_pgr, cohort="gbsg", horizon=5.0):
    old, new = (pd.read_csv(shared / f"survival/mclernon_{n}5.csv") for n in ("rotterdam", cohort))
    names = ["nodes2", "nodes3", "grade3", *(["pgr2", "pgr3"] * has_pgr)]
    X, X_new = (np.c_[d.csize == "20-50", d.csize == ">50", d[names]] for d in (old, new))
    fit = fit_cox(X, old.ryear.to_numpy(), old.rfs == 1)
    risks = -np.expm1(-fit.baseline([5]) * np.exp(X_new @ fit.coefficients))
    return assess(risks, new.ryear, new.rfs, horizon)


def van_geloven(shared, cohort):
    old, new = (
        pd.read_csv(shared / f"survival/vangeloven_{n}.csv") for n in ("development", cohort)
    )
    X, X_new = (
        np.c_[d.age, d["size"], d.ncat != "negative", d.hr_status != "ER and/or PR +"]
        for d in (old, new)
    )
    times = np.unique(old.time[old.time <= 5])
    event, other = (
        np.outer(np.exp(X_new @ fit.coefficients), np.diff(fit.baseline(times), prepend=0))
        for fit in (fit_cox(X, old.time.to_numpy(), old.status_num == k) for k in (1, 2))
    )
    before = np.cumprod(1 - event - other, axis=1) / (1 - event - other)
    return assess((before * event).sum(axis=1), new.time, new.status_num)


def values(found, *names):
    return [found.metrics[name].value for name in names]


def benefits(found, cutoff):
    k = found.decisions.cutoffs.index(cutoff)
    return [found.decisions.net_benefit[k], found.decisions.net_benefit_of_all[k]]


@pytest.mark.parametrize(
    ("has_pgr", "at_5", "just_before", "benefit"),
    [
        (
            False,
            (0.65240, 0.63537, 1.01739, 1.05620, 0.49967),
            (0.67746, 0.22478, 0.10064),
            0.36150,
        ),
        (True, (0.67458, 0.65698, 0.99379, 1.14375, 0.51153), (0.70113, 0.21748, 0.12982), 0.35948),
    ],
)
def test_mclernons_external_validation(shared, has_pgr, at_5, just_before, benefit):
    found = mclernon(shared, has_pgr)
    measures = values(found, "harrell_c", "c_index", "oe_ratio", "calibration_slope")
    assert [*measures, found.expected] == pytest.approx(at_5, abs=1e-5)
    assert (found.n_events, found.observed.value) == pytest.approx((285, 0.50836), abs=1e-5)
    assert benefits(found, 0.23) == pytest.approx([benefit, 0.36150], abs=1e-5)
    earlier = mclernon(shared, has_pgr, horizon=4.99)
    assert values(earlier, "auroc", "brier", "ipa") == pytest.approx(just_before, abs=1e-5)


def test_mclernons_intervals_and_calibration_curve(shared):
    found = mclernon(shared, False)
    metrics = found.metrics | {
        name: mclernon(shared, False, horizon=4.99).metrics[name] for name in ("auroc", "brier")
    }
    for name, limits, tolerance in [
        ("harrell_c", (0.620, 0.685), 0.002),
        ("c_index", (0.603, 0.668), 0.002),
        ("auroc", (0.623, 0.732), 0.004),
        ("brier", (0.209, 0.240), 0.001),
        ("calibration_slope", (0.816, 1.297), 0.012),
    ]:
        assert metrics[name].numbers[1:] == pytest.approx(limits, abs=tolerance), name
    assert found.ici.value == pytest.approx(0.03018, abs=2e-4)


def test_mclernons_apparent_figures_where_the_study_closes_at_the_horizon(shared):
    found = mclernon(shared, False, "rotterdam")
    measures = values(found, "harrell_c", "c_index", "auroc", "brier", "ipa") + benefits(
        found, 0.23
    )
    assert measures == pytest.approx([0.682, 0.682, 0.721, 0.207, 0.155, 0.267, 0.263], abs=5e-4)


def test_van_gelovens_validation_with_competing_risks(shared):
    found = van_geloven(shared, "validation")
    measures = [
        found.observed.value,
        found.expected,
        *values(found, "oe_ratio", "auroc", "brier", "ipa"),
    ]
    assert measures == pytest.approx(
        [0.10321, 0.12805, 0.80598, 0.71491, 0.08730, 0.05683], abs=1e-5
    )
    assert benefits(found, 0.2)[0] == pytest.approx(0.01375, abs=1e-5)
    assert values(found, "c_index", "calibration_slope") == pytest.approx([0.71, 1.22], abs=0.005)
    for name, limits in [
        ("oe_ratio", (0.67, 0.97)),
        ("auroc", (0.66, 0.77)),
        ("c_index", (0.67, 0.76)),
    ]:
        assert found.metrics[name].numbers[1:] == pytest.approx(limits, abs=0.015), name
    assert found.metrics["calibration_slope"].numbers[1:] == pytest.approx((0.84, 1.60), abs=0.02)
    assert found.ici.value == pytest.approx(0.0274, abs=0.004)


def test_van_gelovens_apparent_figures(shared):
    found = van_geloven(shared, "development")
    measures = [found.observed.value, *values(found, "c_index", "auroc", "brier", "ipa")]
    assert measures == pytest.approx([0.14, 0.64, 0.65, 0.11, 0.04], abs=0.005)
    assert benefits(found, 0.2)[0] == pytest.approx(0.011, abs=5e-4)
