"""mini-MIAS as it is published: one folder of mammograms, and Info.txt."""

import re
from pathlib import Path

from tumorlab.errors import InputError, counted, listing
from tumorlab.io.images.decode import read_header

# The image, its tissue, the abnormality, its severity, and x, y and radius.
INFO_ROW = re.compile(
    r"^\s*(mdb\d{3})\w*\s+[FGD]\s+[A-Z]{4}(?:[ \t]+([BM]))?(?:[ \t]+(\d+)[ \t]+(\d+)[ \t]+(\d+))?",
    re.M,
)
CLASSES = {"": "normal", "B": "benign", "M": "malignant"}
REGION = ("x", "y", "radius")
type Row = dict[str, str | int | None]


def find_info(others: list[Path]) -> Path | None:
    named = (file for file in others if file.name.lower() == "info.txt")
    return next((file for file in named if INFO_ROW.search(file.read_text("latin-1"))), None)


def read_info(info: Path, images: list[Path], *, by_lesion: bool) -> list[tuple[Path, Row]]:
    """A row for each lesion with its region, or for each image with its worst finding."""
    entries: dict[str, list[tuple[str, ...]]] = {}
    for name, *entry in INFO_ROW.findall(info.read_text("latin-1")):
        entries.setdefault(name, []).append(tuple(entry))
    if unlisted := [image.name for image in images if image.name[:6].lower() not in entries]:
        fault = f"{info} does not list {counted(len(unlisted), 'image')}: {listing(unlisted)}."
        remedy = "Move such files out of the folder."
        raise InputError(f"{fault} {remedy}", "bad_values", values=unlisted)
    rows: list[tuple[Path, Row]] = []
    for image in images:
        own = entries[image.name[:6].lower()]
        if not by_lesion:
            rows.append((image, {"class": CLASSES[max(entry[0] for entry in own)]}))
            continue
        for severity, x, y, radius in own:
            # Info.txt counts y from the bottom edge.
            place = (
                (int(x), read_header(image).shape[0] - int(y), int(radius)) if x else (None,) * 3
            )
            region = dict(zip(REGION, place, strict=True))
            rows.append((image, {"class": CLASSES[severity], **region}))
    return rows
