"""What each ratio compares, and what is said beside it, against statsmodels and a plain refit."""

import html

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from printed_studies import VALIDATED, study
from regression_studies import biopsies, cox, followed, logistic, table_of

from tumorlab.errors import listing
from tumorlab.exhibits.figures import Gallery
from tumorlab.report.page import Report
from tumorlab.report.printed.charts import draw_printed
from tumorlab.report.printed.tables import ratio_cell
from tumorlab.resampling.follow_up import FollowUp
from tumorlab.statistics.influence import Clusters
from tumorlab.statistics.proportional_hazards import trend_tests
from tumorlab.statistics.ratios import Ratio, ratios_of


@pytest.fixture(scope="module")
def frame():
    frame, rng = biopsies(), np.random.default_rng(5)
    free = (frame.psa * rng.uniform(0.05, 0.4, len(frame))).round(3)
    return frame.assign(free=free, grade=rng.integers(1, 4, len(frame)), side=1 + frame.index % 2)


def logs_of(run):
    ratios = ratios_of(run.typed_results.model.equation, 0, None)
    return {f"{r.name}, {r.step}" + f" ({r.where})" * bool(r.where): r.log for r in ratios}


def said_by(run):
    return " ".join(run.summary().split())


@pytest.mark.parametrize(
    ("formula", "rows"),
    [
        ("(age >= 70)", ["age, 70 or more vs under 70"]),
        ("(50 > age)", ["age, under 50 vs 50 or more"]),
        ("age + (age > 80)", ["age, per 1 unit", "age, over 80 vs up to 80"]),
        (
            "(psa > 4):(psa <= 20) + (psa > 20)",
            ["psa, over 4 to 20 vs up to 4", "psa, over 20 vs up to 4"],
        ),
        ("(grade == 2) + (grade == 3)", ["grade, 2 vs under 2", "grade, 3 vs under 2"]),
        ("(grade == 2)", ["grade, 2 vs under 2 or over 2"]),
        ("(log(psa) > 2)", ["log(psa), over 2 vs up to 2"]),
        ("side", ["side, 2 vs 1"]),
        ("log2(psa + 1)", ["psa, per doubling of psa + 1"]),
        ("log2(psa / 10)", ["psa, per doubling"]),
        ("log2(psa) + log2(free / psa)", ["psa, per doubling", "free / psa, per doubling"]),
        ("(free / psa < 0.15)", ["free / psa, under 0.15 vs 0.15 or more"]),
    ],
)
def test_each_row_is_a_coefficient_under_its_right_name(frame, formula, rows):
    run = logistic(frame, formula)
    found = logs_of(run)
    assert list(found) == rows
    np.testing.assert_allclose(sorted(found.values()), sorted(table_of(run).estimate[1:]), 1e-9)


def test_a_quotient_has_its_own_quartiles_and_log1p_a_doubling(frame):
    found = logs_of(logistic(frame, "log1p(psa) + I(free / psa)"))
    _, of_psa, of_share = smf.logit("cancer ~ np.log1p(psa) + I(free / psa)", frame).fit().params
    assert found.pop("psa, per doubling of psa + 1") == pytest.approx(of_psa * np.log(2))
    [(label, log)] = found.items()
    high, low = map(float, label.removeprefix("free / psa, ").split(" vs "))
    np.testing.assert_allclose([low, high], (frame.free / frame.psa).quantile([0.25, 0.75]), 0.05)
    assert log == pytest.approx(of_share * (high - low))


def test_what_cannot_be_held_fixed_is_not(frame):
    found = logs_of(logistic(frame, "psa + volume + I(psa / volume)"))
    assert any(label.startswith("psa / volume, ") for label in found)
    assert sum(label.startswith("psa, ") and "volume = " in label for label in found) == 3
    assert not any("*" in label for label in logs_of(logistic(frame, "psa + age + I(psa * age)")))
    found = logs_of(logistic(frame, "(age > 75) * family"))
    assert len({round(log, 9) for label, log in found.items() if "family, yes" in label}) == 2


def test_separation_names_its_levels_and_the_plot_marks_its_limits(frame):
    frame = frame.assign(zone=frame.zone.mask((frame.cancer == 1) & (frame.index < 200), "apex"))
    run = logistic(frame, "age + zone + family", keep="zone")
    [finding] = [each for each in run.typed_results.findings if each.kind == "separation"]
    assert finding.columns == ("zone",)
    assert (
        "Worth checking - There is separation: the outcome is never '0' in zone = apex."
        in said_by(run)
    )
    assert "The fit used Firth's correction." in said_by(run)
    draw_printed(gallery := Gallery(), run.typed_results.model)
    axes = gallery.pictures["ratios"].figure.axes[0]
    [arrows] = [each for each in axes.collections if not each.get_clip_on()]
    assert arrows.get_offsets()[:, 0].tolist() == [axes.get_xlim()[1]]
    assert "separation" not in said_by(logistic(frame, "age + family", set={"firth": True}))


def test_separation_by_a_number_and_in_time_to_event(frame):
    run = logistic(frame.assign(cancer=(frame.psa > 8) * 1), "psa + age", keep="psa")
    assert "follows without error from 'psa'." in said_by(run)
    cohort = followed()
    cohort.loc[cohort.query("status == 0").index[:20], "zone"] = "quiet"
    cohort.loc[cohort.query("status == 1").index[::12], "zone"] = "fatal"
    assert "never 'event' in zone = quiet." in said_by(cox(cohort, "age + zone", keep="zone"))


def test_the_summary_names_what_is_unusual_in_the_fit(frame):
    said = said_by(logistic(frame, "psa + I(psa * 2)"))
    assert "were left out: psa * 2." in said
    assert "The fit used" not in said
    assert "20 imputations" in said_by(study("survival"))
    assert "robust" in said_by(logistic(frame.assign(who=frame.index // 2), "psa", patient="who"))


def test_every_level_without_a_term_is_the_reference(frame):
    assert "central vs anterior or peripheral" in said_by(logistic(frame, "(zone == 'central')"))


def test_a_ratio_has_no_exponent():
    cell = ratio_cell(Ratio("", "", "", np.log(1234.5678), (np.log(5.11e-5), 40.0)))
    assert cell == "1,235 (<0.001 to >10,000)"


def test_two_values_are_counted_in_the_baseline_table(frame):
    run = logistic(frame, "psa + side", **VALIDATED)
    assert {"side: 1", "side: 2"} <= set(run.tables["baseline"].Predictor)
    assert set(run.tables["points"].query("Predictor == 'side'").Value) <= {"1", "2", "missing"}


def test_proportional_hazards_are_tested_on_the_fitted_terms_and_said_beside_the_ratios():
    cohort, rng = followed(900), np.random.default_rng(0)
    is_early = (cohort.status == 1) & (cohort.months < 20)
    cohort["marker"] = rng.lognormal(2 + 1.5 * is_early, 1.5).round(1)
    run = cox(cohort, "poly(age, 2) + log2(marker + 1) + zone * family", **VALIDATED)
    zone = pd.get_dummies(cohort.zone, drop_first=True).to_numpy(float).T
    family = (cohort.family == "yes").to_numpy(float)
    terms = {
        "age": [cohort.age, cohort.age**2],
        "marker": [np.log2(cohort.marker + 1)],
        "zone": zone,
        "family": [family],
        "zone:family": zone * family,
    }
    follow_up = FollowUp(cohort.months.to_numpy(), cohort.status.to_numpy())
    expected = trend_tests(list(map(np.array, terms.values())), follow_up, Clusters(np.arange(900)))
    _, *found = run.typed_results.assessment.proportional_hazards
    assert [(test.term, test.df) for test in found] == [(n, len(x)) for n, x in terms.items()]
    np.testing.assert_allclose(
        [t.chi_square for t in found], [t.chi_square for t in expected], 1e-5
    )
    changing = [test.term for test in found if test.p < 0.01]
    assert "marker" in changing
    doubt = f"not proportional in {listing(changing)} (p < 0.01), so the hazard ratios of these"
    page = html.unescape(Report(run.typed_results).page())
    assert doubt in said_by(run)
    assert page.count(doubt) == 3
    assert "no single hazard ratio" not in page
    assert "were not tested" in said_by(cox(cohort, "age"))
