"""What was noticed in the data, and what was done about it."""

from dataclasses import dataclass
from typing import Literal

from tumorlab.errors import Message, Option, Text

type Action = Literal["dropped", "grouped", "excluded", "set_missing", "reported"]


@dataclass(frozen=True)
class Finding:
    """Something that was noticed in the data. It goes into the report, so it quotes no cell.

    Attributes
    ----------
    kind : str
        What was noticed, such as ``"identifier"``.
    columns : tuple of str
        The columns concerned.
    action : {"dropped", "grouped", "excluded", "set_missing", "reported"}
        What was done about it.
    message : str
        Both, in words.
    files : tuple of str
        The images concerned. Only `audit` gives them, since a file's name may be a patient's.
    stops : bool
        Whether `train` refuses the study for it.
    is_overruled : bool
        Whether the columns would have been left out, but for the option `keep`.
    options : tuple of Option
        The options that the message offers.
    n_rows : int or None
        How many rows had no match in another file.
    joined_file : str or None
        The file that lacks those rows, or that alone has them.
    """

    kind: str
    columns: tuple[str, ...]
    action: Action
    message: Text
    files: tuple[str, ...] = ()
    stops: bool = False
    is_overruled: bool = False
    options: tuple[Option, ...] = ()
    n_rows: int | None = None
    joined_file: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "message", message := Message(self.message))
        object.__setattr__(self, "options", message.options or self.options)

    @property
    def text(self) -> Message:
        return Message(self.message)
