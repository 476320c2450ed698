"""An assay as the model file stores it, and the normalisation of its samples."""

import zlib
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tumorlab.runtime.arrays import Floats, Ints
from tumorlab.scoring.base import require, within

type Kind = Literal["counts", "intensities", "as given"]
SCALES = {"counts": "log2 CPM", "intensities": "log2", "as given": ""}
MIN_PROFILE = 0.7


@dataclass(frozen=True)
class Normalisation:
    """Each sample's values are a function of that sample alone.

    `offset` is added before the logarithm. Counts beyond a `common_depth` are thinned to it.
    """

    kind: Kind
    offset: float = 1.0
    common_depth: float | None = None

    @property
    def scale(self) -> str:
        return SCALES[self.kind]

    def __call__(self, values: Floats, depth: float) -> Floats:
        """One sample. The result has single precision, in which a whole study is held."""
        if self.kind == "as given":
            return values
        values = values.astype(np.float32).astype(np.float64)
        if self.common_depth:
            values, depth = (
                thinned(values, self.common_depth / depth),
                min(depth, self.common_depth),
            )
        if self.kind == "counts":
            values = values * (1e6 / depth)
        return np.log2(values + self.offset).astype(np.float32).astype(np.float64)


def thinned(counts: Floats, share: float) -> Floats:
    """What sequencing this share of the reads would have given.

    Scaling cannot hide depth, since a shallow sample has more zeros and more noise. The draws are
    seeded by the counts, and come from the generator whose stream NumPy has frozen.
    """
    whole = np.nan_to_num(counts).round().astype("<i8")
    drawn = np.random.RandomState(zlib.crc32(whole.tobytes())).binomial(whole, min(share, 1))
    return np.where(np.isnan(counts), np.nan, drawn)


@dataclass(frozen=True, eq=False)
class Reference:
    """Totals of the training samples, after normalisation, that a new sample is set against.

    The arrays have an entry for each expressed gene, and `quantiles` a row for each of some even
    shares. `shifts` is how far the samples' quantiles strayed from those of all genes together.
    `distances` are the usual and the greatest distance of a sample from the `means`, and
    `agreement` is the usual rank correlation with them.
    """

    means: Floats
    deviations: Floats
    quantiles: Floats
    shifts: float
    distances: tuple[float, ...]
    agreement: float


@dataclass(frozen=True, eq=False)
class Assay:
    """`genes` are all of its columns, whichever a model uses, and `expressed` are places in them.

    `shares` is each gene's usual share of a sample's reads, and `low_depth` is about the least
    that was trained on. Counts are not `is_whole` where all were estimated. `missing` lists the
    user's codes for a gap.
    """

    normalisation: Normalisation
    genes: tuple[str, ...]
    expressed: Ints
    shares: Floats
    reference: Reference
    low_depth: float = 0.0
    is_whole: bool = False
    missing: tuple[str, ...] = ()
    decimal: str | None = None

    def __post_init__(self) -> None:
        known, n_genes, own = self.reference, len(self.genes), self.normalisation
        require(len(set(self.genes)) == n_genes and self.shares.shape == (n_genes,), "genes")
        require(self.expressed.ndim == 1 and within(self.expressed, n_genes), "expressed genes")
        shapes = {known.means.shape, known.deviations.shape, known.quantiles.shape[1:]}
        require(shapes == {self.expressed.shape} and known.quantiles.size, "reference")
        require(len(known.distances) == 2 and (known.deviations >= 0).all(), "reference")
        require(own.offset > 0 and (own.common_depth or 1) > 0 and self.shares.min() >= 0, "assay")

    @property
    def kind(self) -> Kind:
        return self.normalisation.kind

    @property
    def has_profile(self) -> bool:
        """Whether some genes are high in every sample and others low, as no z-scores are."""
        return self.reference.agreement >= MIN_PROFILE

    @property
    def noun(self) -> str:
        return "gene" if self.has_profile or self.kind != "as given" else "column"


def depth_of(counts: Floats, shares: Floats) -> float:
    """A sample's reads. A gene with no value is taken to hold its usual share of them."""
    is_missing = np.isnan(counts)
    total = counts.astype(np.float32).sum(where=~is_missing, dtype=np.float64)
    return float(total / max(1 - shares[is_missing].sum(), 1e-9))
