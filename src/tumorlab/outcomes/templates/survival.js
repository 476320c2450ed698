"use strict";

// As `Hazards`, `Incidence` and `RiskGroups` do it.
function outcome(linear, { log_hazards, n_jumps, times, horizons }, rule) {
  const clip = (x, low, high) => Math.min(Math.max(x, low), high);
  const rounded = (risk) => Number(risk.toFixed(12));
  let eventFree = 1, risk = 0;
  const risks = times.map((_, period) => {
    const [own, other = 0] = linear.map((x, cause) => {
      const hazard = Math.exp(clip(x + log_hazards[cause][period], -30, 6));
      const n = n_jumps[cause][period];
      return linear.length === 1 ? hazard : -n * Math.log1p(-Math.min(hazard / n, 1 - 1e-9));
    });
    risk += (eventFree * -Math.expm1(-own - other) * own) / (own + other);
    eventFree *= Math.exp(-own - other);
    return rounded(risk);
  });

  function riskAt(time) {
    const k = times.findIndex((each) => each >= time);
    if (time < times[0] && times.length > 2) {
      const [first, third] = [0, 2].map((j) => Math.max(risks[j], 1e-300));
      const power = clip(Math.log(third / first) / Math.log(times[2] / times[0]), 0.3, 4);
      return rounded(risks[0] * (time / times[0]) ** power);
    }
    const [start, before] = k ? [times[k - 1], risks[k - 1]] : [0, 0];
    return rounded(risks[k] - ((times[k] - time) / (times[k] - start)) * (risks[k] - before));
  }

  const deciding = riskAt(rule.horizon ?? times[rule.group_time]);
  const predicted = rule.group_cuts.filter((cut) => deciding >= cut).length;
  const verdicts = (isUnsafe) => [
    ["Risk group", isUnsafe ? "refer" : ["low", "intermediate", "high"][predicted]],
  ];
  return { risks: horizons.map(({ time }) => riskAt(time)), predicted, verdicts };
}

