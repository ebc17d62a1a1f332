"""A photograph as Blender can show it: upright, and in sRGB or linear Rec.709."""

import math
from pathlib import Path

import numpy as np

from .capture.photo import Box, Photo
from .capture.srgb import encode_srgb
from .exr import write_exr
from .png import write_codes

_BAND_ROWS = 256


def write_plate(photo: Photo, stem: Path, largest: int | None = None) -> tuple[Path, int]:
    """The file, and the photo's pixels to each of its own. With `largest` it is a well exposed PNG."""
    step, gain = math.ceil(max(photo.width, photo.height) / largest) if largest else 1, 1.0
    if largest:
        gain = max(float(photo.limited), 0.8 / (float(photo.overview(128)[0].quantile(0.97)) + 1e-20))
    floats = not photo.limited and not largest
    pixels = np.empty((-(-photo.height // step), -(-photo.width // step), 3), np.float16 if floats else np.uint8)
    for top in range(0, len(pixels), _BAND_ROWS):
        box = Box(0, top * step, photo.width, min(_BAND_ROWS * step, photo.height - top * step))
        values = photo.region(box, step).radiance[0].permute(1, 2, 0)
        pixels[top : top + _BAND_ROWS] = values.clamp(max=6e4) if floats else (encode_srgb(values * gain) * 255).round()
    path = stem.with_suffix(".exr" if floats else ".png")
    if floats:
        write_exr(path, pixels)
    else:
        write_codes(path, pixels.view(np.uint8))
    return path, step
