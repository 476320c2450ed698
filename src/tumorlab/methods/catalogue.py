"""Every method that has a name. To add one, declare it here."""

from tumorlab.errors import InputError, near_match
from tumorlab.estimators import PNN, SPDTRS, Logistic, Preparer
from tumorlab.methods.combining import blend
from tumorlab.methods.declaration import Method, single, step

PREPARE = step(Preparer)
RIDGE = step(Logistic, C=[0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0])
RECIPES = {
    "logistic": (PREPARE, RIDGE),
    "pnn": (PREPARE, step(PNN)),
    "spdtrs-pnn": (PREPARE, step(SPDTRS), step(PNN)),
}

METHODS = {
    method.name: method
    for method in (
        Method("auto", "A blend of the methods below (the default)", lambda _: RECIPES, blend),
        single("logistic", "Ridge logistic regression", lambda _: RECIPES["logistic"]),
        single("pnn", "Probabilistic neural network", lambda _: RECIPES["pnn"]),
        single("spdtrs-pnn", "Rough-set reduct, then a PNN", lambda _: RECIPES["spdtrs-pnn"]),
    )
}


def method_named(name: str) -> Method:
    if name.lower() not in METHODS:
        raise InputError(
            f"There is no method {name!r}{near_match(name, METHODS)}. "
            "`tumorlab methods` lists them."
        )
    return METHODS[name.lower()]
