"""From log hazard ratios to the risk of the event by each horizon."""

from dataclasses import dataclass
from typing import override

import numpy as np

from tumorlab.outcomes.survival.horizons import Horizon, risks_at
from tumorlab.runtime.arrays import Floats
from tumorlab.scoring.incidence import Incidence
from tumorlab.statistics.printed import Link


@dataclass(frozen=True)
class Hazards(Link, kind="time to event"):
    """`log_hazards` and `n_jumps` are causes by periods, where the linear predictors are zero.

    Each period ends at one of the `times`.
    """

    ratio, script, penalised = "Hazard ratio", "survival.js", "cox"
    # The censored.
    n_idle_classes = 1

    horizons: list[Horizon]
    unit: str | None
    times: tuple[float, ...]
    log_hazards: list[list[float]]
    n_jumps: list[list[float]]

    @property
    @override
    def subjects(self) -> list[str]:
        return ["the event", "the competing event"][: len(self.log_hazards)]

    @property
    @override
    def headings(self) -> list[str]:
        return [f"Risk by {each.in_words(self.unit)}" for each in self.horizons]

    @override
    def scores(self, linear: Floats) -> Floats:
        logs = linear[:, :, None] + self.log_hazards
        return Incidence(np.array(self.n_jumps))(logs.reshape(len(linear), -1))

    @override
    def risks(self, linear: Floats) -> Floats:
        risks = np.exp(-np.logaddexp(0, -self.scores(linear)))
        return np.column_stack([risks_at(each.time, self.times, risks) for each in self.horizons])

    @override
    def formula(self) -> list[str]:
        if len(self.log_hazards) == 1:
            lines = ["risk(t) = 1 − S0(t)^exp(LP)"]
        else:
            lines = [
                "a = −n1 × ln(1 − min(h1 × exp(LP1) / n1, 0.999999999))",
                "b = −n2 × ln(1 − min(h2 × exp(LP2) / n2, 0.999999999))",
                "gain = S × (1 − exp(−(a + b))) × a / (a + b)",
                "next S = S × exp(−(a + b))",
            ]
        return lines + [self._between(h.time) for h in self.horizons if h.time not in self.times]

    def _between(self, time: float) -> str:
        """What `risks_at` does."""
        k, times = int(np.searchsorted(self.times, time)), self.times
        risk = [f"risk({each:.10g})" for each in times]
        if not k and len(times) > 2:
            power = f"ln({risk[2]} / {risk[0]}) / ln({times[2]:.10g} / {times[0]:.10g})"
            value = f"{risk[0]} × {time / times[0]:.7g}^min(max({power}, 0.3), 4)"
        else:
            share = (time - (start := times[k - 1] if k else 0)) / (times[k] - start)
            value = f"{1 - share:.7g} × {risk[k - 1]} + " * bool(k) + f"{share:.7g} × {risk[k]}"
        return f"risk({time:.10g}) = {value}"

    @override
    def explanation(self) -> str:
        if len(self.log_hazards) == 1:
            return (
                "LP is the log hazard ratio, and S0(t) is the chance of being free of the event "
                "at time t where LP is 0."
            )
        return (
            "LP1 and LP2 are the log hazard ratios of the event and of the competing event. Each "
            "row of the baseline is a period that ends at t, in which their hazards, h1 and h2, "
            "fall in n1 and n2 even steps. Start with S = 1 and work down the rows. risk(t) is the "
            "sum of the gains up to and including row t."
        )

    @override
    def baseline(self) -> dict[str, list[float]]:
        hazards = np.exp(np.maximum(self.log_hazards, -40))
        ends = {f"t ({self.unit})" if self.unit else "t": list(self.times)}
        if len(hazards) == 1:
            # The horizons alone, where they are enough.
            wanted = {each.time for each in self.horizons}
            rows = np.isin(self.times, list(wanted)) | (not wanted <= set(self.times))
            columns = ends | {"S0(t)": np.exp(-hazards[0].cumsum()).tolist()}
            return {name: np.array(own)[rows].tolist() for name, own in columns.items()}
        (h1, h2), (n1, n2) = hazards.tolist(), self.n_jumps
        n = int(np.searchsorted(self.times, max(each.time for each in self.horizons))) + 1
        columns = ends | {"h1": h1, "n1": n1, "h2": h2, "n2": n2}
        return {name: own[: max(n, 3)] for name, own in columns.items()}
