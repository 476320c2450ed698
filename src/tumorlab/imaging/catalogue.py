"""Every feature extractor. To add one, declare it in EXTRACTORS."""

from tumorlab.errors import InputError, listing
from tumorlab.imaging import encoder, fingerprints, intensity, mammogram, shape, texture
from tumorlab.imaging.declaration import Extractor

FINGERPRINT = Extractor("fingerprint", 1, fingerprints.fingerprint, is_named=False)
EXTRACTORS = [
    Extractor("texture", 1, texture.texture),
    Extractor("intensity", 1, intensity.intensity),
    Extractor("shape", 1, shape.shape, ("outline",)),
    Extractor("basic texture", 1, texture.bcicm_texture),
    Extractor("cleaned texture", 1, mammogram.cleaned_texture),
    Extractor("pixels", 1, mammogram.network_pixels, is_named=False),
    Extractor("encoder", 1, encoder.encode, ("encoder",), is_named=False, occlude=encoder.occlude),
    FINGERPRINT,
]


def extractor_named(name: str) -> Extractor:
    known = {extractor.name: extractor for extractor in EXTRACTORS}
    if name not in known:
        message = f"This tumorlab cannot measure {name!r}, only {listing(known)}. Upgrade it."
        raise InputError(message, "model", values=[name])
    return known[name]
