"""A kind of outcome that tumorlab has never heard of runs from a table to a report.

It is a toy of time to event: the score is a linear model of the log time, judged by concordance.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import tumorlab
from tumorlab.estimators.base import BaseStep
from tumorlab.exhibits.table import Table
from tumorlab.methods.catalogue import METHODS
from tumorlab.methods.classifiers import PREPARE
from tumorlab.methods.declaration import Method, step
from tumorlab.outcomes.base import Assessor, Outcome, Reporter, Targets
from tumorlab.resampling.combining import Combination
from tumorlab.results import Assessment, MethodResults, OutcomeFacts, Results
from tumorlab.scoring.decision import Rule
from tumorlab.scoring.linear import Affine
from tumorlab.statistics.intervals import Estimate

TIME = "toy clock"


@dataclass(frozen=True)
class Survival(Outcome, kind="toy"):
    columns = property(lambda self: (self.target, TIME))
    n_scores, risk_columns = 1, ("hazard",)

    @classmethod
    def read(cls, table, options):
        if TIME not in table.cells:
            return None
        died, months = (np.asarray(table.cells[name]) for name in (options.target, TIME))
        return Targets(cls(options.target, ("alive", "dead")), died.astype(int), (), months)

    def read_again(self, table, options):
        return self.read(table, options)

    def facts(self, truth):
        return Deaths(int(truth.y.sum()))

    def losses(self, scores, truth):
        return truth.y * (scores[:, 0] + np.log(truth.y_extra)) ** 2

    def calibrate(self, scores, truth):
        return Combination(np.ones(1), scores[0], lambda members: members[0])

    def fit_rule(self, scores, truth, training, goals):
        return None, RiskGroups(float(np.median(np.exp(scores))))

    def output_columns(self, probabilities, predicted, decided, *, typed):
        return {"hazard": probabilities[:, 0], "risk_group": predicted}

    def truth_columns(self, truth, *, typed):
        return {"died": truth.y, "months": truth.y_extra}

    def assessor(self):
        return Concordance

    @classmethod
    def reporter(cls):
        return SurvivalReporter


@dataclass(frozen=True)
class RiskGroups(Rule, kind="toy"):
    n_scores = 1

    def probabilities(self, scores):
        return np.exp(scores)

    def predict(self, probabilities):
        return (probabilities[:, 0] >= self.cutoff).astype(int)

    decide = predict

    def log_odds(self, scores, predicted):
        return scores[:, 0]


@dataclass(frozen=True)
class Deaths(OutcomeFacts, kind="toy"):
    n_deaths: int

    def describe(self, results):
        return f"{self.n_deaths} died."


@dataclass(frozen=True)
class FollowUp(Assessment, kind="toy"):
    median_months: float


def concordance(hazard, died, months):
    is_earlier = (months[:, None] < months) & (died[:, None] == 1)
    return float((hazard[:, None] > hazard)[is_earlier].mean())


class Concordance(Assessor):
    def auroc(self):
        return self.metrics_of(slice(None))["auroc"]

    def metrics_of(self, rows):
        p = self.predictions.only(rows)
        return {
            "auroc": Estimate.normal(concordance(p.probabilities[0, :, 0], p.y, p.y_extra), 1e-3)
        }

    def method_results(self, saved=None):
        return MethodResults({"auroc": self.auroc()})

    def assess_development(self, predictors):
        return self.assess_frozen()

    def assess_frozen(self):
        return FollowUp(float(np.median(self.predictions.y_extra)))

    def errors(self):
        return np.zeros((3, 0), int)

    compare = against = examples = None


class SurvivalReporter(Reporter):
    core, loss = ("auroc",), "auroc"

    def headline(self):
        return {"auroc": ""}

    def verdict(self):
        return f"Median follow-up was {self.results.assessment.median_months:.0f} months."

    def remarks(self):
        return []

    def sections(self):
        return {}

    def tables(self, part):
        yield "follow_up", Table("Follow-up.", ["Months"], [[str(part.assessment.median_months)]])

    def draw(self, gallery):
        with gallery.plot("survival", "Survival.") as axes:
            axes.plot([1, 0])

    def methods(self, cite):
        yield f"Discrimination was the concordance {cite('A toy reference.')}."


class LogTime(BaseStep):
    def fit_step(self, dataset):
        design = np.column_stack([dataset.X, np.ones(len(dataset))])
        weights = np.linalg.lstsq(design, -np.log(dataset.y_extra)[:, None])[0]
        return Affine(weights[:-1], weights[-1])


@pytest.fixture(autouse=True)
def toy_method(monkeypatch):
    members = {"toy": (PREPARE, step(LogTime))}
    monkeypatch.setitem(
        METHODS, "toy", Method("toy", "A toy", lambda _: members, outcomes=("toy",))
    )


def followed(n, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"size": rng.normal(size=n), "noise": rng.normal(size=n)})
    death, last_seen = rng.exponential(40 * np.exp(-frame["size"])), rng.uniform(20, 120, n)
    return frame.assign(
        centre=rng.choice(["a", "b", "c"], n),
        sex=rng.choice(["f", "m"], n),
        wave=rng.choice([1, 1, 2], n),
        died=(death < last_seen).astype(int),
        **{TIME: np.minimum(death, last_seen)},
    )


def test_it_is_trained_reported_saved_and_evaluated(tmp_path):
    frame, new = followed(450, 0), followed(200, 1)
    study = {"site": "centre", "holdout": "wave=2", "effort": "quick", "out": tmp_path / "run"}
    run = tumorlab.train(frame, target="died", method="toy", **study)
    assert run.results["features"] == ["size", "noise", "sex"]
    scores = run.predictions
    assert scores.months.equals(frame[TIME][frame.wave == 1])
    expected = concordance(*scores[["hazard", "died", "months"]].to_numpy().T)
    assert run.metrics["auroc"].value == expected > 0.68
    assert next(iter(run.results["importance"])) == "size"
    assert {"follow_up", "holdout_follow_up", "sites_left_out", "subgroups"} <= set(run.tables)
    page = (tmp_path / "run/report.html").read_text("utf-8")
    assert "Median follow-up was" in page and "A toy reference." in page
    assert "ensitivity" not in page + str(run)
    assert Results.from_dict(run.results).assessment == run.typed_results.assessment

    scores = tumorlab.predict(tmp_path / "run", new, explain=True)
    assert scores.reason_1.mode()[0] == "size"
    evaluation = tumorlab.evaluate(tmp_path / "run", new, out=tmp_path / "new")
    expected = concordance(scores.hazard.to_numpy(), new.died.to_numpy(), new[TIME].to_numpy())
    assert evaluation.metrics["auroc"].value == expected


def test_a_method_for_another_kind_is_refused():
    with pytest.raises(tumorlab.InputError, match="logistic cannot predict toy"):
        tumorlab.train(followed(100, 0), target="died", method="logistic")
