"""The equation as text that can be worked by hand."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tumorlab.errors import listing
from tumorlab.exhibits.cells import Cell, percent
from tumorlab.exhibits.table import Table, Tables
from tumorlab.scoring.terms import COMPARISONS, PRECEDENCE, Expression
from tumorlab.statistics.printed import MAX_TERMS_PRINTED, PrintedModel, Variable
from tumorlab.statistics.ratios import reference_of

SIGNS = {"*": "×", ":": "×", "-": "−", "==": "=", "!=": "≠", "<=": "≤", ">=": "≥"}
# Those whose names in a formula mean something else, or nothing, on a pocket calculator.
FUNCTIONS = {"log": "ln({0})", "log1p": "ln(1 + {0})", "logit": "ln(({0}) / (1 − ({0})))"}


def can_print(model: PrintedModel) -> bool:
    return model.is_whole and len(model.terms) <= MAX_TERMS_PRINTED


def equation_lines(model: PrintedModel) -> list[str]:
    """Each linear predictor, then each bend of a spline, then the risk."""
    if not can_print(model):
        pairs = zip(model.link.symbols, model.constants, strict=True)
        sums = [
            f"{lp} = Σ coefficient × term" + f" {_signed(c, model.n_digits)}" * bool(c)
            for lp, c in pairs
        ]
        splines = dict.fromkeys(n for t in model.terms for n in t.nodes() if n.op == "rcs")
        return [*sums, *(f"{n} = {_bend(n, {})}" for n in splines), "", *model.link.formula()]
    nodes = (node for term in model.terms for node in term.nodes() if node.op == "rcs")
    bends = {node: f"s{k}" for k, node in enumerate(dict.fromkeys(nodes), 1)}
    lines, digits = [], model.n_digits
    for symbol, constant, weights in zip(
        model.link.symbols, model.constants, model.weights, strict=True
    ):
        parts = [_signed(constant, digits)] * bool(constant)
        for term, centre, weight in zip(model.terms, model.centres, weights, strict=True):
            text = _spelled(term, bends, 2 if centre else 3)
            text = f"({text} {_signed(-centre, 12)})" if centre else text
            parts.append(f"{_signed(weight, digits)} × {text}")
        first = parts[0].removeprefix("+ ").replace("− ", "−", parts[0].startswith("−"))
        lines += [f"{symbol} = {first}", *(" " * (len(symbol) + 1) + p for p in parts[1:]), ""]
    lines += [f"{name} = {_bend(node, bends)}" for node, name in bends.items()]
    return [*lines, *[""] * bool(bends), *model.link.formula()]


def _signed(value: float, digits: int) -> str:
    return f"{'−' if value < 0 else '+'} {abs(value):.{digits}g}"


def _name(name: str) -> str:
    return name if name.isidentifier() else f"“{name}”"


def _spelled(node: Expression, bends: dict[Expression, str], rank: int = 0) -> str:
    """In brackets, if an operator of this rank would bind tighter than its own."""
    match node.op:
        case "number":
            return f"{node.value:.12g}"
        case "column":
            return _name(node.name)
        case "level":
            return f"[{_name(node.name)} = {node.level}]"
        case "missing":
            return f"[{_name(node.name)} is missing]"
        case "rcs":
            return bends[node]
        case op if op not in PRECEDENCE:
            inner = ", ".join(_spelled(arg, bends) for arg in node.args)
            return FUNCTIONS.get(op, f"{op}({{0}})").format(inner)
        case "negative":
            return f"(−{_spelled(node.args[0], bends, 7)})"
    own = PRECEDENCE["*" if node.op == ":" else node.op]
    left = _spelled(node.args[0], bends, own + (node.op == "^"))
    sign = node.op if node.op == "^" else f" {SIGNS.get(node.op, node.op)} "
    text = left + sign + _spelled(node.args[1], bends, own + 1)
    return f"[{text}]" if node.op in COMPARISONS else f"({text})" if own < rank else text


def _bend(node: Expression, bends: dict[Expression, str]) -> str:
    x, knots = _spelled(node.args[0], bends, 2), node.knots
    own, last_but_one, last = (
        f"max({x} {_signed(-knots[k], 10)}, 0)^3" for k in (int(node.value) - 1, -2, -1)
    )
    share = (knots[-1] - knots[int(node.value) - 1]) / (knots[-1] - knots[-2])
    return (
        f"({own} − {share:.10g} × {last_but_one} + {share - 1:.10g} × {last})"
        f" / {knots[-1] - knots[0]:.10g}^2"
    )


def describe_notation(model: PrintedModel) -> str:
    nodes = [node for term in model.terms for node in term.nodes()]
    said = [model.link.explanation()]
    if any(node.op in ("level", "missing", *COMPARISONS) for node in nodes):
        said.append("A square bracket is 1 where it is true, and otherwise 0.")
    for spline in dict.fromkeys(replace(node, value=1) for node in nodes if node.op == "rcs"):
        knots = listing((f"{knot:.10g}" for knot in spline.knots), 10, quote=False)
        said.append(f"The restricted cubic spline of {spline.args[0]} has knots at {knots}.")
    return " ".join(said)


def describe_example(model: PrintedModel) -> str:
    linear = model.typical_patient()
    if not (model.is_whole and np.isfinite(linear).all()):
        return ""
    sums = [f"{name} = {x:z.4f}" for name, x in zip(model.link.symbols, linear[0], strict=True)]
    risks = [
        f"{heading[0].lower()}{heading[1:]} is {risk:.4g}, or {percent(risk)}"
        for heading, risk in zip(model.link.headings, model.link.risks(linear)[0], strict=True)
    ]
    return (
        "A worked example: for a made-up patient with the values under “Example”, "
        f"{listing(sums, quote=False)}, and so the {'; the '.join(risks)}."
    )


def baseline_table(model: PrintedModel, caption: str) -> Table:
    baseline = model.link.baseline()
    rows = [list(map(_exact, row)) for row in zip(*baseline.values(), strict=True)]
    return Table(caption, list(baseline), rows)


def equation_tables(model: PrintedModel) -> Tables:
    yield "equation_baseline", baseline_table(model, "The baseline.")
    if model.is_whole:
        header = ["Predictor", "Enter", "Range", "If missing", "Example"]
        lines = [list(_entry(model, variable)) for variable in model.variables]
        caption = "What to enter in the equation."
        yield "equation_inputs", Table(caption, header, lines, MAX_TERMS_PRINTED)


def _exact(value: float) -> Cell:
    """A survival near 1 says all that it has to say after its nines."""
    nines = int(-np.log10(1 - value)) if 0.9 < value < 1 else 0
    return Cell(f"{value:.{7 + nines}g}", value)


def _entry(model: PrintedModel, variable: Variable) -> Iterator[str]:
    yield variable.name
    nodes = (node for term in model.terms for node in term.nodes())
    leaves = {n.value: n for n in nodes if n.name == variable.name and n.op != "missing"}.values()
    if variable.levels:
        yield f"Category; the reference is {variable.spelled(reference_of(model, variable))}"
        yield listing(variable.levels, 12, quote=False)
        fills = [f"[{n.level}] = {n.fill:.6g}" for n in leaves if n.fill is not None]
    else:
        is_date = variable.kind == "date"
        unit = f", in {variable.unit}" * bool(variable.unit)
        yield "Days since 1970-01-01" if is_date else f"Number{unit}"
        yield " to ".join(map(variable.spelled, variable.limits))
        fills = [f"{n.fill:.10g}" for n in leaves if n.fill is not None]
    yield f"Use {', '.join(fills)}" if fills else "No risk can be given" if leaves else "–"
    example = variable.spelled(variable.typical)
    yield f"{variable.typical:.10g} ({example})" if variable.kind == "date" else example
