"""Which columns of a table are an assay's, and which are clinical ones beside them."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress

import numpy as np
from scipy.special import xlogy

from tumorlab.io import names as naming
from tumorlab.io import vocabulary as v
from tumorlab.io.disclosure import TOP_OF_A_SCALE
from tumorlab.runtime.arrays import Floats, Ints, Mask

# What a clinical column's name has, and a symbol or an accession seldom does.
TRAITS = tuple(map(re.compile, (r"(?!orf|rf)[a-z]{2}", r"[ _]", r"[^\x00-\x7f]", r"^\D+$")))
RARE = 0.05
# A log likelihood ratio that settles whether a column follows the depth.
CONVINCING = 4
N_NEAR = 200


def named_unlike_genes(names: Sequence[str]) -> Mask:
    """The names whose form few of the others have."""
    forms = list(map(_form_of, names))
    [(form, n)] = Counter(forms).most_common(1)
    if n > 0.8 * len(names):
        return np.array(forms) != form
    traits = np.array([[bool(trait.search(name)) for name in names] for trait in TRAITS])
    return traits[traits.mean(axis=1) < RARE].any(axis=0)


def is_clinical(name: str) -> bool:
    if naming.is_symbol(name.upper()):
        return False
    is_worded = bool(re.search(r"[a-z _]", name))
    has_role = naming.names_identifier(name) or naming.mentions(name, v.INSTITUTION)
    return bool(v.CLINICAL.intersection(naming.words_of(name))) or (is_worded and has_role)


def sort_columns(
    names: Sequence[str], columns: Sequence[Floats], is_foreign: Mask, *, has_depth: bool
) -> tuple[Mask, Mask]:
    """Mark the genes, and the other columns that follow the depth, such as a total of reads.

    A doubtful name, or a place at either end, only raises the question. A gene rises with the
    sample's total, and an age does not. `is_foreign` marks values that the assay cannot give.
    """
    is_odd = named_unlike_genes(names)
    is_serial = len(set(map(_form_of, compress(names, ~is_odd)))) == 1
    # Among symbols, AGE is no odd name. Among "gene 1" and "gene 2", no word means anything.
    is_named = np.array(
        [(odd or not is_serial) and is_clinical(n) for n, odd in zip(names, is_odd, strict=True)]
    )
    is_gene, is_tally = ~(is_odd | is_named | is_foreign), np.zeros(len(names), bool)
    depths, sure = np.zeros(len(columns[0])), np.flatnonzero(is_gene).tolist()
    for j in sure if has_depth else ():
        depths += np.fmax(columns[j], 0)
    for from_an_end in () if is_serial else (sure, sure[::-1]):
        for j in from_an_end:
            if _follows(columns[j], depths) > -CONVINCING:
                break
            is_gene[j] = False
    inside = np.flatnonzero(is_gene)
    for j in np.flatnonzero((is_odd | is_named) & ~is_foreign).tolist() if len(inside) else ():
        values = columns[j]
        evidence, is_total = _follows(values, depths), np.nansum(values) > depths.sum() / 2 > 0
        is_scale = not (np.fmax.reduce(values) > TOP_OF_A_SCALE or (values % 1 > 0).any())
        if inside[0] < j < inside[-1] and not is_total:
            is_doubted = is_named[j] and not _is_amid_its_like(j, names, columns, inside)
            is_gene[j] = evidence > (CONVINCING if is_doubted else 0 if is_scale else -CONVINCING)
        else:
            is_tally[j] = evidence > max(len(depths) * is_named[j], CONVINCING) and not is_scale
    return is_gene, is_tally


def _form_of(name: str) -> str:
    return re.sub(r"\d[\d.]*", "0", name)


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
