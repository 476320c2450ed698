"""What a model must remember about its images."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Imaging:
    """The columns that name each row's image, mask and region, and the encoder that was used."""

    image: str
    mask: str | None = None
    region: tuple[str, ...] = ()
    encoder: str | None = None

    @property
    def columns(self) -> list[str]:
        return [name for name in (self.image, self.mask, *self.region) if name is not None]
