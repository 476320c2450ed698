"""Rows to learn from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from tumorlab.io.schema import ColumnType
from tumorlab.runtime.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Dataset:
    """Predictors with their classes, and the groups of rows that must stay in one fold.

    `n_levels[j]` is the number of categories that column j holds as codes, or 0 for numbers. Where
    there are images, `blocks` names the block of each column; it is "" for the table's own.
    `y_extra` is whatever else the outcome holds of each row, such as a follow-up time, and
    `times` are those at which a risk is then wanted. While X is as it was read, `types` holds
    each column's `ColumnType`.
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
        return bool(np.isnan(self.X).any())

    @property
    def truth(self) -> Dataset:
        """The rows without their predictors."""
        return self.columns(np.empty(0, np.int64))

    def rows(self, rows: np.ndarray) -> Dataset:
        extra = None if self.y_extra is None else self.y_extra[rows]
        return replace(
            self, X=self.X[rows], y=self.y[rows], groups=self.groups[rows], y_extra=extra
        )

    def columns(self, columns: np.ndarray) -> Dataset:
        if np.array_equal(columns, np.arange(self.X.shape[1])):
            return self
        X, blocks = self.X.take(columns, axis=1), self.blocks_of(columns)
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
        return np.full(self.X.shape[1], "") if self.blocks is None else self.blocks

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
