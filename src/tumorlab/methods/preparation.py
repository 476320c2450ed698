"""The steps that bring a table to each sort of member in a blend, whatever the outcome."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

from tumorlab.estimators import Screen, TreePreparer, Unskewer
from tumorlab.estimators.blocks import Balance, Blocks
from tumorlab.estimators.relevance import WIDE
from tumorlab.estimators.subsampling import RowSubsampler
from tumorlab.methods.classifiers import PREPARE
from tumorlab.methods.declaration import PLAIN_BLOCKS, DataShape, SearchSpace, Step, step

# Smooth models have learnt what they can from this many rows; trees go on learning.
ENOUGH_ROWS = 30_000
MAX_TREE_CELLS = 40_000_000
MAX_LINEAR_CELLS = 20_000_000
BLOCKS = (*PLAIN_BLOCKS, "encoder")


@dataclass(frozen=True)
class Preparation:
    """`smooth` ends by unskewing. All but `linear` screen a wide table."""

    linear: SearchSpace
    plain: SearchSpace
    smooth: SearchSpace
    for_trees: SearchSpace

    @classmethod
    def of(cls, shape: DataShape) -> Preparation:
        is_wide = shape.n_columns > WIDE
        n_linear = min(ENOUGH_ROWS, max(2000, MAX_LINEAR_CELLS // shape.n_columns))
        long = thinned(shape, max(ENOUGH_ROWS, MAX_TREE_CELLS // shape.n_columns))
        plain = (*long, PREPARE, step(Screen, n_screened=WIDE)) if is_wide else (*long, PREPARE)
        return cls(
            linear=(*thinned(shape, n_linear), PREPARE),
            plain=plain,
            smooth=(*plain, *thinned(shape, ENOUGH_ROWS), step(Unskewer)),
            for_trees=(*long, step(TreePreparer))
            if shape.marks_missing and not is_wide
            else (*plain, step(Unskewer)),
        )


def thinned(shape: DataShape, n_rows: int) -> SearchSpace:
    return (step(RowSubsampler, n_rows=n_rows),) if shape.n_rows > n_rows else ()


def image_members(
    shape: DataShape,
    ridge: Callable[[float], Step],
    for_columns: Callable[[DataShape], Mapping[str, SearchSpace]],
) -> dict[str, SearchSpace]:
    """Few patients and thousands of features call for ridge models, with little to choose.

    `ridge` takes a typical penalty, and `for_columns` gives the members for a table's own.
    """

    def on(blocks: Iterable[str], penalty: float) -> SearchSpace:
        return step(Blocks, blocks=tuple(blocks)), PREPARE, step(Balance), ridge(penalty)

    hand_made = [block for block in shape.blocks if block not in ("", "encoder")]
    members = {"all features": on(shape.blocks, 0.3)}
    if "encoder" in shape.blocks:
        members["encoder"] = on(["encoder"], 1.0)
    if 0 < len(hand_made) < len(shape.blocks):
        members["hand-made features"] = on(hand_made, 0.3)
    if "" in shape.blocks:
        table = replace(shape, n_rows=min(shape.n_rows, ENOUGH_ROWS), n_columns=shape.blocks[""])
        for name, space in for_columns(table).items():
            members[f"columns, {name}"] = (step(Blocks), *space)
    return members
