"""Every method that has a name. To add one, declare it in a module's METHODS."""

from collections.abc import Mapping

from tumorlab.errors import InputError, Option, listing, near_match
from tumorlab.methods import auto, classifiers, images, papers, regression, survival
from tumorlab.methods.declaration import Method
from tumorlab.methods.foreign import foreign_method
from tumorlab.options import TrainOptions

METHODS = {
    method.name: method
    for module in (auto, regression, classifiers, papers, images, survival)
    for method in module.METHODS
}


def method_named(name: str) -> Method:
    if name.lower() not in METHODS:
        raise InputError(
            t"There is no method {name!r}{near_match(name, METHODS)} for "
            t"{Option('method', choices=tuple(METHODS))}. Those are {listing(METHODS, 10)}.",
            "unknown_value",
            values=[name],
        )
    return METHODS[name.lower()]


def methods_of(options: TrainOptions) -> list[Method]:
    """An estimator is named by its key in a mapping, or else by its class."""
    asked = options.method or ["regression" if options.formula else "auto"]
    names = list(asked) if isinstance(asked, Mapping) else [type(each).__name__ for each in asked]
    methods = {}
    for n, given in enumerate(asked.values() if isinstance(asked, Mapping) else asked):
        name = names[n] + f" ({names[: n + 1].count(names[n])})" * (names[n] in names[:n])
        method = method_named(given) if isinstance(given, str) else foreign_method(given, name)
        methods[method.name] = method
    return list(methods.values())
