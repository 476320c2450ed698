"""What a study says of its sites and subgroups."""

import numpy as np
import pytest
from cohorts import clinic, followed

import tumorlab
from tumorlab import InputError
from tumorlab.results import Results


def train(frame, **options):
    return tumorlab.train(frame, target="diagnosis", method="logistic", effort="quick", **options)


def said(run):
    return " ".join(str(run).split())


def at_sites(frame, n_sites=4):
    return frame.assign(centre=[f"H{k % n_sites}" for k in range(len(frame))])


@pytest.fixture(scope="module")
def run():
    frame = at_sites(clinic(600))
    # One site's scanner reads larger.
    frame.loc[frame.centre == "H0", "size"] += 8
    return train(frame.assign(wave=np.arange(600) // 450), site="centre", holdout="wave=1")


def test_the_sentence_gives_each_sites_range_and_no_pooled_figure(run):
    left_out = run.typed_results.sites.left_out
    ratios = [level.metrics["observed_over_expected"].value for level in left_out.levels]
    aurocs = [level.metrics["auroc"].value for level in left_out.levels]
    summary = left_out.summary["auroc"]
    assert min(ratios) < 0.7 and max(ratios) > 1
    assert f"observed over expected is from {min(ratios):.2f} to {max(ratios):.2f}" in said(run)
    assert f"expect {summary.prediction.low:.2f} to {summary.prediction.high:.2f}" in said(run)
    assert min(aurocs) < summary.average.value < max(aurocs) and "pooled" not in said(run)
    assert left_out.summary["observed_over_expected"].i_squared > 0.7
    assert {"sites", "sites_ratio", "sites_slope", "holdout_sites"} <= set(run.figures)
    assert {"sites_summary", "holdout_sites_summary"} <= set(run.tables)
    assert Results.from_dict(run.results).sites == run.typed_results.sites


def test_only_sites_that_were_not_fitted_on_are_summed_up(run):
    assert not run.typed_results.sites.summary
    assert run.typed_results.holdout.sites.summary["auroc"].n_sites == 4
    evaluation = tumorlab.evaluate(run, at_sites(clinic(200, seed=1), 2), site="centre")
    assert evaluation.typed_results.sites.summary["auroc"].prediction is None
    assert "Two sites are too few" in said(evaluation)


def test_a_site_without_events_is_in_the_range_of_a_time_to_event():
    frame = at_sites(followed(500))
    run = tumorlab.train(frame, target="status", time="months", method="cox", effort="quick")
    new = at_sites(followed(500, seed=1))
    new.loc[new.centre == "H1", "status"] = 0
    evaluation = tumorlab.evaluate(run, new, site="centre", subgroup="size=15,25")
    summary = evaluation.typed_results.sites.summary
    assert (summary["auroc"].n_sites, summary["oe_ratio"].n_sites) == (3, 4)
    assert "observed over expected is from 0.00 to" in said(evaluation)
    assert evaluation.typed_results.subgroups[0].interaction["calibration"].df == 4


def test_subgroups_lead_only_when_asked_for(run, tmp_path):
    run.save(tmp_path)
    opening, rest = (tmp_path / "report.html").read_text("utf-8").split("<nav>")
    assert "By 'age'" not in said(run) and "By &#39;age" not in opening and "By &#39;age" in rest
    assert "By 'age', discrimination" in said(
        tumorlab.evaluate(run, clinic(300, 1), subgroup="age")
    )


@pytest.mark.parametrize("asked", ["age=65, 50,58.5", {"Age": [50, 58.5, 65]}])
def test_cut_points_are_the_users(run, asked):
    frame = clinic(300, 1)
    [found] = tumorlab.evaluate(run, frame, subgroup=asked).typed_results.subgroups
    labels = ["under 50", "50 to under 58.5", "58.5 to under 65", "65 or more"]
    counts = np.histogram(frame.age, [0, 50, 58.5, 65, 200])[0]
    assert {s.label: s.n_rows for s in found.levels} == dict(zip(labels, counts, strict=True))


def test_an_exact_name_wins_and_dates_are_cut_as_dates(run):
    seen = np.datetime64("2020-01-01") + np.arange(200) * 7 % 200
    frame = clinic(200, 1).assign(**{"age=50": ["a", "b"] * 100, "seen": seen.astype(str)})
    evaluation = tumorlab.evaluate(run, frame, subgroup=["age=50", "seen=2020-02-01"])
    named, dated = evaluation.typed_results.subgroups
    assert [level.label for level in named.levels] == ["a", "b"]
    assert (dated.levels[0].label, dated.levels[0].n_rows) == ("under 2020-02-01", 31)


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ("age=old", "Write them as 50,65"),
        ("age=", "Write them as 50,65"),
        ("age=nan", "Write them as 50,65"),
        ("age=5000", "everyone .* in one subgroup"),
        ("age=" + ",".join(map(str, range(40, 70))), "limit is 20"),
        ("margin=1", "holds categories"),
        ("aeg=50", "no column 'aeg'"),
    ],
)
def test_bad_cut_points_are_refused(asked, words):
    with pytest.raises(InputError, match=words):
        train(clinic(), subgroup=asked)
