"""Values that no patient has, and columns in other units than the model's."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import override

import numpy as np

from tumorlab.assays.assay import Assay
from tumorlab.errors import InputError, Option, listing
from tumorlab.io.names import words_of
from tumorlab.io.schema import ColumnType
from tumorlab.io.strays import is_usual_code
from tumorlab.model.gene_inputs import MAX_NAMED, are_genes
from tumorlab.model.summary import Summary
from tumorlab.runtime.arrays import Floats, Mask

# Among thousands of genes, every patient and every cohort is extreme in a few.
COLUMNS_PER_EXTREME, GENES_PER_EXTREME = 100, 20
MAX_TIMES_THE_HIGHEST = 5
MIN_ROWS_FOR_UNITS = 5
MAX_ROWS_FOR_UNITS = 500
# In training ranges from the mean.
WILD = 10


def _are_codes(values: Floats) -> Mask:
    return is_usual_code(values) & (np.abs(values) > 100) | (values == -99)


class Plausible:
    """The limits of each of a model's numbers, well outside its training range.

    The many genes of an assay are `pooled`: only their number beyond the limits counts, and that
    excuses no clinical value beside them.
    """

    range_name = "the training range"

    def __init__(
        self, predictors: Sequence[ColumnType], summary: Summary, assay: Assay | None = None
    ) -> None:
        is_gene = are_genes(predictors, assay)
        self.pooled = is_gene & (is_gene.sum() > MAX_NAMED)
        self.has_profile = bool(assay and (assay.has_profile or assay.kind == "counts"))
        self.n_genes_tolerated = is_gene.sum() // (
            GENES_PER_EXTREME if self.has_profile else COLUMNS_PER_EXTREME
        )
        has_range = [k.kind == "number" and None not in (k.low, k.high) for k in predictors]
        self.columns = np.flatnonzero(has_range)
        kinds = [predictors[j] for j in self.columns.tolist()]
        self.names, self.is_pooled = [k.heading for k in kinds], self.pooled[self.columns]
        self.n_tolerated = (~self.is_pooled).sum() // COLUMNS_PER_EXTREME
        ends = np.array([(kind.low, kind.high) for kind in kinds], np.float64).reshape(-1, 2)
        self.low, self.high = low, high = ends.T
        self.typical = typical = summary.typical[self.columns]
        self.mean = mean = summary.means[self.columns]
        self.deviation = deviation = summary.deviations[self.columns]
        with np.errstate(all="ignore"):
            margin = np.where(high > low, np.maximum(high - low, np.abs(high) / 4), np.inf)
            # A skewed marker reaches as far past its highest value as that is past its median.
            reach = np.where(low >= 0, np.fmin(high / typical, MAX_TIMES_THE_HIGHEST), 1)
            self.maximum = np.fmax(high + margin, high * reach)
            floor = np.where(mean > 2.5 * deviation, np.minimum(low, typical / 5), 0)
            self.minimum = np.maximum(low - margin, np.where(low >= 0, floor, -np.inf))
            self.highest_code = high + margin / 4

    def outliers(self, X: Floats) -> tuple[Mask, Mask]:
        """The cells beyond the limits, and the rows that must therefore be referred."""
        values, is_far = X[:, self.columns], np.zeros(X.shape, bool)
        rows, columns = np.nonzero((values < self.minimum) | (values > self.highest_code))
        suspects = values[rows, columns]
        is_code, is_pooled = _are_codes(suspects), self.is_pooled[columns]
        is_outside = (suspects < self.minimum[columns]) | (suspects > self.maximum[columns])
        is_beyond = is_code | is_outside
        is_far[rows[is_beyond], self.columns[columns[is_beyond]]] = True
        is_referred = np.bincount(rows[is_beyond & ~is_pooled], minlength=len(X)) > self.n_tolerated
        is_referred[[row for row, _ in self.pooled_flags(X, is_far)]] = True
        is_referred[rows[is_code]] = True
        return is_far, is_referred

    def pooled_flags(self, X: Floats, is_far: Mask) -> Iterator[tuple[int, str]]:
        """The rows with too many genes beyond the limits, or with one that is no measurement."""
        if not len(own := np.flatnonzero(self.is_pooled)):
            return
        widths = np.maximum(self.high - self.low, np.median((self.high - self.low)[own]))
        for row, is_beyond in enumerate(is_far[:, self.columns[own]]):
            if len(far := own[is_beyond]) > self.n_genes_tolerated:
                yield row, f"{len(far):,} of the assay's values: far outside {self.range_name}"
            elif len(far):
                values = X[row, self.columns[far]]
                is_wild = _are_codes(values) | (abs(values - self.mean[far]) > WILD * widths[far])
                if wild := [self.names[j] for j in far[is_wild]]:
                    yield row, f"{listing(wild, 3, quote=False)}: far outside {self.range_name}"

    def check_units(self, X: Floats, source: str) -> None:
        """Refuse a column whose bulk lies where no group of the training patients did."""
        if len(X) < MIN_ROWS_FOR_UNITS:
            return
        # The scale of genes that have a profile was checked in each sample.
        checked = np.flatnonzero(~(self.is_pooled & self.has_profile))
        values = X[:: -(-len(X) // MAX_ROWS_FOR_UNITS), self.columns[checked]]
        # Zero is the same in any unit, and a code for a missing value is referred by itself.
        values = np.where((values == 0) | is_usual_code(values), np.nan, values)
        ratios = {
            j: ratio
            for j, own in zip(checked.tolist(), values.T, strict=True)
            if (ratio := self._other_scale(j, own[~np.isnan(own)]))
        }
        if self.is_pooled[list(ratios)].sum() <= self.n_genes_tolerated:
            ratios = {j: ratio for j, ratio in ratios.items() if not self.is_pooled[j]}
        if len(ratios) > self.n_tolerated:
            sizes = [
                f"{self.names[j]!r} (about {float(f'{max(ratio, 1 / ratio):.2g}'):,g} times "
                f"{'larger' if ratio > 1 else 'smaller'})"
                for j, ratio in ratios.items()
            ]
            raise InputError(
                t"{source} seems to be in other units than the model's training data, in "
                t"{listing(sizes, quote=False)}. Convert the values, or use {Option('decimal')} "
                t"if their decimal mark was misread. If they are right, the model does not apply "
                t"to these patients.",
                "bad_values",
                [self.names[j] for j in ratios],
            )

    def _other_scale(self, j: int, values: Floats) -> float | None:
        """The ratio of the new size to the old, if it is more than a choice of patients gives."""
        if len(values) < MIN_ROWS_FOR_UNITS or values.min() == values.max():
            return None
        mean, deviation, middle = self.mean[j], self.deviation[j], np.median(np.abs(values))
        if not deviation > 0:
            return None
        if self.low[j] < 0 or not mean > 0:
            # Around zero, the size of the values is all there is to go by.
            ratio = middle / np.hypot(mean, deviation)
            return ratio if ratio > 5 or ratio < 1 / 40 else None
        if (values < 0).mean() > 0.5:
            return None
        centre = self.typical[j] if self.typical[j] > 0 else mean
        ratio = middle / centre
        # The spread of the logarithm, as a log-normal has it from either pair of totals.
        spread = np.sqrt(max(np.log1p((deviation / mean) ** 2), 2 * np.log(mean / centre)))
        times = max(ratio, 1 / ratio)
        is_outside = (values > self.high[j]) if ratio > 1 else (values < self.low[j])
        is_age = "age" in words_of(self.names[j])
        # Units may differ by little, as g/dL and mmol/L of haemoglobin do.
        if times > 1.3 and len(values) >= 20 and is_outside.mean() > 0.6 and not is_age:
            return ratio
        # An age changes units twelvefold at least, and a young cohort is half as old.
        if times < (5 if is_age else 2):
            return None
        min_spreads = 3 if times < 6 else 2 if ratio > 1 else 1.5
        if np.log(times) < (min_spreads + 3 / np.sqrt(len(values))) * spread:
            return None
        if ratio > 1:
            # A few cancers can hold all of a marker's high values, but they stay within range.
            return ratio if (values > self.high[j]).mean() > 0.2 else None
        # Small values may be the low end of a marker, a count or a percentage.
        is_few_or_whole = len(values) < 20 or not (values % 1).any()
        if is_few_or_whole and middle >= self.low[j] and mean - middle < 2 * deviation:
            return None
        return ratio if np.quantile(values, 0.95) < 0.75 * centre else None


class StatedRanges(Plausible):
    """The ranges that an equation states. It does not apply outside them."""

    range_name = "the equation's range"

    def __init__(self, predictors: Sequence[ColumnType]) -> None:
        self.kinds = list(predictors)
        ends = np.array([(kind.low, kind.high) for kind in predictors], np.float64)
        self.low, self.high = ends.T

    @override
    def outliers(self, X: Floats) -> tuple[Mask, Mask]:
        return np.zeros(X.shape, bool), self._is_outside(X).any(axis=1)

    def _is_outside(self, X: Floats) -> Mask:
        return (self.low > X) | (self.high < X)

    @override
    def check_units(self, X: Floats, source: str) -> None:
        n_known, n_outside = (~np.isnan(X)).sum(axis=0), self._is_outside(X).sum(axis=0)
        is_off = (n_known >= MIN_ROWS_FOR_UNITS) & (2 * n_outside > n_known)
        if kinds := list(compress(self.kinds, is_off)):
            ranges = [f"{k.name!r} ({k.low:g} to {f'{k.high:g} {k.unit}'.strip()})" for k in kinds]
            raise InputError(
                f"In {source}, most values lie outside the equation's range for "
                f"{listing(ranges, quote=False)}. Convert them to its units. If they are right, "
                "the equation does not apply to these patients.",
                "bad_values",
                [kind.name for kind in kinds],
            )


class RowSample:
    """Evenly spaced rows of a table that comes in parts, in memory that does not grow."""

    def __init__(self, n_columns: int) -> None:
        self.X, self._step, self._n_seen = np.empty((0, n_columns)), 1, 0

    def add(self, X: Floats) -> None:
        self.X = np.vstack([self.X, X[-self._n_seen % self._step :: self._step]])
        self._n_seen += len(X)
        while len(self.X) > MAX_ROWS_FOR_UNITS:
            self.X, self._step = self.X[::2].copy(), 2 * self._step
