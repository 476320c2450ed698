"""Finding the patient of each image: by the user's pattern, DICOM tags or a known naming scheme."""

import re
import shlex
from collections.abc import Sequence
from pathlib import PurePosixPath

import numpy as np
import pyarrow as pa

from tumorlab.auditing.patients import Patients, in_order_of_appearance
from tumorlab.errors import InputError, counted, listing
from tumorlab.io.findings import Finding
from tumorlab.io.images.header import Header
from tumorlab.io.text import Distinct
from tumorlab.runtime.arrays import Ints

# 14-22549AB and 14-22549CD are slides of one case.
BREAKHIS = re.compile(r"SOB_[BM]_[A-Z]+-(\d+-\d+)[A-Z]*-\d+-\d+", re.I)
MIAS = re.compile(r"mdb(\d{3})", re.I)
# What anonymisers leave in every file.
NOBODY = re.compile(r"(anon\w*|unknown|none|patient|0*)", re.I)
# From the coarsest: a wrong guess then joins patients, and does not split one.
PROPOSALS = (
    r"([^/]+)/[^/]+$",
    r"([^/]+)/[^/]+/[^/]+$",
    r"^([^-_ .]+)",
    r"^(\D*\d+)",
    r"^([^-_ .]+[-_ .][^-_ .]+)",
    r"^([^-_ .]+[-_ .][^-_ .]+[-_ .][^-_ .]+)",
    r"^(.+)[-_ ][^-_ ]+$",
)


def patients_of_images(
    names: Sequence[str], headers: Sequence[Header], pattern: str | None
) -> Patients | None:
    """None where nothing says who the patients are."""
    paths = [name.replace("\\", "/") for name in names]
    if pattern is not None:
        return _patients(_by_pattern(paths, pattern), "--patient-pattern")
    sources = {
        "the DICOM patient tags": [
            "" if NOBODY.fullmatch(h.patient) else h.patient for h in headers
        ],
        "BreakHis's file names": [m[1] if (m := BREAKHIS.search(p)) else "" for p in paths],
        "mini-MIAS's file names, where two in a row are one woman's": [
            f"woman {(int(m[1]) + 1) // 2}" if (m := MIAS.match(PurePosixPath(p).name)) else ""
            for p in paths
        ],
    }
    known = ((who, source) for source, who in sources.items() if all(who))
    # One name for every file is an anonymiser's.
    return next((_patients(who, source) for who, source in known if len(set(who)) > 1), None)


def ask_for_patients(source: str, names: Sequence[str], y: Ints) -> InputError:
    found = {p: who for p in PROPOSALS if all(who := _search(names, re.compile(p)))}
    # A pattern that finds only the classes, or only the files, has not found patients.
    counts = {p: len(set(who)) for p, who in found.items()}
    likely = [p for p, n in counts.items() if 2 * (y.max() + 1) < n < len(names)]
    if likely:
        best = min(likely, key=counts.__getitem__)
        proposal = (
            f"The names suggest --patient-pattern {shlex.quote(best)}, which finds "
            f"{counts[best]:,} patients, such as {found[best][0]!r} in {names[0]!r}."
        )
    else:
        proposal = (
            "Give a regular expression for the part of each path that names the patient, such as "
            f"--patient-pattern {shlex.quote(PROPOSALS[3])} for P07 in P07_left.png."
        )
    return InputError(
        f"Nothing says which patient each image in {source} is from. A patient's images must stay "
        f"together, or the result will be far too good. {proposal} If every image is from a "
        "different patient, give --patient none."
    )


def _by_pattern(paths: list[str], pattern: str) -> list[str]:
    try:
        who = _search(paths, re.compile(pattern))
    except re.error as error:
        raise InputError(f"--patient-pattern is not a regular expression: {error}.") from error
    if unmatched := [path for path, name in zip(paths, who, strict=True) if not name]:
        raise InputError(
            f"--patient-pattern finds no patient in {counted(len(unmatched), 'path')}: "
            f"{listing(unmatched, 3)}."
        )
    return who


def _search(paths: Sequence[str], pattern: re.Pattern[str]) -> list[str]:
    """The pattern's groups, or its whole match: in the files' names, or else in their paths."""

    def found_in(text: str) -> str:
        match = pattern.search(text)
        return " ".join(filter(None, match.groups() or [match[0]])) if match else ""

    in_names = [found_in(PurePosixPath(path).name) for path in paths]
    return in_names if all(in_names) else list(map(found_in, paths))


def _patients(who: list[str], source: str) -> Patients:
    distinct = Distinct.of(pa.array(who)).merged(())
    codes = in_order_of_appearance(distinct.codes)
    message = (
        f"There are {counted(np.max(codes) + 1, 'patient')} in {len(who):,} rows, by {source}. "
        "Each patient's images stay in one fold. Overrule that with --patient-pattern or "
        "--patient none."
    )
    names = distinct.text.take(distinct.codes)
    return Patients(None, codes, names, (Finding("patient", (), "grouped", message),))
