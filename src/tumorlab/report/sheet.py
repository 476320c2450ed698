"""A page assembled from sections of text, tables and plots."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from matplotlib.axes import Axes

from tumorlab.exhibits.cells import count
from tumorlab.exhibits.figures import Gallery, Picture
from tumorlab.exhibits.table import Table


@dataclass
class Section:
    title: str
    paragraphs: list[str]
    tables: list[tuple[Sequence[str], list[list[str]]]] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)


class Sheet:
    def __init__(self) -> None:
        self.sections: list[Section] = []
        self.tables: dict[str, Table] = {}
        self.gallery = Gallery()

    def section(self, title: str, *paragraphs: str) -> None:
        self.sections.append(Section(title, list(paragraphs)))

    def table(self, name: str, header: Sequence[str], rows: Iterable[Iterable[str | int]]) -> None:
        cells = [[c if isinstance(c, str) else count(c) for c in row] for row in rows]
        self.sections[-1].tables.append((header, cells))
        self.tables[name] = Table(self.sections[-1].title, header, cells)

    @contextmanager
    def plot(
        self, name: str, caption: str, size: tuple[float, float] = (4.6, 3.4)
    ) -> Iterator[Axes]:
        with self.gallery.plot(name, caption, size) as axes:
            yield axes
        self.sections[-1].pictures.append(self.gallery.pictures[name])
