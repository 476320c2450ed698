"""Measuring many cases: each decoded once, on all cores, and remembered."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from tumorlab.errors import InputError, counted
from tumorlab.imaging.cache import entry_of, read_entry, write_entry
from tumorlab.imaging.catalogue import FINGERPRINT, extractor_named
from tumorlab.imaging.declaration import Extractor
from tumorlab.imaging.encoder_files import EncoderFiles
from tumorlab.imaging.features import Measured
from tumorlab.imaging.fingerprints import ImageFingerprints
from tumorlab.imaging.roi import ImageROI
from tumorlab.io.images.cases import Case
from tumorlab.io.images.decode import read_header
from tumorlab.io.images.header import Header
from tumorlab.io.imaging import Outline
from tumorlab.io.schema import ColumnType
from tumorlab.options import Progress
from tumorlab.runtime.arrays import Floats
from tumorlab.runtime.cluster import distributed_imap
from tumorlab.runtime.parallel import using_cores

MAX_NAMED_FAULTS = 5
# A stream of patients is scored in many small batches.
_feature_names = cache(Extractor.feature_names)


@dataclass(frozen=True)
class FeatureConfig:
    """The extractors to run, by name, and the settings that they may take.

    Where there is an `outline`, a case that lacks one is taken whole.
    """

    blocks: tuple[str, ...]
    outline: Outline
    encoder: EncoderFiles | None = None

    @property
    def extractors(self) -> list[Extractor]:
        return [extractor_named(block) for block in self.blocks]

    def settings(self, extractor: Extractor) -> dict[str, object]:
        return {name: getattr(self, name) for name in extractor.settings}

    def columns(self, by_block: Sequence[Floats]) -> list[ColumnType]:
        return [
            ColumnType(name, "number", block=each.name)
            for each, X in zip(self.extractors, by_block, strict=True)
            for name in _feature_names(each, X.shape[-1], bool(self.outline), **self.settings(each))
        ]


def read_headers(cases: Sequence[Case]) -> list[Header]:
    """Refuse at once, and not an hour into measuring, the files that cannot be used."""
    headers, faults = {}, {}
    for path in dict.fromkeys(path for case in cases for path in (case.image, *case.masks)):
        try:
            headers[path] = read_header(path)
        except InputError as fault:
            faults[str(path)] = fault
    if faults:
        n_more = len(faults) - MAX_NAMED_FAULTS
        more = [f"{counted(n_more, 'more file')} cannot be used either."] if n_more > 0 else []
        named = list(faults.values())[:MAX_NAMED_FAULTS]
        raise InputError("\n".join([*map(str, named), *more]), named[0].kind, values=faults)
    return [headers[case.image] for case in cases]


def measure_cases(cases: Sequence[Case], config: FeatureConfig, progress: Progress) -> Measured:
    whole = replace(config, blocks=(FINGERPRINT.name, *config.blocks))
    finishing = distributed_imap(lambda case: measure_case(case, whole, Extractor.measure), cases)
    with using_cores():
        for n_done, (row, (fingerprint, *by_block)) in enumerate(finishing, 1):
            values = np.concatenate([[], *by_block])
            if n_done == 1:
                X, fingerprints = (np.empty((len(cases), len(v))) for v in (values, fingerprint))
            X[row], fingerprints[row] = values, fingerprint
            progress("Measuring images", n_done, len(cases))
    return Measured(config.columns(by_block), X, ImageFingerprints.of(fingerprints))


def measure_case(
    case: Case, config: FeatureConfig, measure: Callable[..., Floats], variant: str = ""
) -> list[Floats]:
    """Each extractor's features. The image is decoded only if the cache lacks some.

    `measure` takes an extractor, the `ImageROI` and the settings. `variant` names it in the cache.
    """
    wanted = [(ascii((e.name, e.version, config.settings(e))), e) for e in config.extractors]
    entry = entry_of(case, (config.outline, variant))
    kept = read_entry(entry)
    if missing := {key: extractor for key, extractor in wanted if key not in kept}:
        roi = ImageROI.of(case)
        roi = replace(roi, mask=roi.whole_mask) if config.outline else roi
        kept |= {key: measure(each, roi, **config.settings(each)) for key, each in missing.items()}
        write_entry(entry, kept)
    return [kept[key] for key, _ in wanted]
