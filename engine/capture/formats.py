"""Decoding files: OpenImageIO for all that it reads, libheif for HEIC and LibRaw for camera raw."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import OpenImageIO as oiio
from numpy.typing import NDArray
from PIL import ExifTags, Image

from ..errors import DeLightError
from ..pictures import HEIF, RAW
from .color import ColorSpace, named_space, space_of, space_of_profile
from .exif import Exif

MAX_MEGAPIXELS = 256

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
# Colour primaries of ITU-T H.273, as HEIC files give them.
_HEIF_PRIMARIES = {1: "srgb", 12: "display-p3"}
_HEIF_HDR_TRANSFERS = (16, 18)


@dataclass(frozen=True)
class Decoded:
    """Upright pixels as the file stores them: 8 or 16 bits, half or float."""

    codes: NDArray[Any]  # (H, W, 3)
    alpha: NDArray[Any] | None = None  # (H, W)
    space: ColorSpace | None = None  # if the file says
    exif: Exif = field(default_factory=Exif)
    layered_matcap: bool = False


def decode(path: Path) -> Decoded:
    if not path.is_file():
        raise DeLightError("it is a folder, not a picture" if path.is_dir() else "there is no such file")
    if path.stat().st_size == 0:
        raise DeLightError("the file is empty")
    suffix = path.suffix.lower()
    return (_decode_heif if suffix in HEIF else _decode_raw if suffix in RAW else _decode_common)(path)


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_MEGAPIXELS * 1e6:
        raise DeLightError(f"{width} x {height} pixels is over the limit of {MAX_MEGAPIXELS} megapixels: crop it")


def _unreadable(cause: object) -> DeLightError:
    return DeLightError(f"it is damaged, cut short or not a picture ({str(cause).strip().splitlines()[0]})")


def _decode_common(path: Path) -> Decoded:
    hints = oiio.ImageSpec()
    hints.attribute("oiio:UnassociatedAlpha", 1)
    oiio.attribute("limits:imagesize_MB", 0)  # the limit in pixels gives the clearer message
    file = oiio.ImageInput.open(str(path), hints)
    if file is None:
        raise _unreadable(oiio.geterror())
    try:
        spec = file.spec()
        for width, height in ((spec.width, spec.height), (spec.full_width, spec.full_height)):
            _check_size(width, height)
        layers = _layers(file)
        layered_matcap = {"diffuse", "specular"} <= layers.keys()
        if layered_matcap:
            codes, alpha = sum(_read_layer(file, layers[name])[0] for name in ("diffuse", "specular")), None
        else:
            codes, alpha = _read_layer(file, layers[_beauty(list(layers))])
    finally:
        file.close()
    orientation = spec.get_int_attribute("Orientation", 1)
    alpha = None if alpha is None else _upright(alpha, orientation)
    return Decoded(_upright(np.asarray(codes), orientation), alpha, _tagged_space(spec), _exif(spec), layered_matcap)


Layer = tuple[int, dict[str, int]]  # a part of the file, and the index there of each channel


def _layers(file: Any) -> dict[str, Layer]:
    """Every group of channels that can be a picture. Only an EXR's further parts are layers: a TIFF's are previews."""
    layers: dict[str, Layer] = {}
    part = 0
    while (part == 0 or file.format_name() == "openexr") and file.seek_subimage(part, 0):
        spec = file.spec()
        for index, channel in enumerate(spec.channelnames):
            layer, _, name = channel.rpartition(".")
            layer = layer or (spec.get_string_attribute("name") if part else "")
            layers.setdefault(layer.lower(), (part, {}))[1][name.upper()] = index
        part += 1
    colour = {name: layer for name, layer in layers.items() if {"R", "G", "B"} <= layer[1].keys()}
    grey = {name: layer for name, layer in layers.items() if len(layer[1].keys() - {"A"}) == 1}
    if not colour and not grey:
        raise DeLightError("it has no RGB or grey channels")
    return colour or grey


def _beauty(names: list[str]) -> str:
    for pattern in ("", r"(.*\.)?(composite\.combined|image)", r"(.*\.)?(combined|beauty|rgba?)"):
        if matches := [name for name in names if re.fullmatch(pattern, name)]:
            return matches[0]
    if len(names) > 1:
        raise DeLightError(f"none of its layers ({', '.join(names)}) is the finished picture: save that one alone")
    return names[0]


def _read_layer(file: Any, layer: Layer) -> tuple[NDArray[Any], NDArray[Any] | None]:
    part, channels = layer
    file.seek_subimage(part, 0)
    spec = file.spec()
    _check_size(spec.width, spec.height)
    kind = spec.format if str(spec.format) in ("uint8", "uint16", "half") else oiio.FLOAT
    first = min(channels.values())
    pixels = file.read_image(part, 0, first, max(channels.values()) + 1, kind)
    # A JPEG that was cut short decodes to grey rows, and only the error says so.
    if (error := file.geterror()) or pixels is None:
        raise _unreadable(error or "no pixels")
    if pixels.ndim != 3:
        raise DeLightError("it is a volume, not a picture")
    if file.format_name() == "openexr":
        pixels = _in_display_window(pixels, spec)
    grey = min(index for name, index in channels.items() if name != "A")
    order = [channels.get(name, grey) - first for name in "RGB"]
    codes = pixels[..., :3] if order == [0, 1, 2] else pixels[..., order]
    return codes, pixels[..., channels["A"] - first] if "A" in channels else None


def _in_display_window(pixels: NDArray[Any], spec: Any) -> NDArray[Any]:
    """An EXR may store only the box around its content, or more than its frame."""
    left, top = spec.x - spec.full_x, spec.y - spec.full_y
    if (left, top, spec.width, spec.height) == (0, 0, spec.full_width, spec.full_height):
        return pixels
    frame = np.zeros((spec.full_height, spec.full_width, pixels.shape[2]), pixels.dtype)
    shown = pixels[max(0, -top) : max(0, spec.full_height - top), max(0, -left) : max(0, spec.full_width - left)]
    frame[max(0, top) :, max(0, left) :][: shown.shape[0], : shown.shape[1]] = shown
    return frame


def _upright(pixels: NDArray[Any], orientation: int) -> NDArray[Any]:
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    return pixels[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]


def _tagged_space(spec: Any) -> ColorSpace | None:
    if (profile := spec.getattribute("ICCProfile")) is not None:
        return _embedded(bytes(profile), spec.get_string_attribute("ICCProfile:profile_description"))
    if chromaticities := spec.getattribute("chromaticities"):
        return space_of("the file's chromaticities", chromaticities)
    tag = (spec.get_string_attribute("colorInteropID") or spec.get_string_attribute("oiio:ColorSpace")).lower()
    return next((named_space(name) for start, name in _TAGS.items() if tag.startswith(start)), None)


def _embedded(profile: bytes, description: str = "") -> ColorSpace:
    try:
        return space_of_profile(description or "the embedded profile", profile)
    except (RuntimeError, ValueError) as error:
        raise DeLightError("its colour profile is damaged or not RGB: convert the picture to sRGB") from error


def _positive(tag: float) -> float | None:
    """Manual lenses and careless editors leave 0 or 1/0 in a tag."""
    return float(tag) if 0 < float(tag) < np.inf else None


def _exif(spec: Any) -> Exif:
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


def _pillow_exif(exif: Image.Exif) -> Exif:
    tags, tag = exif.get_ifd(ExifTags.IFD.Exif), ExifTags.Base
    names = (tag.ExposureTime, tag.FNumber, tag.ISOSpeedRatings, tag.FocalLengthIn35mmFilm)
    shutter, f_number, iso, focal = (_positive(np.ravel(tags.get(name, 0))[0]) for name in names)
    return Exif(shutter, f_number, iso, focal)


def _decode_heif(path: Path) -> Decoded:
    import pillow_heif

    try:
        file = pillow_heif.open_heif(path, convert_hdr_to_8bit=False)
        _check_size(*file.size)
        pixels = np.atleast_3d(np.asarray(file))  # libheif has turned it upright
    except (ValueError, EOFError, SyntaxError, RuntimeError) as error:
        raise _unreadable(error) from error
    nclx = file.info.get("nclx_profile") or {}
    if nclx.get("transfer_characteristics") in _HEIF_HDR_TRANSFERS:
        raise DeLightError("PQ and HLG pictures are graded for a display: export a linear EXR, or use the raw file")
    name = _HEIF_PRIMARIES.get(nclx.get("color_primaries", 0))
    space = _embedded(file.info["icc_profile"]) if file.info.get("icc_profile") else named_space(name) if name else None

    tags = Image.Exif()
    tags.load(file.info.get("exif") or b"")
    codes = pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., [0, 0, 0]]
    return Decoded(codes, pixels[..., -1] if file.has_alpha else None, space, _pillow_exif(tags))


def _decode_raw(path: Path) -> Decoded:
    import rawpy

    try:
        with path.open("rb") as file, rawpy.RawPy() as raw:
            raw.open_buffer(file)
            _check_size(raw.sizes.width, raw.sizes.height)
            # Linear, at the camera's white balance, with the sensor's full scale as white.
            codes = raw.postprocess(
                gamma=(1, 1),
                no_auto_bright=True,
                adjust_maximum_thr=0.0,
                use_camera_wb=True,
                output_bps=16,
                demosaic_algorithm=rawpy.DemosaicAlgorithm.PPG,
            )
            shot, focal, tags = raw.other, None, Image.Exif()
            # LibRaw keeps no 35 mm focal length. Most raw files are TIFFs, and the others go without.
            with suppress(SyntaxError):
                file.seek(0)
                tags.load_from_fp(file)
                focal = _pillow_exif(tags).focal_35mm
    except rawpy.LibRawError as error:
        raise _unreadable(error.args[0].decode() if isinstance(error.args[0], bytes) else error) from error
    return Decoded(codes, None, named_space("linear"), Exif(shot.shutter_speed, shot.aperture, shot.iso_speed, focal))
