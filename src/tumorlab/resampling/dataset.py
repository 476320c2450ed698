"""Rows to learn from."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from tumorlab.io.schema import ColumnType
from tumorlab.runtime.arrays import CELLS_IN_CACHE, Floats, Ints

# The rows of a table that is both larger and wider are not copied until they are read.
MAX_COPIED_CELLS, MAX_COPIED_COLUMNS = 2_500_000, 2500


def columns_worth_copying(n_rows: int) -> int:
    return max(MAX_COPIED_COLUMNS, MAX_COPIED_CELLS // max(n_rows, 1))


class _Cells:
    """`Dataset.X`, which is stored as a matrix and the rows of it that are meant, if not all."""

    def __get__(self, dataset: Dataset | None, owner: type) -> Any:
        if dataset is None:
            return self
        matrix, rows = dataset._stored
        if rows is not None:
            vars(dataset)["X"] = matrix = matrix[rows]
        return matrix

    def __set__(self, dataset: Dataset, cells: Floats | tuple[Floats, Ints]) -> None:
        vars(dataset)["X"] = cells


@dataclass(frozen=True, eq=False)
class Dataset:
    """Predictors with their classes, and the groups of rows that must stay in one fold.

    `n_levels[j]` is the number of categories that column j holds as codes, or 0 for numbers. Where
    there are images, `blocks` names the block of each column; it is "" for the table's own.
    `y_extra` is whatever else the outcome holds of each row, such as a follow-up time, and
    `times` are those at which a risk is then wanted. While X is as it was read, `types` holds
    each column's `ColumnType`.

    Folds of an expression matrix share its cells. Reading a fold's `X` copies them, so whatever
    comes before the columns are cut down uses `n_columns`, `columns` and `slabs`.
    """

    X: Floats
    y: Ints
    groups: Ints
    n_classes: int
    n_levels: Ints
    blocks: np.ndarray | None = None
    y_extra: np.ndarray | None = None
    times: tuple[float, ...] = ()
    types: np.ndarray | None = None

    @classmethod
    def of(cls, X: Floats, y: Ints, groups: Ints | None = None) -> Dataset:
        groups = np.arange(len(y)) if groups is None else groups
        return cls(X, y, groups, int(y.max()) + 1, np.zeros(X.shape[1], np.int64))

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def has_missing(self) -> bool:
        return any(np.isnan(slab).any() for slab in self.slabs())

    @property
    def _stored(self) -> tuple[Floats, Ints | None]:
        cells = vars(self)["X"]
        return cells if isinstance(cells, tuple) else (cells, None)

    @property
    def n_columns(self) -> int:
        return len(self.n_levels)

    def slabs(self) -> Iterator[Floats]:
        """X from left to right, a few columns at a time."""
        matrix, rows = self._stored
        width = max(CELLS_IN_CACHE // max(len(self), 1), 256)
        for start in range(0, self.n_columns, width):
            yield matrix[slice(None) if rows is None else rows, start : start + width]

    @property
    def truth(self) -> Dataset:
        """The rows without their predictors."""
        return self.columns(np.empty(0, np.int64))

    def rows(self, rows: np.ndarray) -> Dataset:
        extra = None if self.y_extra is None else self.y_extra[rows]
        matrix, own = self._stored
        places = rows if own is None else own[rows]
        is_shared = self.n_columns > columns_worth_copying(len(matrix))
        X: Any = (matrix, np.arange(len(matrix))[places]) if is_shared else matrix[places]
        return replace(self, X=X, y=self.y[rows], groups=self.groups[rows], y_extra=extra)

    def columns(self, columns: np.ndarray) -> Dataset:
        if np.array_equal(columns, np.arange(self.n_columns)):
            return self
        matrix, rows = self._stored
        X = matrix.take(columns, axis=1) if rows is None else matrix[np.ix_(rows, columns)]
        blocks = self.blocks_of(columns)
        types = None if self.types is None else self.types[columns]
        return replace(self, X=X, n_levels=self.n_levels[columns], blocks=blocks, types=types)

    def with_category(self, name: str, codes: Ints) -> Dataset:
        """With one more of the table's own columns."""
        levels, codes = np.unique(codes, return_inverse=True)
        kinds = [*self.column_types(), ColumnType(name, "category", tuple(map(str, levels)))]
        return replace(
            self,
            X=np.column_stack([self.X, codes]),
            n_levels=np.append(self.n_levels, len(levels)),
            blocks=None if self.blocks is None else np.append(self.blocks, ""),
            types=np.fromiter(kinds, object),
        )

    def column_types(self) -> list[ColumnType]:
        """Bare columns are named by their places, as scikit-learn names them."""
        if self.types is not None:
            return self.types.tolist()
        return [
            ColumnType(f"x{j}", "category" if n else "number", tuple(map(str, range(n))))
            for j, n in enumerate(self.n_levels)
        ]

    def block_names(self) -> np.ndarray:
        return np.full(self.n_columns, "") if self.blocks is None else self.blocks

    def blocks_of(self, columns: np.ndarray) -> np.ndarray | None:
        return None if self.blocks is None else self.blocks[columns]

    def with_numbers(self, X: Floats, blocks: np.ndarray | None = None) -> Dataset:
        n_levels = np.zeros(X.shape[1], np.int64)
        return replace(self, X=X, n_levels=n_levels, blocks=blocks, types=None)

    def transformed(self, step: Any) -> Dataset:
        """These rows, mapped by a step that is fitted to them."""
        return self.with_numbers(step.fit_step(self)(self.X))

    def class_counts(self) -> Ints:
        return np.bincount(self.y, minlength=self.n_classes)

    def one_hot(self) -> Floats:
        return np.eye(self.n_classes)[self.y]

    def at_most(self, n_rows: int, seed: int) -> Dataset:
        """A random part with the classes in proportion, and none of them lost."""
        if len(self) <= n_rows:
            return self
        generator = np.random.default_rng(seed)
        parts = []
        for k, count in enumerate(self.class_counts()):
            share = min(count, max(count * n_rows // len(self), 20))
            parts.append(generator.choice(np.flatnonzero(self.y == k), share, replace=False))
        return self.rows(np.sort(np.concatenate(parts)))


# Set afterwards, or the dataclass would take it for a default.
Dataset.X = _Cells()  # type: ignore[assignment]


def hot_deck(X: Floats, seed: int) -> Floats:
    """Fill each missing cell with its column's value in a random row that has one."""
    generator, X = np.random.default_rng(seed), X.copy()
    is_known = ~np.isnan(X)
    n_known = is_known.sum(axis=0)
    rows, columns = np.nonzero(~is_known & (n_known > 0))
    known = X.T[is_known.T]
    X[rows, columns] = known[
        (n_known.cumsum() - n_known)[columns] + generator.integers(n_known[columns])
    ]
    return X
