// The model is data, and nothing in it is run. `outcome` comes from the script of its kind.
const model = JSON.parse(document.getElementById("model").textContent);
const places = new Map(model.predictors.map((kind, j) => [kind.name, j]));
const DAY = 86400000;
const ABSURD = 1e20;

const compared = (test) => (a, b) => (Number.isNaN(a + b) ? NaN : Number(test(a, b)));
const OPERATORS = {
  log: Math.log, log2: Math.log2, log10: Math.log10, log1p: Math.log1p,
  exp: Math.exp, sqrt: Math.sqrt, abs: Math.abs, min: Math.min, max: Math.max,
  logit: (p) => Math.log(p) - Math.log1p(-p),
  negative: (a) => -a,
  "+": (a, b) => a + b, "-": (a, b) => a - b, "/": (a, b) => a / b,
  "*": (a, b) => a * b, ":": (a, b) => a * b, "^": Math.pow,
  "<": compared((a, b) => a < b), "<=": compared((a, b) => a <= b),
  ">": compared((a, b) => a > b), ">=": compared((a, b) => a >= b),
  "==": compared((a, b) => a === b), "!=": compared((a, b) => a !== b),
};

function evaluate({ op, args, name, value = 0, fill = NaN, knots }, row) {
  if (op === "number") return value;
  if (!args) {
    const cell = row[places.get(name)];
    if (op === "missing") return Number(Number.isNaN(cell));
    if (Number.isNaN(cell)) return fill;
    return op === "level" ? Number(cell === value) : cell;
  }
  const values = args.map((arg) => evaluate(arg, row));
  if (op !== "rcs") return OPERATORS[op](...values);
  const [first, own, lastButOne, last] = [0, value - 1, -2, -1].map((k) => knots.at(k));
  const cube = (knot) => Math.max(values[0] - knot, 0) ** 3;
  const share = (last - own) / (last - lastButOne);
  return (cube(own) - cube(lastButOne) * share + cube(last) * (share - 1)) / (last - first) ** 2;
}

function score(row) {
  const exact = model.terms.map((term) => evaluate(term, row));
  const terms = exact.map((x, j) => (Number.isFinite(x) ? x : (model.stand_ins?.[j] ?? NaN)));
  const linear = model.weights.map((weights, k) =>
    weights.reduce((sum, weight, j) => sum + weight * terms[j], model.constants[k]));
  const undefinedTerms = model.term_names.filter((_, j) => !Number.isFinite(exact[j]));
  return { ...outcome(linear, model.link, model.rule), linear, undefinedTerms };
}

// A number, NaN for a missing value, or the words that say why it cannot be read.
function read(kind, field) {
  if (field.validity.badInput) return "finish the date, or clear it";
  if (field.value === "") return NaN;
  if (field.options) return Number(field.value);
  if (kind.kind === "date") return field.valueAsNumber / DAY;
  const text = field.value.normalize("NFKC").trim().toLowerCase().replace("−", "-");
  const codes = kind.missing ?? [];
  if (model.blanks.includes(text) || codes.includes(text)) return NaN;
  if (!/^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/.test(text)) {
    return "enter a plain number, with no unit and no thousands mark";
  }
  const mark = kind.decimal ?? ".";
  if (/^[-+]?[1-9]\d{0,2}[.,]\d{3}$/.test(text) && !text.includes(mark)) {
    return `${text} can be read in two ways. Write ${text.replace(/[.,]/, "")} or ${text.replace(/[.,]/, mark)}`;
  }
  const number = Number(text.replace(",", "."));
  if (Math.abs(number) >= ABSURD) return "that number is too large";
  return codes.some((code) => code && Number(code.replace(",", ".")) === number) ? NaN : number;
}

// The flags of `predict`, and whether the values alone are a reason to refer.
function inspect(row) {
  const flags = [], unread = [];
  let nFar = 0, hasCode = false;
  model.predictors.forEach((kind, j) => {
    const x = row[j], flag = (text) => flags.push(`${kind.name}: ${text}`);
    if (Number.isNaN(x)) return flag("missing");
    if (kind.levels?.[x] === model.pooled) {
      unread.push(j);
      return flag("rare or unseen category");
    }
    const [minimum, maximum, highestCode] = model.limits?.[j] ?? [];
    const isLow = x < (minimum ?? -Infinity);
    const looksCoded = (model.codes.includes(Math.abs(x)) && Math.abs(x) > 100) || x === -99;
    const isCode = looksCoded && (isLow || x > (highestCode ?? Infinity));
    const isFar = isCode || isLow || x > (maximum ?? Infinity);
    const side = x < kind.low ? "below" : x > kind.high ? "above" : "";
    // A published equation has no limits but its own ranges.
    nFar += model.limits ? isFar : Boolean(side);
    hasCode ||= isCode;
    if (side) flag(`${isFar ? "far " : ""}${side} ${model.range_name}`);
  });
  const { predicted } = score(row);
  const hinges = (j) => model.predictors[j].levels.slice(0, model.max_levels_tried)
    .some((_, code) => score(row.with(j, code)).predicted !== predicted);
  const isUnsafe = hasCode || nFar > model.n_tolerated || unread.length > 1 || unread.some(hinges);
  return { flags, isUnsafe };
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function percent(risk) {
  if (risk < 0.001) return "under 0.1%";
  return risk > 0.999 ? "over 99.9%" : `${(100 * risk).toFixed(1)}%`;
}

const list = (items) => element("ul", {}, ...items.map((text) => element("li", {}, text)));

function answer(row) {
  const faults = row.flatMap((x, j) =>
    (typeof x === "string" ? [`${model.predictors[j].name}: ${x}.`] : []));
  if (faults.length) return ["No risk is shown until this is corrected:", list(faults)];
  if (row.every(Number.isNaN)) return ["Enter the patient's values."];
  const { risks, linear, undefinedTerms, verdicts } = score(row);
  const { flags, isUnsafe } = inspect(row);
  flags.push(...undefinedTerms.map((term) => `${term}: undefined`));
  if (linear.some(Number.isNaN)) return ["The equation has no answer for these values:", list(flags)];
  const line = (term, shown) => element("div", {}, element("dt", {}, term), element("dd", {}, shown));
  const lines = [
    ...risks.map((risk, k) => line(model.headings[k], element("data", { value: risk }, percent(risk)))),
    ...verdicts(isUnsafe || undefinedTerms.length > 0).map(([term, shown]) => line(term, shown)),
  ];
  return [element("dl", {}, ...lines), list(flags)];
}

function fieldFor(kind, j) {
  const id = `field-${j}`, isDate = kind.kind === "date";
  const spelled = (x) => (isDate ? new Date(x * DAY).toISOString().slice(0, 10) : x);
  const options = kind.levels?.map((level, code) =>
    new Option(level === model.pooled ? "Another value" : level, code))
    ?? model.pairs[j].map((value) => new Option(value, value));
  const field = options.length
    ? element("select", { id }, new Option("Not known", ""), ...options)
    // A phone's decimal keypad may have no minus sign.
    : element("input", { id, type: isDate ? "date" : "text", inputMode: kind.low >= 0 ? "decimal" : "text" });
  const range = kind.low === undefined || options.length ? "" : `Range: ${spelled(kind.low)} to ${spelled(kind.high)}`;
  const label = element("label", { htmlFor: id }, kind.unit ? `${kind.name} (${kind.unit})` : kind.name);
  field.setAttribute("aria-describedby", `range-${j}`);
  document.getElementById("fields")
    .append(element("div", {}, label, field, element("small", { id: `range-${j}` }, range)));
  return field;
}

const fields = model.predictors.map(fieldFor);

function show() {
  const row = fields.map((field, j) => read(model.predictors[j], field));
  fields.forEach((field, j) => field.setAttribute("aria-invalid", typeof row[j] === "string"));
  document.getElementById("result").replaceChildren(...answer(row));
}

// A date that is half typed sends no input event.
for (const event of ["input", "keyup"]) document.forms[0].addEventListener(event, show);
document.forms[0].addEventListener("reset", () => setTimeout(show));
document.forms[0].addEventListener("submit", (event) => event.preventDefault());
show();
