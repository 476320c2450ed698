"""Read, audit the columns, measure the images, audit those: from a table to its cohorts.

The columns come first, since their audit can refuse a study before the slow measuring starts.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from tumorlab.auditing.batches import with_batches
from tumorlab.auditing.cohort import Cohort
from tumorlab.auditing.columns import audit_study
from tumorlab.auditing.grouped_findings import grouped
from tumorlab.auditing.holdout import Holdout, holdout_values, set_aside
from tumorlab.auditing.images import with_features, with_images
from tumorlab.auditing.leaks import leave_out
from tumorlab.auditing.normalising import normalise
from tumorlab.auditing.notes import few_events_note
from tumorlab.auditing.quality import traits_of
from tumorlab.auditing.study import StudyImages
from tumorlab.auditing.subsets import leaks_in
from tumorlab.errors import InputError, Option
from tumorlab.io.findings import Finding
from tumorlab.io.images.cases import imaging_of
from tumorlab.io.limits import MAX_NETWORK_IMAGES, check_limit
from tumorlab.io.table import Table, is_none
from tumorlab.options import DataOptions, Progress, TrainOptions, silent
from tumorlab.outcomes import read_targets
from tumorlab.runtime.extras import how_to_install, require_extra
from tumorlab.workflows.reading import key_findings, read_study, with_keys, without_keys

if TYPE_CHECKING:
    from tumorlab.methods.declaration import Method

ASSESSED_BY = {
    "site": "names the site, which a model would learn in place of the disease",
    "holdout": "marks the holdout, and says nothing about a new patient",
    "comparator": "is the score that the model is compared with",
}


def cohort_of(
    table: Table, options: DataOptions, progress: Progress = silent, methods: Sequence[Method] = ()
) -> Cohort:
    """Any images are measured as far as `methods` need."""
    options = replace(options, target=options.target or table.target)
    blocks = {block for method in methods for block in method.blocks if block}
    if options.encoder and any(method.reads("encoder") for method in methods):
        blocks.add("encoder")
    if "pixels" in blocks and (table.imaging or options.image):
        require_extra("deep", "The convolutional network")
        remedy = t"The network holds every picture in memory; {Option('method', 'auto')} does not."
        check_limit(table.source, len(table), MAX_NETWORK_IMAGES, "images", remedy)
    cohort, images = _from_columns(table, without_keys(table, options))
    cohort = with_keys(table, cohort)
    cohort = cohort.noting(*key_findings(table, options))
    n_columns = len(cohort.predictors)
    if images:
        cohort = _measured(cohort, images, blocks, options.encoder, progress)
    notes = few_events_note(*cohort.outcome.scarcest(cohort.dataset), n_columns)
    cohort = replace(cohort.noting(*notes), traits=traits_of(cohort))
    return with_batches(replace(cohort, findings=grouped(cohort.findings)))


def _from_columns(table: Table, options: DataOptions) -> tuple[Cohort, StudyImages | None]:
    """The audit sees an assay's genes as the model will, normalised."""
    targets, imaging = read_targets(table, options), imaging_of(table, options)
    if (found := normalise(table, targets, options)) is None:
        study = read_study(table, targets, imaging, options)
        return audit_study(study, options), study.images
    study = read_study(table, found.targets, imaging, options, found.taken)
    study = replace(study, columns=study.columns | found.columns, assayed=found.assay.genes)
    cohort = audit_study(study, options)
    depths = None if found.depths is None else found.depths[cohort.rows]
    return replace(cohort, assay=found.assay, depths=depths), study.images


def _measured(
    cohort: Cohort, images: StudyImages, blocks: set[str], asked: str | None, progress: Progress
) -> Cohort:
    from tumorlab.imaging.encoder_files import choose_encoder
    from tumorlab.imaging.measure import FeatureConfig, measure_cases

    encoder = choose_encoder(asked, by_default=True) if "encoder" in blocks else None
    wanted = tuple(sorted(blocks if encoder else blocks - {"encoder"}))
    measured = measure_cases(
        images.cases, FeatureConfig(wanted, images.imaging.outline, encoder), progress
    )
    cohort = with_images(cohort, images, measured.fingerprints)
    if "encoder" in blocks and not encoder and asked is None:
        message = (
            "No pretrained encoder was used, only texture, intensity and shape. One usually adds "
            f"accuracy. Get it with: {how_to_install('deep')}"
        )
        cohort = cohort.noting(Finding("no_encoder", (), "reported", message))
    imaging = encoder.recorded_in(images.imaging) if encoder else images.imaging
    return with_features(cohort, imaging, measured)


def training_cohorts(
    table: Table, options: TrainOptions, methods: Sequence[Method]
) -> tuple[Cohort, Cohort, Holdout | None]:
    """Everyone, those to fit on, and any who are held out."""
    cohort = everyone = _audited(table, options, methods)
    holdout = None
    if options.holdout:
        cohort, holdout = set_aside(table, everyone, options.holdout)
        # The holdout's rows can hide a leak in the others from the audit of the whole file.
        if leaks := leaks_in(cohort, table.select(options.keep, "keep")):
            leaks = [replace(f, message=t"Outside the holdout, {f.message}") for f in leaks]
            everyone = _audited(table, options, methods, leaks)
            cohort, holdout = set_aside(table, everyone, options.holdout)
        cohort, holdout = (
            with_batches(cohort),
            replace(holdout, cohort=with_batches(holdout.cohort)),
        )
    if stop := next((finding for finding in cohort.findings if finding.stops), None):
        raise InputError(t"{table.source}: {stop.message}", "confounded", stop.columns)
    truths = [cohort.dataset, *([holdout.cohort.dataset] if holdout else [])]
    cohort = replace(cohort, outcome=cohort.outcome.settled(truths, options))
    if holdout:
        holdout = replace(holdout, cohort=replace(holdout.cohort, outcome=cohort.outcome))
    return everyone, cohort, holdout


def _audited(
    table: Table, options: TrainOptions, methods: Sequence[Method], leaks: Sequence[Finding] = ()
) -> Cohort:
    """The columns that the study is assessed by are no predictors, unless they are kept.

    An existing score also stays where the user names it as a predictor.
    """
    has_site = options.site is not None and not is_none(options.site, table)
    named = table.select((*options.predictors, *options.base), "predictors")
    compared = [table.require(name, "compare") for name in options.compare]
    roles = (
        dict.fromkeys(holdout_values(table, options.holdout), "holdout")
        | {name: "comparator" for name in compared if name not in named}
        | ({table.require(options.site, "site"): "site"} if has_site else {})
    )
    spared = {*table.select(options.keep, "keep"), table.find(options.target or table.target or "")}
    findings = [
        finding
        for name, role in roles.items()
        if name not in spared
        for finding in leave_out(role, [name], ASSESSED_BY[role], set())
    ]
    findings += leaks
    drop = (*options.drop, *(name for finding in findings for name in finding.columns))
    cohort = cohort_of(table, replace(options, drop=drop), options.progress, methods)
    return replace(cohort, findings=(*findings, *cohort.findings))
