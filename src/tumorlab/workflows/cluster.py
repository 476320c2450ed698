"""Grouping unlabelled images or rows with the UDLM swarm."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from tumorlab.auditing.columns import chosen_columns
from tumorlab.auditing.roles import NAMING_ROLES, find_roles
from tumorlab.errors import InputError, Option, counted
from tumorlab.estimators import UDLM, Preparer
from tumorlab.io.columns import as_predictor, stack_columns, type_columns
from tumorlab.io.files import read_files
from tumorlab.io.images.cases import cases_of, imaging_of
from tumorlab.io.imaging import Imaging
from tumorlab.io.output import check_output_file, write_table
from tumorlab.io.table import Table
from tumorlab.io.text import Cells
from tumorlab.options import ClusterOptions, DataOptions
from tumorlab.options.declaration import takes
from tumorlab.resampling.dataset import Dataset
from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.runtime.cluster import using_scheduler
from tumorlab.runtime.parallel import using_cores
from tumorlab.workflows.reading import without_keys

if TYPE_CHECKING:
    import pandas as pd

# The numbers to cluster, their counts of categories, and the columns that name each row.
type Described = tuple[Floats, Ints, dict[str, Cells]]


@takes(ClusterOptions)
def cluster(data: Any, options: ClusterOptions) -> "pd.DataFrame":
    """Group unlabelled images by their texture, or a table's rows by their columns.

    Parameters
    ----------
    data : path or pandas.DataFrame
        A table, or a folder of images.

    Returns
    -------
    pandas.DataFrame
        Each row's `cluster`, of which 1 is the largest, and its `distance` to that cluster's
        centre, in standard deviations.
    """
    clusters, table = _clustered(data, options)
    index = table.index_in(data, np.arange(len(table)))
    return clusters.to_pandas() if index is None else clusters.to_pandas().set_axis(index)


def cluster_table(data: Any, options: ClusterOptions) -> pa.Table:
    return _clustered(data, options)[0]


def _clustered(data: Any, options: ClusterOptions) -> tuple[pa.Table, Table]:
    if out := options.out_path:
        check_output_file(out, [data, *options.with_], overwrite=options.overwrite)
    table = read_files(data, options, [options.image] if options.image else [])
    if options.clusters > len(table):
        raise InputError(
            t"{Option('clusters')} asks for {options.clusters}, and {table.source} has only "
            t"{counted(len(table), 'row')}.",
            "too_few",
        )
    imaging, swarm = imaging_of(table, options), UDLM(options.clusters, random_state=options.seed)
    with using_cores(options.jobs), using_scheduler(options.scheduler):
        X, n_levels, names = (
            _by_texture(table, imaging, options) if imaging else _by_columns(table, options)
        )
        rows = replace(Dataset.of(X, np.zeros(len(X), np.int64)), n_levels=n_levels)
        scaled = rows.transformed(Preparer(mark_gaps=False))
        swarm.fit_step(scaled)
    distances = np.linalg.norm(scaled.X - swarm.cluster_centers_[swarm.labels_], axis=1)
    columns = names | {"cluster": swarm.labels_ + 1, "distance": distances}
    return write_table(out, columns, overwrite=options.overwrite), table


def _by_texture(table: Table, imaging: Imaging, options: ClusterOptions) -> Described:
    from tumorlab.imaging.measure import FeatureConfig, measure_cases, read_headers
    from tumorlab.io.images.folder import FILE, warn_of_files_set_aside

    warn_of_files_set_aside(table)
    cases = cases_of(table, imaging, np.arange(len(table)), options)
    read_headers(cases)
    X = measure_cases(cases, FeatureConfig(("basic texture",), imaging.outline), options.progress).X
    return X, np.zeros(X.shape[1], np.int64), {FILE: table.cells[imaging.image]}


def _by_columns(table: Table, options: DataOptions) -> Described:
    """Identifiers, sites, dates and free text are left out, as the audit leaves them."""
    target = options.target and table.require(options.target, "target")
    dropped, kept = chosen_columns(table, without_keys(table, options), [target] if target else [])
    columns = type_columns(table, [name for name in table.cells if name != target], options)
    _, roles = find_roles(table, columns)
    rows = np.arange(len(table))
    used = sorted(n for n in columns if n not in dropped and (n in kept or n not in roles))
    if not used:
        raise InputError(
            t"{table.source} has no column to cluster by. For images, give {Option('image')}.",
            "too_few",
        )
    typed = [as_predictor(table, columns[name], rows) for name in used]
    shown = [n for n in table.cells if n in (target, *table.keys) or roles.get(n) in NAMING_ROLES]
    return (
        stack_columns([values.numbers for _, values in typed], rows),
        np.array([len(kind.levels) for kind, _ in typed], np.int64),
        {name: table.cells[name] for name in shown} or {"row": pa.array(rows + 1)},
    )
