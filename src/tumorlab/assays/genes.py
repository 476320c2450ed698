"""Which columns of a table are an assay's, and which are clinical ones beside them."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import xlogy

from tumorlab.io import names as naming
from tumorlab.io import vocabulary as v
from tumorlab.runtime.arrays import Floats, Ints, Mask

# None of these is a gene's symbol.
CLINICAL = frozenset(
    [
        "age",
        "sex",
        "gender",
        "bmi",
        "height",
        "weight",
        "stage",
        "grade",
        "ecog",
        "kps",
        "karnofsky",
        "gleason",
        "psa",
        "cea",
        "ldh",
        "nodes",
        "size",
        "smoker",
        "smoking",
        "purity",
        "tmb",
        "rin",
        "batch",
        "site",
        "year",
        "years",
        "months",
        "days",
        "time",
        "os",
        "pfs",
        "dfs",
        "rfs",
        "dss",
        "status",
        "event",
        "response",
        "outcome",
        "id",
    ]
)
# What a clinical column's name has, and a symbol or an accession seldom does.
TRAITS = tuple(map(re.compile, (r"(?!orf|rf)[a-z]{2}", r"[ _]", r"[^\x00-\x7f]", r"^\D+$")))
RARE = 0.05
# A log likelihood ratio that settles whether a column follows the depth.
CONVINCING = 4
N_NEAR = 200


def named_unlike_genes(names: Sequence[str]) -> Mask:
    """The names whose form few of the others have."""
    forms = [re.sub(r"\d[\d.]*", "0", name) for name in names]
    [(form, n)] = Counter(forms).most_common(1)
    if n > 0.8 * len(names):
        return np.array(forms) != form
    traits = np.array([[bool(trait.search(name)) for name in names] for trait in TRAITS])
    return traits[traits.mean(axis=1) < RARE].any(axis=0)


def is_clinical(name: str) -> bool:
    if naming.is_symbol(name):
        return False
    is_worded = bool(re.search(r"[a-z _]", name))
    has_role = naming.names_identifier(name) or naming.mentions(name, v.INSTITUTION)
    return bool(CLINICAL.intersection(naming.words_of(name))) or (is_worded and has_role)


def sort_columns(
    names: Sequence[str], columns: Sequence[Floats], is_foreign: Callable[[Floats], bool]
) -> tuple[Mask, Mask]:
    """Mark the genes, and the other columns that follow the depth, such as a total of reads.

    A doubtful name, or a place at either end, only raises the question. A gene rises with the
    sample's total, and an age does not. `is_foreign` tells values that the assay cannot give.
    """
    is_odd = named_unlike_genes(names)
    is_serial = len({re.sub(r"\d[\d.]*", "0", n) for n in np.array(names)[~is_odd]}) == 1
    # Among symbols, AGE is no odd name. Among "gene 1" and "gene 2", no word means anything.
    is_named = np.array(
        [(odd or not is_serial) and is_clinical(n) for n, odd in zip(names, is_odd, strict=True)]
    )
    is_alien = np.array(list(map(is_foreign, columns)))
    is_gene = ~(is_odd | is_named | is_alien)
    is_tally = np.zeros(len(names), bool)
    if not is_gene.any():
        return is_gene, is_tally
    depths = np.zeros(len(columns[0]))
    for j in np.flatnonzero(is_gene).tolist():
        depths += np.fmax(columns[j], 0)
    for places in () if is_serial else (np.flatnonzero(is_gene), np.flatnonzero(is_gene)[::-1]):
        for j in places.tolist():
            if _follows(columns[j], depths) > -CONVINCING:
                break
            is_gene[j] = False
    inside = np.flatnonzero(is_gene)
    for j in np.flatnonzero((is_odd | is_named) & ~is_alien).tolist() if len(inside) else ():
        evidence, is_scale = _follows(columns[j], depths), not np.fmax.reduce(columns[j]) > 10
        is_total = np.nansum(columns[j]) > depths.sum() / 2
        is_apart = is_named[j] and not _is_amid_its_like(j, names, columns, inside)
        if inside[0] < j < inside[-1] and not (is_apart or is_total):
            is_gene[j] = evidence > -CONVINCING
        else:
            needed = max(len(depths) * is_named[j], CONVINCING)
            is_tally[j] = evidence > needed and not is_scale
    return is_gene, is_tally


def _is_amid_its_like(j: int, names: Sequence[str], columns: Sequence[Floats], genes: Ints) -> bool:
    """A symbol such as TIME, with a gene's values, that no sorting of the names put there."""
    near = genes[np.argsort(np.abs(genes - j), kind="stable")[:N_NEAR]].tolist()
    around = [names[k].casefold() for k in sorted([j, *near[:4]])]
    if not (names[j].isalpha() and names[j].isupper()) or around == sorted(around):
        return False
    own, *others = (_shape(columns[k]) for k in (j, *near))
    return bool((np.min(others, axis=0) <= own).all() and (own <= np.max(others, axis=0)).all())


def _shape(values: Floats) -> Floats:
    known = values[~np.isnan(values)] if not np.isnan(values).all() else np.zeros(1)
    return np.array([known.mean(), known.std(), (known % 1 == 0).all()])


def _follows(values: Floats, depths: Floats) -> float:
    """The quasi-Poisson log likelihood ratio of a mean in proportion to depth, to a fixed one."""
    is_known = (values >= 0) & (depths > 0)
    values, depths = values[is_known].astype(np.float64), depths[is_known]
    if not values.any():
        return 0
    fixed, scaled = (
        xlogy(values, values / (values.sum() * each / each.sum())).sum() + 1e-6
        for each in (np.ones(len(depths)), depths)
    )
    return float(len(values) / 2 * np.log(fixed / scaled))
