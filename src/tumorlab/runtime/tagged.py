"""Families of classes whose members are told apart by name in a saved record."""

from typing import Any, ClassVar, override


class Tagged:
    """A direct subclass starts a family, and `class Member(Family, kind="name")` joins it.

    A record holds its `kind` under the key `tag`, unless that is the `default_kind`.
    """

    tag: ClassVar[str] = "kind"
    default_kind: ClassVar[str | None] = None
    kind: ClassVar[str] = ""
    kinds: ClassVar[dict[str, Any]]

    @override
    def __init_subclass__(cls, kind: str = "", **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if Tagged in cls.__bases__:
            cls.kinds = {}
        if kind:
            cls.kind, cls.kinds[kind] = kind, cls
