"""Writing PNGs."""

from pathlib import Path

import imagecodecs
import numpy as np
import torch
from numpy.typing import NDArray

from .capture.srgb import encode_srgb


def write_png(path: Path, pixels: NDArray[np.float32]) -> None:
    """Linear premultiplied RGBA (H, W, 4), as sRGB."""
    colour, alpha = torch.from_numpy(pixels).split(3, 2)
    straight = torch.cat([encode_srgb(colour / alpha.clamp(min=1e-6)), alpha], 2)
    write_codes(path, (straight * 255).round().byte().numpy())


def write_codes(path: Path, codes: NDArray[np.uint8 | np.uint16]) -> None:
    path.write_bytes(imagecodecs.png_encode(np.ascontiguousarray(codes), level=1, filter=imagecodecs.PNG.FILTER.SUB))
