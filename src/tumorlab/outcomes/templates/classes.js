"use strict";

// As `LogOdds` and `DecisionRule` do it.
function outcome(linear, { labels }, { cutoff, floors }) {
  const scores = [0, ...linear], top = Math.max(...scores);
  const odds = scores.map((x) => Math.exp(x - top)), total = odds.reduce((a, b) => a + b);
  const risks = odds.map((x) => Number((x / total).toFixed(12)));
  const predicted = cutoff === null ? risks.indexOf(Math.max(...risks)) : Number(risks[1] >= cutoff);
  const isClear = floors.every((floor, k) => risks[k] >= floor === (k === predicted));
  const at = cutoff === null ? "" : `, at a cut-off of ${Number((100 * cutoff).toPrecision(3))}%`;
  const verdicts = (isUnsafe) => [
    [`Prediction${at}`, labels[predicted]],
    ["Decision", isClear && !isUnsafe ? labels[predicted] : "refer"],
  ];
  return { risks: risks.slice(labels.length === 2 ? 1 : 0), predicted, verdicts };
}

