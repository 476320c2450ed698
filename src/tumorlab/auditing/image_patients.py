"""Finding the patient of each image: by the user's pattern, DICOM tags or a known naming scheme."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

import numpy as np
import pyarrow as pa

from tumorlab.auditing.groups import in_order_of_appearance
from tumorlab.auditing.patients import Patients
from tumorlab.errors import InputError, Option, counted, listing
from tumorlab.io.findings import Finding
from tumorlab.io.images.header import Header
from tumorlab.io.text import Distinct
from tumorlab.runtime.arrays import Ints

# 14-22549AB and 14-22549CD are slides of one case.
BREAKHIS = re.compile(r"SOB_[BM]_[A-Z]+-(\d+-\d+)[A-Z]*-\d+-\d+", re.I)
MIAS = re.compile(r"mdb(\d{3})", re.I)
# Its DICOM tags name each view apart: Mass-Test_P_00016_LEFT_CC.
CBIS = re.compile(r"P_\d{5}(?=_(LEFT|RIGHT)_(CC|MLO))")
MIN_UNNUMBERED_PATIENTS = 12
PATIENT_WORD = r"(?i)(?:(?<![a-z])(?:patient|subject|case|pat|pt|sub)|(?<![^/])p)[-_ ]?\d+"
FIRST_NUMBER = r"^(\D*\d+)"
# From the coarsest: a wrong guess then joins patients, and does not split one.
LIKELY_PARTS = (
    r"([^/]+)/[^/]+$",
    r"([^/]+)/[^/]+/[^/]+$",
    r"([^/]+)/[^/]+/[^/]+/[^/]+$",
    r"^([^-_ .]+)",
    FIRST_NUMBER,
    r"^([^-_ .]+[-_ .][^-_ .]+)",
    r"^([^-_ .]+[-_ .][^-_ .]+[-_ .][^-_ .]+)",
    r"^(.+)[-_ ][^-_ ]+$",
)
PROPOSALS = (*LIKELY_PARTS, r"^[^-_ .]+[-_ ]([^-_ .]+)", r"([^-_ .]+)\.\w+$", PATIENT_WORD)


def patients_of_images(
    names: Sequence[str], headers: Sequence[Header], pattern: str | None, *, in_part: bool = False
) -> Patients | None:
    """None where nothing says who the patients are. `in_part` lets some files go unnamed."""
    paths = _with_slashes(names)
    if pattern is not None:
        return _patients(_by_pattern(paths, pattern), Option("patient_pattern"))
    tags = [header.patient for header in headers]
    sources = {
        "CBIS-DDSM's names": [
            m[0] if (m := CBIS.search(f"{tag} {p}")) else ""
            for tag, p in zip(tags, paths, strict=True)
        ],
        "the DICOM patient tags": tags,
        "BreakHis's file names": [m[1] if (m := BREAKHIS.search(p)) else "" for p in paths],
        "mini-MIAS's file names, where two in a row are one woman's": [
            f"woman {(int(m[1]) + 1) // 2}" if (m := MIAS.match(PurePosixPath(p).name)) else ""
            for p in paths
        ],
    }
    for source, who in sorted(sources.items(), key=lambda pair: pair[1].count("")):
        # One name for every file is an anonymiser's.
        if len(set(who) - {""}) > 1 and (in_part or all(who)):
            return _patients([name or p for name, p in zip(who, paths, strict=True)], source)
    return None


def patients_in_paths(names: Sequence[str], y: Ints) -> Patients | None:
    """A part of the paths that says it is a patient, or whose images clearly share their class."""
    found = _proposals(names, y)
    clear = [
        pattern
        for pattern, who in found.items()
        if _class_agreement(who, y)[1] > 3
        and (len(set(who)) >= MIN_UNNUMBERED_PATIENTS or all(re.search(r"\d", w) for w in who))
    ]
    best = PATIENT_WORD if PATIENT_WORD in found and not clear else _coarsest(found, clear)
    return _patients(found[best], "a part that the files' paths share") if best else None


def _proposals(names: Sequence[str], y: Ints) -> dict[str, list[str]]:
    """A pattern that finds only the classes, or only the files, has not found patients."""
    paths = _with_slashes(names)
    found = {pattern: _search(paths, re.compile(pattern)) for pattern in PROPOSALS}
    low, high = 2 * (y.max() + 1), len(set(paths))
    return {p: who for p, who in found.items() if all(who) and low < len(set(who)) < high}


def _class_agreement(who: list[str], y: Ints) -> tuple[float, float]:
    """Kappa and z for images of one name sharing a class: a patient's do, and a view's do not."""
    codes = np.unique(who, return_inverse=True)[1]
    # Shuffled, since files come sorted by class.
    rows = np.random.default_rng(0).permutation(len(y))
    rows = rows[np.argsort(codes[rows], kind="stable")]
    agrees = (np.diff(y[rows]) == 0)[np.diff(codes[rows]) == 0]
    chance = ((np.bincount(y) / len(y)) ** 2).sum()
    kappa = (agrees.mean() - chance) / (1 - chance + 1e-12)
    return kappa, kappa * np.sqrt(len(agrees) * (1 - chance) / chance) * (kappa > 0.5)


def _coarsest(found: dict[str, list[str]], patterns: list[str]) -> str | None:
    return min(patterns, key=lambda pattern: len(set(found[pattern])), default=None)


def _with_slashes(names: Sequence[str]) -> list[str]:
    return [name.replace("\\", "/") for name in names]


def ask_for_patients(source: str, names: Sequence[str], y: Ints) -> InputError:
    found = _proposals(names, y)
    alike = [pattern for pattern, who in found.items() if _class_agreement(who, y)[0] > 0.5]
    # Where each patient has images of several classes, only the names are left to go by.
    named = (pattern for pattern in (PATIENT_WORD, *LIKELY_PARTS) if pattern in found)
    if best := _coarsest(found, alike) or next(named, None):
        proposal = (
            t"The names suggest {Option('patient_pattern', best)}, which finds "
            t"{len(set(found[best])):,} patients, such as {found[best][0]!r} in {names[0]!r}."
        )
    else:
        proposal = (
            t"Give {Option('patient_pattern')} a regular expression for the part of each path that "
            t"names the patient, such as '{FIRST_NUMBER}' for P07 in P07_left.png."
        )
    return InputError(
        t"Nothing says which patient each image in {source} is from. A patient's images must stay "
        t"together, or the result will be far too good. {proposal} If every image is from a "
        t"different patient, give {Option('patient', 'none')}.",
        "ambiguous",
    )


def _by_pattern(paths: list[str], pattern: str) -> list[str]:
    try:
        who = _search(paths, re.compile(pattern))
    except re.error as error:
        raise InputError(
            t"{Option('patient_pattern')} is not a regular expression: {error}.", values=[pattern]
        ) from error
    if unmatched := [path for path, name in zip(paths, who, strict=True) if not name]:
        raise InputError(
            t"{Option('patient_pattern')} finds no patient in {counted(len(unmatched), 'path')}: "
            t"{listing(unmatched, 3)}.",
            values=unmatched[:3],
        )
    return who


def _search(paths: Sequence[str], pattern: re.Pattern[str]) -> list[str]:
    """The pattern's groups, or its whole match: in the files' names, or else in their paths."""

    def found_in(text: str) -> str:
        match = pattern.search(text)
        return " ".join(filter(None, match.groups() or [match[0]])) if match else ""

    in_names = [found_in(PurePosixPath(path).name) for path in paths]
    return in_names if all(in_names) else list(map(found_in, paths))


def _patients(who: list[str], source: str | Option) -> Patients:
    distinct = Distinct.of(pa.array(who)).merged(())
    codes = in_order_of_appearance(distinct.codes)
    message = (
        t"There are {counted(np.max(codes) + 1, 'patient')} in {len(who):,} rows, by {source}. "
        t"Each patient's images stay in one fold. Overrule that with {Option('patient_pattern')} "
        t"or {Option('patient', 'none')}."
    )
    names = distinct.text.take(distinct.codes)
    return Patients(None, codes, names, (Finding("patient", (), "grouped", message),))
