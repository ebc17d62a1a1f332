"""A file's tags, as a colour space and a camera's settings."""

from typing import Any

import numpy as np
from PIL import ExifTags, Image

from ..errors import DeLightError
from .color import ColorSpace, named_space, space_of, space_of_profile
from .exif import Exif

# Colour-space tags of OpenEXR and OpenImageIO, by how they begin. "srgb" is left out: it is also their guess.
_TAGS = {
    "lin_ap1": "acescg",
    "acescg": "acescg",
    "lin_ap0": "aces2065-1",
    "aces2065": "aces2065-1",
    "lin_rec2020": "linear-rec2020",
    "lin_p3": "linear-p3",
    "lin": "linear",
    "scene_linear": "linear",
}


def tagged_space(spec: Any) -> ColorSpace | None:
    if (profile := spec.getattribute("ICCProfile")) is not None:
        return embedded_space(bytes(profile), spec.get_string_attribute("ICCProfile:profile_description"))
    if chromaticities := spec.getattribute("chromaticities"):
        return space_of("the file's chromaticities", chromaticities)
    tag = (spec.get_string_attribute("colorInteropID") or spec.get_string_attribute("oiio:ColorSpace")).lower()
    return next((named_space(name) for start, name in _TAGS.items() if tag.startswith(start)), None)


def embedded_space(profile: bytes, description: str = "") -> ColorSpace:
    try:
        return space_of_profile(description or "the embedded profile", profile)
    except (RuntimeError, ValueError) as error:
        raise DeLightError("its colour profile is damaged or not RGB: convert the picture to sRGB") from error


def _positive(tag: float) -> float | None:
    """Manual lenses and careless editors leave 0 or 1/0 in a tag."""
    return float(tag) if 0 < float(tag) < np.inf else None


def exif_of_spec(spec: Any) -> Exif:
    def number(name: str) -> float | None:
        return _positive(spec.get_float_attribute(name))

    width, height = number("Exif:PixelXDimension"), number("Exif:PixelYDimension")
    return Exif(
        number("ExposureTime"),
        number("FNumber"),
        number("Exif:PhotographicSensitivity") or number("Exif:ISOSpeedRatings"),
        number("Exif:FocalLengthIn35mmFilm"),
        (int(width), int(height)) if width and height else None,
    )


def exif_of_pillow(exif: Image.Exif) -> Exif:
    tags, tag = exif.get_ifd(ExifTags.IFD.Exif), ExifTags.Base
    names = (tag.ExposureTime, tag.FNumber, tag.ISOSpeedRatings, tag.FocalLengthIn35mmFilm)
    shutter, f_number, iso, focal = (_positive(np.ravel(tags.get(name, 0))[0]) for name in names)
    return Exif(shutter, f_number, iso, focal)
