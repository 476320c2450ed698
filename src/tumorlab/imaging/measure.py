"""Measuring many cases: each decoded once, on all cores, and remembered."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import cast

import numpy as np

from tumorlab.errors import InputError, counted
from tumorlab.imaging.blocks import column_names, measure_block
from tumorlab.imaging.cache import CaseCache
from tumorlab.imaging.encoder import encode
from tumorlab.imaging.encoder_files import EncoderFiles
from tumorlab.imaging.fingerprints import ImageFingerprints, fingerprint
from tumorlab.imaging.roi import ImageROI
from tumorlab.io.images.cases import Case
from tumorlab.io.images.decode import read_header
from tumorlab.io.images.header import Header
from tumorlab.io.imaging import Outline
from tumorlab.io.schema import Block, ColumnType
from tumorlab.options import Progress
from tumorlab.runtime.arrays import Floats
from tumorlab.runtime.cluster import distributed_imap
from tumorlab.runtime.parallel import using_cores

MAX_NAMED_FAULTS = 5


@dataclass(frozen=True)
class FeatureConfig:
    """What to measure. Where there is an `outline`, a case that lacks one is taken whole."""

    blocks: tuple[str, ...]
    outline: Outline
    encoder: EncoderFiles | None = None

    def scene(self, case: Case) -> ImageROI:
        scene = ImageROI.of(case)
        return replace(scene, outline=scene.whole_mask) if self.outline else scene

    def measure(self, block: str, scene: ImageROI) -> Floats:
        if block == "glance":
            return fingerprint(scene)
        if block == "encoder" and self.encoder:
            return encode(self.encoder, scene)[0]
        return measure_block(block, scene, self.outline)

    def settings(self, block: str) -> tuple[object, ...]:
        return (
            block,
            self.outline,
            self.encoder.digest if self.encoder and block == "encoder" else "",
        )

    def columns(self, widths: Sequence[int]) -> list[ColumnType]:
        return [
            ColumnType(name, "number", block=cast(Block, block))
            for block, width in zip(self.blocks, widths, strict=True)
            for name in column_names(block, width, self.outline)
        ]


@dataclass(frozen=True)
class Measured:
    columns: list[ColumnType]
    X: Floats
    fingerprints: ImageFingerprints


def read_headers(cases: Sequence[Case]) -> list[Header]:
    """Refuse at once, and not an hour into measuring, the files that cannot be used."""
    headers, faults = {}, []
    for path in dict.fromkeys(path for case in cases for path in (case.image, *case.masks)):
        try:
            headers[path] = read_header(path)
        except InputError as fault:
            faults.append(str(fault))
    if faults:
        n_more = len(faults) - MAX_NAMED_FAULTS
        more = [f"{counted(n_more, 'more file')} cannot be used either."] if n_more > 0 else []
        raise InputError("\n".join(faults[:MAX_NAMED_FAULTS] + more))
    return [headers[case.image] for case in cases]


def measure_cases(cases: Sequence[Case], config: FeatureConfig, progress: Progress) -> Measured:
    def measure_case(case: Case) -> list[Floats]:
        scene = cache(lambda: config.scene(case))
        blocks = ("glance", *config.blocks)
        return cached_blocks(case, config, blocks, lambda block: config.measure(block, scene()))

    with using_cores():
        for n_done, (row, (seen, *by_block)) in enumerate(distributed_imap(measure_case, cases), 1):
            if n_done == 1:
                widths = [len(values) for values in by_block]
                X, fingerprints = (
                    np.empty((len(cases), sum(widths))),
                    np.empty((len(cases), len(seen))),
                )
            X[row], fingerprints[row] = np.concatenate([[], *by_block]), seen
            progress("Measuring images", n_done, len(cases))
    return Measured(config.columns(widths), X, ImageFingerprints.of(fingerprints))


def cached_blocks(
    case: Case,
    config: FeatureConfig,
    blocks: Sequence[str],
    measure: Callable[[str], Floats],
    variant: str = "",
) -> list[Floats]:
    """The encoder's block is costly, so it is kept apart, for runs that want other blocks too."""
    store = CaseCache(case)
    found: dict[str, Floats] = {}
    for is_costly in (False, True):
        together = sorted(block for block in blocks if (block == "encoder") == is_costly)
        settings = (*(part for block in together for part in config.settings(block)), variant)
        arrays = store.get(settings, len(together)) if together else []
        if arrays is None:
            arrays = list(map(measure, together))
            store.put(settings, arrays)
        found.update(zip(together, arrays, strict=True))
    return [found[block] for block in blocks]
