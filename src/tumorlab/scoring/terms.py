"""The terms of an equation, as trees of arithmetic. They are data: no text in one is ever run."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, override

import numpy as np

from tumorlab.runtime.arrays import Floats, Mask
from tumorlab.scoring.base import FittedStep, require


def _compared(test: np.ufunc) -> Callable[[Floats, Floats], Floats]:
    return lambda a, b: np.where(np.isnan(a + b), np.nan, test(a, b))


FUNCTIONS: dict[str, Any] = {
    **{f.__name__: f for f in (np.log, np.log2, np.log10, np.log1p, np.exp, np.sqrt)},
    "abs": np.abs,
    "logit": lambda p: np.log(p) - np.log1p(-p),
    "negative": np.negative,
}
BOUNDS: dict[str, Any] = {"min": np.minimum, "max": np.maximum}
COMPARISONS: dict[str, Any] = {
    "<": _compared(np.less),
    "<=": _compared(np.less_equal),
    ">": _compared(np.greater),
    ">=": _compared(np.greater_equal),
    "==": _compared(np.equal),
    "!=": _compared(np.not_equal),
}
ARITHMETIC: dict[str, Any] = {
    **{"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide},
    **{":": np.multiply, "^": np.power},
}
PAIRED = BOUNDS | COMPARISONS | ARITHMETIC
LEAVES = ("number", "column", "level", "missing")
# Higher binds tighter.
PRECEDENCE = dict.fromkeys(COMPARISONS, 1) | {"+": 2, "-": 2, "*": 3, "/": 3, ":": 4, "^": 6}
PRECEDENCE["negative"] = 5


@dataclass(frozen=True)
class Expression:
    """An operator `op` on its `args`, or a leaf.

    The leaves are a "number" `value`, the "column" `name`, whether it is "missing", and whether it
    has a "level", whose code is `value`. Where the column is missing, those two take their `fill`.
    "rcs" is the bend number `value`, from 1, of a restricted cubic spline with these `knots`.
    """

    op: str
    args: tuple[Expression, ...] = ()
    name: str = ""
    level: str = ""
    value: float = 0.0
    fill: float | None = None
    knots: tuple[float, ...] = ()

    def __call__(self, columns: Mapping[str, Floats]) -> Any:
        """Not finite where it is undefined, as the logarithm of zero is."""
        if self.op == "number":
            return np.float64(self.value)
        if self.op in LEAVES:
            cells = columns[self.name]
            if self.op == "missing":
                return 1.0 * np.isnan(cells)
            own = cells == self.value if self.op == "level" else cells
            return np.where(np.isnan(cells), np.nan if self.fill is None else self.fill, own)
        args = [arg(columns) for arg in self.args]
        with np.errstate(all="ignore"):
            if self.op == "rcs":
                return spline_bend(args[0], self.knots, int(self.value))
            return (FUNCTIONS.get(self.op) or PAIRED[self.op])(*args)

    def renamed(self, names: Mapping[str, str]) -> Expression:
        args = tuple(arg.renamed(names) for arg in self.args)
        return replace(self, args=args, name=names.get(self.name, self.name))

    def nodes(self) -> Iterator[Expression]:
        yield self
        for arg in self.args:
            yield from arg.nodes()

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(node.name for node in self.nodes() if node.op in LEAVES[1:]))

    @property
    def is_valid(self) -> bool:
        if self.op == "rcs":
            is_sorted = bool((np.diff(self.knots) > 0).all())
            return len(self.args) == 1 and is_sorted and self.value in range(1, len(self.knots) - 1)
        return self.op in (LEAVES, FUNCTIONS, PAIRED, ())[min(len(self.args), 3)]

    @override
    def __str__(self) -> str:
        """As R's rms names it: `log2(psa)`, `stage=II`, `age'` or `age:stage=II`."""
        if self.op in LEAVES:
            spelled = f"{self.value:.12g}", self.name, f"{self.name}={self.level}"
            return (*spelled, f"missing({self.name})")[LEAVES.index(self.op)]
        if self.op == "rcs":
            return self.args[0].within(7) + "'" * int(self.value)
        if self.op not in PRECEDENCE:
            return f"{self.op}({', '.join(map(str, self.args))})"
        rank = PRECEDENCE[self.op]
        if self.op == "negative":
            return f"-{self.args[0].within(rank)}"
        sign = self.op if self.op in ":^" else f" {self.op} "
        return sign.join(
            [self.args[0].within(rank + (rank in (1, 6))), self.args[1].within(rank + 1)]
        )

    def within(self, rank: int) -> str:
        """In brackets, if an operator of this rank would bind tighter than its own."""
        return f"({self})" if PRECEDENCE.get(self.op, rank) < rank else str(self)


def spline_bend(x: Floats, knots: tuple[float, ...], number: int) -> Floats:
    """Harrell's basis, which is in the units of x."""
    own, last_but_one, last = (np.maximum(x - knots[k], 0) ** 3 for k in (number - 1, -2, -1))
    share = (knots[-1] - knots[number - 1]) / (knots[-1] - knots[-2])
    return (own - last_but_one * share + last * (share - 1)) / (knots[-1] - knots[0]) ** 2


@dataclass(frozen=True, eq=False)
class Terms(FittedStep, kind="terms"):
    """An output for each of the `terms`, from inputs that have these `names`.

    Where a term is undefined it takes its `typical` value, and the model flags and refers the row.
    """

    names: tuple[str, ...]
    terms: tuple[Expression, ...]
    typical: Floats

    @override
    def __call__(self, X: Floats) -> Floats:
        values = self.exact(X)
        return np.where(np.isfinite(values), values, self.typical)

    def exact(self, X: Floats) -> Floats:
        columns = dict(zip(self.names, np.ascontiguousarray(X.T), strict=True))
        values = np.empty((len(self.terms), len(X)))
        for row, term in zip(values, self.terms, strict=True):
            row[:] = term(columns)
        return values.T

    @override
    def check(self, n_inputs: int) -> int:
        require(len(set(self.names)) == len(self.names) == n_inputs, "names of inputs")
        require(self.typical.shape == (len(self.terms),), "terms")
        require(all(node.is_valid for term in self.terms for node in term.nodes()), "terms")
        require({name for term in self.terms for name in term.columns} <= {*self.names}, "terms")
        return len(self.terms)

    @override
    def inputs_behind(self, outputs: Mask, n_inputs: int) -> Mask:
        used = {name for j in np.flatnonzero(outputs) for name in self.terms[j].columns}
        return np.array([name in used for name in self.names])
