"""Bringing a new sample to the scale of the training samples, from its own values alone."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from tumorlab.assays.assay import Assay, Normalisation, depth_of
from tumorlab.assays.kinds import are_reads, is_unlogged
from tumorlab.assays.reference import Comparison, levels_of
from tumorlab.runtime.arrays import Floats

# With fewer genes, a sample has no distribution to compare.
MIN_COMPARED = 100
MIN_SHARE_OF_READS = 0.5
# Rank correlations with the training means. Platforms agree to 0.5 or more.
MIN_AGREEMENT = 0.3
# Times the greatest distance in training and, on another scale, times the usual one.
MAX_DISTANCE, MAX_RESCALED_DISTANCE = 1.25, 1.5
MAX_DEVIATIONS = 3
# The names of logarithms, and what brings each to base 2.
BASES = {"log2": 1.0, "natural log": 1 / np.log(2), "log10": np.log2(10)}

BY_RANK = "on another scale, and mapped by rank onto the training distribution"
Z_SCORES = (
    "read as z-scores and given the training means and deviations, which assumes the same mix of "
    "patients"
)
NO_COUNTS = "not raw counts, and scaled to a million as counts are"
DISTANT = (
    "unlike the training samples gene by gene, as on another platform, so drawn towards their "
    "means; the risk is only a ranking"
)
SHALLOW = "under half as deep as the training samples"
NEGATIVE = "negative here and there, which counts as missing"
NO_READS = "without a read"
NO_LIBRARY = (
    "without the rest of the library, which a sample's depth is counted from. Give the whole "
    "matrix of counts"
)
UNRELATED = (
    "in another order of size than in the training samples, as if the genes were misnamed, or "
    "centred, or ratios. Give the values as they were measured, under the same names"
)
OFF_SCALE = "on another scale than the training samples. Give them as those were given"


@dataclass(frozen=True)
class Sample:
    """`values` are of the expressed genes. With a `fault` they cannot be used, and are missing.

    Each of the `notes` and the fault completes "the values are".
    """

    values: Floats
    notes: tuple[str, ...] = ()
    is_referred: bool = False
    fault: str = ""


class Rescaler:
    """The samples of a file have the same genes as a rule, and share one `Comparison`."""

    def __init__(self, assay: Assay) -> None:
        self.assay = assay
        self.comparison = Comparison(assay.reference, np.ones(len(assay.expressed), bool))

    def __call__(self, library: Floats) -> Sample:
        """From a value for each of the assay's genes."""
        # Among the values of an unlogged sample, the odd negative one is a code.
        if (
            self.assay.kind != "as given"
            and 0 < (library < 0).mean() < 0.01
            and is_unlogged(library[library >= 0])
        ):
            sample = self(np.where(library < 0, np.nan, library))
            return replace(sample, notes=(*sample.notes, NEGATIVE), is_referred=True)
        values = library[self.assay.expressed].astype(np.float64)
        if not (is_known := ~np.isnan(values)).any():
            return Sample(values)
        self.comparison = self.comparison.of(is_known)
        sample = self._rescaled(library, values[is_known])
        values[is_known] = np.nan if sample.fault else sample.values
        return replace(sample, values=values, is_referred=sample.is_referred or bool(sample.fault))

    def _rescaled(self, library: Floats, given: Floats) -> Sample:
        assay, known = self.assay, self.comparison
        is_few = len(given) < min(MIN_COMPARED, len(assay.expressed) / 2)
        if assay.kind == "counts":
            has_library = assay.shares[~np.isnan(library)].sum() >= MIN_SHARE_OF_READS
            if is_few or (are_reads(given) and not has_library):
                return Sample(given, fault=NO_LIBRARY)
            if not given.any():
                return Sample(given, fault=NO_READS)
        own = self._as_trained(library, given)
        if is_few:
            return own if own and self._is_near(own) else Sample(given, fault=OFF_SCALE)
        if assay.has_profile and known.agreement(given) < MIN_AGREEMENT:
            if self._are_z_scores(given):
                return Sample(known.means + given * known.deviations, (Z_SCORES,), True)
            return Sample(given, fault=UNRELATED)
        usual, greatest = assay.reference.distances
        limit = MAX_DISTANCE * greatest
        if own and (assay.kind == "counts" or self._fits(own)):
            return self._within(limit, own)
        # The logarithms of CPM and of TPM are alike but for each gene's length.
        limit = min(limit, MAX_RESCALED_DISTANCE * usual)
        # Values around zero would fit under some factor or other.
        others = filter(
            self._fits,
            self._conversions(library, given) if assay.has_profile or known.levels[0] > 0 else (),
        )
        best = min(others, key=lambda each: known.distance(each.values), default=None)
        if assay.has_profile:
            ranked = Sample(known.by_rank(given), (BY_RANK,))
            if not best or known.distance(best.values) > 1.3 * known.distance(ranked.values):
                best = ranked
        return self._within(limit, best) if best else Sample(given, fault=OFF_SCALE)

    def _is_near(self, sample: Sample) -> bool:
        """A signature is too short to rescale, and can only be seen to lie far off."""
        known, assay = self.comparison, self.assay
        deviations = np.abs(sample.values - known.means) / known.units
        is_exempt = assay.kind == "as given" and not assay.has_profile
        return bool(
            is_exempt or np.median(deviations) <= MAX_DEVIATIONS * (1 + 1 / len(deviations))
        )

    def _as_trained(self, library: Floats, given: Floats) -> Sample | None:
        """None if these cannot be values such as the training samples had."""
        assay = self.assay
        if assay.kind == "as given":
            return Sample(given)
        if given.min() < 0:
            return None
        if assay.kind == "intensities":
            return Sample(assay.normalisation(given, 1))
        depth = depth_of(np.maximum(library, 0), assay.shares)
        is_estimated = not assay.is_whole and is_unlogged(given) and abs(depth / 1e6 - 1) > 0.01
        if not (is_estimated or are_reads(given)):
            return None
        values = assay.normalisation(np.maximum(library, 0), depth)[assay.expressed]
        notes = (SHALLOW,) * (depth < assay.low_depth / 2)
        return Sample(values[self.comparison.is_known], notes, depth < assay.low_depth / 10)

    def _conversions(self, library: Floats, given: Floats) -> Iterator[Sample]:
        """The changes of scale that lose nothing."""
        assay = self.assay
        # The base of values that were given as logarithms is not known.
        bases = BASES if assay.kind == "as given" else {"log2": 1.0}
        if not is_unlogged(given):
            for name, factor in BASES.items():
                for base, divisor in bases.items() if name == "log2" else [("log2", 1.0)]:
                    turned = f", and turned to {base}" * (name != base)
                    yield Sample(given * factor / divisor, (f"read as {name}{turned}",))
        elif given.min() >= 0 and assay.kind == "counts":
            depth = depth_of(library, assay.shares)
            yield Sample(Normalisation("counts")(given, depth), (NO_COUNTS,))
        elif given.min() >= 0 and assay.kind == "as given":
            for base, divisor in bases.items():
                for offset in (1, 0)[: 1 + (given.min() > 0)]:
                    note = f"unlogged, and turned to {base}{' after adding 1' * offset}"
                    yield Sample(np.log2(given + offset) / divisor, (note,))

    def _fits(self, sample: Sample) -> bool:
        """Whether its distribution is one that a training sample might have had."""
        shift = self.comparison.shift(levels_of(sample.values))
        by_chance = (0.5 if self.assay.has_profile else 4) / np.sqrt(len(sample.values))
        return bool(shift <= 1.5 * self.assay.reference.shifts + by_chance)

    def _within(self, limit: float, sample: Sample) -> Sample:
        """Each gene has its own bias on another platform, which one sample cannot show.

        It does show how large the biases are. Each gene keeps the share of its distance from the
        mean that is likely to be the patient's, as in a regression on a noisy measurement.
        """
        known = self.comparison
        if (distance := known.distance(sample.values)) <= limit:
            return sample
        excess = (distance / (known.reference.distances[0] + 1e-9)) ** 2 - 1
        bias = excess * np.median(known.units[known.is_steady]) ** 2
        kept = known.units**2 / (known.units**2 + bias)
        values = known.means + kept * (sample.values - known.means)
        return Sample(values, (*sample.notes, DISTANT), True)

    def _are_z_scores(self, given: Floats) -> bool:
        """Values that were only centred are larger in the genes that vary more."""
        size, spreads = np.sqrt(np.square(given).mean()), self.comparison.deviations
        if not (0.4 < size < 2.5 and abs(given.mean()) < 0.7 * size and np.ptp(spreads)):
            return False
        return bool(np.corrcoef(np.abs(given), spreads)[0, 1] < 0.2)
