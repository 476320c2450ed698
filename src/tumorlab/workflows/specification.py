"""The columns that a formula or a base model names, found in the table."""

import re
from dataclasses import replace

from tumorlab.auditing.cohort import Cohort
from tumorlab.errors import InputError, Message, Option, listing
from tumorlab.formulas.formula import Formula
from tumorlab.formulas.syntax import fault
from tumorlab.io.table import Table
from tumorlab.io.text import name_key
from tumorlab.options import TrainOptions

LEFT_SIDE = re.compile(r"((?:[^`\"'~]|`[^`]*`)*)~(.*)", re.DOTALL)
SURV = re.compile(r"Surv\(([^,]+),([^,=<>]+)(?:==([^,=<>|&]+))?\)")


def with_left_side(options: TrainOptions) -> TrainOptions:
    """A formula may start as R's do, with `status ~` or `Surv(time, status) ~`."""
    if options.formula is not None and not isinstance(options.formula, str):
        raise fault(f"it must be text, not this {type(options.formula).__name__}.")
    if not (sides := LEFT_SIDE.fullmatch(options.formula or "")):
        return options
    surv = SURV.fullmatch(left := sides[1].strip())
    if left.startswith("Surv(") and not surv:
        raise fault("its outcome must be as in Surv(time, status) or Surv(time, status == 2).")
    parts = surv.groups("") if surv else ("", left, "")
    time, target, event = (name.strip(" `\"'") for name in parts)
    if event and options.positive is None:
        options = replace(options, positive=event)
    for name, given in (("target", [options.target or target]), ("time", options.time or [time])):
        own = time if name == "time" else target
        if own and list(map(name_key, given)) != [name_key(own)]:
            raise fault(t"it has {own!r} before its ~, and {Option(name)} is {listing(given)}.")
    times = options.time or [time] * bool(time)
    return replace(options, formula=sides[2], target=options.target or target or None, time=times)


def specified(table: Table, options: TrainOptions) -> TrainOptions:
    """With the formula read, and its columns and the base's among the predictors."""
    chosen_base = table.select(options.base, "base")
    base = [name for name in table.cells if name in chosen_base]
    if options.formula is None:
        predictors = (*options.predictors, *base) if options.predictors else ()
        return replace(options, base=base, predictors=predictors)
    if options.predictors:
        raise InputError(
            t"{Option('formula')} names the predictors, so drop {Option('predictors')}."
        )
    text, columns = options.formula, list(table.cells)
    formula = Formula.read(text, columns, lambda name: table.require(name, "formula")).adding(base)
    categorical = (*options.categorical, *formula.categorical)
    chosen = {"predictors": formula.columns, "categorical": categorical}
    return replace(options, formula=formula, base=base, **chosen)  # type: ignore[arg-type]


def check_specified(cohort: Cohort, options: TrainOptions) -> None:
    """A model without a column that was asked for would answer another question."""
    present = {kind.name for kind in cohort.predictors}
    asked = {"base": options.base, "formula": options.formula.named if options.formula else ()}
    for option, names in asked.items():
        for name in (name for name in names if name not in present):
            reasons = [
                f.message for f in cohort.findings if f.action == "dropped" and name in f.columns
            ]
            other = (
                t"It is the outcome."
                if name in cohort.outcome.columns
                else t"See {Option('drop')}."
            )
            start = t"{Option(option)} names {name!r}, which is no predictor. "
            raise InputError(Message(start, reasons[0] if reasons else other), columns=[name])
    if options.base and present <= set(options.base):
        raise InputError(
            t"{Option('base')} names every predictor, so nothing is added to it. Name the marker "
            t"with {Option('predictors')}."
        )
