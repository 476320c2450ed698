"""Finding a pretrained encoder's files: in a folder, in the local cache, or by one download."""

import hashlib
import logging
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from tumorlab.errors import InputError, Option
from tumorlab.io.imaging import Imaging
from tumorlab.runtime.extras import has_extra, require_extra

DEFAULT = "facebook/dinov2-small"
DEFAULT_REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
NONE = "none"
# Weights in any other format are pickles, which can run code.
FILES = ("config.json", "preprocessor_config.json", "*.safetensors", "*.safetensors.index.json")


@dataclass(frozen=True)
class EncoderFiles:
    """Its repr keys the cache of features, so it shows the files' content and not their place."""

    name: str = field(repr=False)
    revision: str | None = field(repr=False)
    folder: Path = field(repr=False)
    digest: str

    def recorded_in(self, imaging: Imaging) -> Imaging:
        return replace(
            imaging, encoder=self.name, encoder_revision=self.revision, encoder_digest=self.digest
        )


def choose_encoder(asked: str | None, *, by_default: bool) -> EncoderFiles | None:
    """The encoder that the user named; with `by_default`, ours if the `deep` extra is there."""
    if asked is None:
        return find_encoder(DEFAULT) if by_default and has_extra("deep") else None
    return None if asked.lower() == NONE else find_encoder(asked)


def encoder_of(imaging: Imaging, asked: str | None) -> EncoderFiles:
    """The very encoder that a model was trained with. `asked` may say where it now lies."""
    if asked is not None and asked.lower() == NONE:
        raise InputError(
            f"This model cannot score without its encoder, {imaging.encoder}.", "model"
        )
    if asked is None and not (imaging.encoder_revision or Path(str(imaging.encoder)).is_dir()):
        raise InputError(
            t"This model's encoder was in the folder {imaging.encoder}, which is gone. Say where "
            t"it is now with {Option('encoder', 'FOLDER')}.",
            "missing_file",
        )
    found = find_encoder(asked or str(imaging.encoder), imaging.encoder_revision)
    if found.digest != imaging.encoder_digest:
        raise InputError(
            t"{found.name} is not the encoder that this model was trained with, {imaging.encoder}: "
            t"their files differ. Name the right folder with {Option('encoder')}.",
            "model",
        )
    return found


def find_encoder(name: str, revision: str | None = None) -> EncoderFiles:
    require_extra("deep", f"The encoder {name}")
    folder = Path(name).expanduser()
    if folder.is_dir():
        name, revision = str(folder.resolve()), None
    else:
        folder = _from_hub(name, revision or (DEFAULT_REVISION if name == DEFAULT else None))
        revision = folder.name
    files = sorted(file for pattern in FILES for file in folder.glob(pattern))
    if not {".json", ".safetensors"} <= {file.suffix for file in files}:
        message = f"The encoder {name} must have a config.json and .safetensors weights."
        raise InputError(message, "missing_file", values=[name])
    stamps = tuple((file, file.stat().st_mtime_ns) for file in files)
    return EncoderFiles(name, revision, folder, _digest(stamps))


def _from_hub(name: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    try:
        needed = (*FILES[:2], "model.safetensors")
        cached = [try_to_load_from_cache(name, file, revision=revision) for file in needed]
        if all(isinstance(file, str) for file in cached):
            return Path(str(cached[0])).parent
        logging.getLogger("tumorlab").warning(
            "Downloading the encoder %s from Hugging Face, once. No data of yours is sent.", name
        )
        return Path(snapshot_download(name, revision=revision, allow_patterns=list(FILES)))
    except Exception as error:
        # The hub's client has many errors for a wrong name and for no network.
        raise InputError(
            t"The encoder {name!r} is not a folder, and could not be downloaded "
            t"({type(error).__name__}). Copy its files to a folder and give "
            t"{Option('encoder', 'FOLDER')}, or train without one: {Option('encoder', NONE)}.",
            "missing_file",
        ) from error


@lru_cache(maxsize=8)
def _digest(stamps: tuple[tuple[Path, int], ...]) -> str:
    whole = hashlib.sha256()
    for path, _ in stamps:
        with path.open("rb") as file:
            whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()
