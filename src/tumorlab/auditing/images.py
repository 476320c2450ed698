"""The audit of a study's images, and their features as further columns of the cohort."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pyarrow as pa

from tumorlab.auditing.groups import join_shared
from tumorlab.auditing.image_patients import ask_for_patients, patients_in_paths, patients_of_images
from tumorlab.auditing.lookalikes import group_lookalikes
from tumorlab.auditing.patients import Patients, is_none
from tumorlab.auditing.shortcuts import find_shortcuts
from tumorlab.errors import InputError, Option, Text, counted
from tumorlab.imaging.encoder_files import choose_encoder
from tumorlab.imaging.fingerprints import ImageFingerprints
from tumorlab.imaging.measure import FeatureConfig, measure_cases, read_headers
from tumorlab.io.cohort import Cohort
from tumorlab.io.findings import Finding
from tumorlab.io.images.cases import Case, cases_of
from tumorlab.io.images.header import Header
from tumorlab.io.imaging import Imaging
from tumorlab.io.names import names_person, words_of
from tumorlab.io.outcome import Outcome
from tumorlab.io.table import Table
from tumorlab.options import DataOptions, Progress, silent
from tumorlab.runtime.arrays import Ints
from tumorlab.runtime.extras import how_to_install

# Up to this share of rows may lack an outline, and be left out.
MAX_UNOUTLINED = 0.2


@dataclass(frozen=True)
class ImageStudy:
    """The images of the analysed rows."""

    imaging: Imaging
    cases: list[Case]
    headers: list[Header]

    @classmethod
    def of(cls, table: Table, imaging: Imaging, rows: Ints, options: DataOptions) -> ImageStudy:
        cases = cases_of(table, imaging, rows, options)
        return cls(imaging, cases, read_headers(cases))

    def patients(
        self, table: Table, by_columns: Patients, y: Ints, options: DataOptions
    ) -> Patients:
        """What the table's columns say of patients, joined with what the files say."""
        if is_none(options.patient, table):
            if options.patient_pattern:
                raise InputError(
                    t"Give {Option('patient_pattern')} or {Option('patient', 'none')}, not both."
                )
            return by_columns
        names = [case.name for case in self.cases]
        pattern, column = options.patient_pattern, by_columns.column
        by_files = patients_of_images(names, self.headers, pattern, in_part=not table.imaging)
        if options.patient is not None and not pattern:
            return by_columns
        if by_files is None and table.imaging:
            raise ask_for_patients(table.source, names, y)
        # Some anonymisers give each file a new patient, and a "case" may be one image.
        is_named = column and names_person(column) and "case" not in words_of(column)
        is_grouped = by_files and by_files.codes.max() + 1 < len(set(names))
        if not (pattern or is_named or is_grouped):
            by_files = patients_in_paths(names, y) or by_files
        if by_files is None:
            return by_columns
        if by_columns.codes.max() + 1 == len(names):
            return by_files
        codes = join_shared(by_columns.codes, by_files.codes)
        joined = by_columns.names.take(pa.array(np.unique(codes, return_index=True)[1][codes]))
        is_changed = codes.max() < by_columns.codes.max()
        findings = by_columns.findings + by_files.findings * bool(is_changed)
        return Patients(by_columns.column, codes, joined, findings)

    def fingerprints(self, measured: set[str]) -> ImageFingerprints:
        """They are cached with the blocks already `measured`, so no image is decoded again."""
        config = FeatureConfig(tuple(sorted(measured - {"", "encoder"})), self.imaging.outline)
        return measure_cases(self.cases, config, silent).fingerprints

    def audit(
        self, fingerprints: ImageFingerprints, y: Ints, patients: Ints
    ) -> tuple[Ints, list[Finding]]:
        """The groups that folds must keep whole, and what was noticed."""
        groups, findings = group_lookalikes(self.cases, fingerprints, y, patients)
        findings += find_shortcuts(self.headers, fingerprints.is_colour, y, patients)
        return groups, [*findings, *_warnings(self.cases, fingerprints)]


def outlined_alike(
    table: Table, imaging: Imaging, outcome: Outcome, options: DataOptions
) -> tuple[Imaging, Outcome]:
    """Every analysed row has an outline, or none has: having one often gives the class away."""
    rows = np.flatnonzero(outcome.y >= 0)
    if imaging.outline is None:
        return imaging, outcome
    cases = cases_of(table, imaging, rows, options)
    bare = rows[[not case.is_outlined for case in cases]]
    names = tuple(case.name for case in cases if not case.is_outlined)
    if not len(bare):
        return imaging, outcome
    sizes = np.bincount(outcome.y[rows])
    lost = np.bincount(outcome.y[bare], minlength=len(sizes))
    y, columns = outcome.y.copy(), tuple(imaging.columns[1:])
    lack = f"There is no {imaging.outline} in {counted(len(bare), 'row')}"
    message: Text
    if len(bare) <= MAX_UNOUTLINED * len(rows) and (lost <= sizes / 2).all():
        y[bare] = -1
        message = f"{lack}, which were left out: a whole picture among lesions would stand out."
        finding = Finding("missing_outline", columns, "excluded", message, names)
    else:
        imaging = Imaging(imaging.image)
        message = (
            t"{lack}, and having one could give the class away, so every picture is taken whole. "
            t"To use the outlines, complete them, or choose the classes that have them with "
            t"{Option('classes')}."
        )
        finding = Finding("missing_outline", columns, "dropped", message, names)
    return imaging, replace(outcome, y=y, findings=(*outcome.findings, finding))


def with_images(
    cohort: Cohort,
    study: ImageStudy,
    blocks: Sequence[str],
    options: DataOptions,
    progress: Progress,
) -> Cohort:
    encoder = choose_encoder(options.encoder, by_default=True) if "encoder" in blocks else None
    wanted = tuple(block for block in blocks if encoder or block != "encoder")
    measured = measure_cases(
        study.cases, FeatureConfig(wanted, study.imaging.outline, encoder), progress
    )
    groups, findings = study.audit(measured.fingerprints, cohort.y, cohort.groups)
    if "encoder" in blocks and not encoder and options.encoder is None:
        message = (
            "No pretrained encoder was used, only texture, intensity and shape. One usually adds "
            f"accuracy. Get it with: {how_to_install('deep')}"
        )
        findings.append(Finding("no_encoder", (), "reported", message))
    # A grey study's colour features say nothing. The network's picture must stay whole.
    is_pixel = np.array([column.block == "pixels" for column in measured.columns], bool)
    kept = np.flatnonzero(is_pixel | (np.ptp(measured.X, axis=0) > 0))
    return replace(
        cohort,
        predictors=(*cohort.predictors, *(measured.columns[j] for j in kept)),
        features=(*cohort.features, *study.imaging.columns),
        X=np.hstack([cohort.X, measured.X.take(kept, axis=1)]),
        groups=groups,
        findings=(*cohort.findings, *findings),
        imaging=encoder.recorded_in(study.imaging) if encoder else study.imaging,
        cases=tuple(study.cases),
    )


def _warnings(cases: Sequence[Case], fingerprints: ImageFingerprints) -> Iterator[Finding]:
    for kind, (warning, rows) in zip(
        ("flat_image", "mask_values"), fingerprints.warnings().items(), strict=True
    ):
        if rows.any():
            message = f"In {counted(rows.sum(), 'row')}, the image is kept but {warning}."
            yield Finding(
                kind, (), "reported", message, tuple(case.name for case in compress(cases, rows))
            )
