"""Images that are copies of one another, also when resized, recompressed, brightened or turned."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from tumorlab.auditing.groups import join_linked, join_shared, leaves_enough
from tumorlab.errors import counted
from tumorlab.io.findings import Action, Finding
from tumorlab.io.images.cases import Case
from tumorlab.runtime.arrays import Floats, Ints, spread_evenly
from tumorlab.runtime.parallel import by_blocks

# A table's audit need not load OpenCV.
if TYPE_CHECKING:
    from tumorlab.imaging.fingerprints import ImageFingerprints

# Likeness is the correlation of two thumbnails' detail, at their best turn or trim.
MIN_LIKENESS = 0.6
# Scans of one organ all look alike. Copies differ by under this share of what strangers do.
STRANGER_SHARES = (0.33, 0.05, 0.0)
MAX_STRANGERS = 256
BLOCK_CELLS = 2**23
KEPT_TOGETHER = "They stay in one fold. `tumorlab audit` names them; delete any that are errors."
MESSAGES = {
    "duplicates": "There are exact duplicates of {}. " + KEPT_TOGETHER,
    "near_duplicates": "There are near-duplicates (resized, resaved or turned) of {}. "
    + KEPT_TOGETHER,
    "conflicting_duplicates": "The duplicates of {} have conflicting labels. All are kept: "
    "check them.",
}


def group_lookalikes(
    cases: Sequence[Case], fingerprints: ImageFingerprints, y: Ints, patients: Ints
) -> tuple[Ints, list[Finding]]:
    """Join the patients who share a picture."""
    rows = np.arange(len(cases))
    _, firsts, pictures = np.unique(fingerprints.digests, return_index=True, return_inverse=True)
    one, other, share = near_pairs(fingerprints.thumbnails[firsts]).T
    for max_share in STRANGER_SHARES:
        is_near = share < max_share
        near = firsts[one[is_near].astype(int)], firsts[other[is_near].astype(int)]
        copies = join_linked(rows, np.append(rows, near[0]), np.append(firsts[pictures], near[1]))
        groups = join_shared(patients, copies)
        if leaves_enough(groups, patients, y):
            break
    return groups, list(_findings(cases, pictures, copies, y))


def near_pairs(thumbnails: Floats) -> Floats:
    """Rows of a picture, a like one, and their unlikeness as a share of that of strangers."""
    flat = thumbnails[:, 0].reshape(len(thumbnails), -1).astype(np.float32)
    strangers = spread_evenly(len(flat), MAX_STRANGERS)

    def pairs_of(block: slice) -> Floats:
        own, *trimmed = thumbnails[block].astype(np.float32).swapaxes(0, 1)
        turned = [np.rot90(side, k, (1, 2)) for side in (own, own[:, ::-1]) for k in range(4)]
        likeness = np.full((len(own), len(flat)), -1, np.float32)
        for version in turned + trimmed:
            np.maximum(likeness, version.reshape(len(own), -1) @ flat.T, out=likeness)
        likeness[np.arange(len(own)), np.arange(len(flat))[block]] = -1
        ranked = np.sort(likeness[:, strangers], axis=1)
        # The likest strangers: past the few that may be copies.
        usual = ranked[:, -min(1 + max(len(strangers) // 20, 4), (len(strangers) + 1) // 2)]
        rows, partners = np.nonzero(likeness > np.maximum(MIN_LIKENESS, usual)[:, None])
        share = (1 - likeness[rows, partners]).clip(0) / (1 - usual[rows] + 1e-6)
        return np.column_stack([rows + block.start, partners, share])[share < STRANGER_SHARES[0]]

    return by_blocks(pairs_of, len(flat), max(1, min(256, BLOCK_CELLS // len(flat))))


def _findings(cases: Sequence[Case], pictures: Ints, copies: Ints, y: Ints) -> Iterator[Finding]:
    sets: dict[int, list[int]] = {}
    for row, copy in enumerate(copies.tolist()):
        sets.setdefault(copy, []).append(row)
    found: dict[str, list[str]] = {kind: [] for kind in MESSAGES}
    for rows in sets.values():
        # One file with several lesions is no copy.
        distinct = {cases[row] for row in rows}
        if len({case.image for case in distinct}) == 1 and len(distinct) == len(rows):
            continue
        names = " = ".join(cases[row].name for row in rows)
        found["near_duplicates" if len(set(pictures[rows])) > 1 else "duplicates"].append(names)
        found["conflicting_duplicates"] += [names] * (len(set(y[rows])) > 1)
    for kind, files in found.items():
        if files:
            action: Action = "reported" if kind == "conflicting_duplicates" else "grouped"
            message = MESSAGES[kind].format(counted(len(files), "picture"))
            yield Finding(kind, (), action, message, tuple(files))
