"""Decoding files: OpenImageIO for all that it reads, libheif for HEIC and LibRaw for camera raw."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import OpenImageIO as oiio
from numpy.typing import NDArray
from PIL import Image

from ..errors import DeLightError
from ..pictures import HEIF, RAW
from .color import ColorSpace, named_space
from .exif import Exif
from .tags import embedded_space, exif_of_pillow, exif_of_spec, tagged_space

MAX_MEGAPIXELS = 256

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
    return Decoded(
        _upright(np.asarray(codes), orientation), alpha, tagged_space(spec), exif_of_spec(spec), layered_matcap
    )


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
    profile = file.info.get("icc_profile")
    space = embedded_space(profile) if profile else named_space(name) if name else None

    tags = Image.Exif()
    tags.load(file.info.get("exif") or b"")
    codes = pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., [0, 0, 0]]
    return Decoded(codes, pixels[..., -1] if file.has_alpha else None, space, exif_of_pillow(tags))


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
                focal = exif_of_pillow(tags).focal_35mm
    except rawpy.LibRawError as error:
        raise _unreadable(error.args[0].decode() if isinstance(error.args[0], bytes) else error) from error
    return Decoded(codes, None, named_space("linear"), Exif(shot.shutter_speed, shot.aperture, shot.iso_speed, focal))
