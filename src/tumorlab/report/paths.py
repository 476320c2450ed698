"""A full path may name a user or a machine, which a manuscript should not."""

from pathlib import PureWindowsPath


def without_folder(text: str) -> str:
    """The last part of a full path, and other text as it is. Windows' rules read POSIX too."""
    path = PureWindowsPath(text)
    return path.name if path.anchor and len(path.parts) > 2 else text
