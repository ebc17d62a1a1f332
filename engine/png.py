"""Writing sRGB PNGs."""

from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image

from .capture.srgb import encode_srgb


def write_png(path: Path, pixels: NDArray[np.float32]) -> None:
    """Linear premultiplied RGBA (H, W, 4)."""
    colour, alpha = torch.from_numpy(pixels).split(3, 2)
    straight = torch.cat([encode_srgb(colour / alpha.clamp(min=1e-6)), alpha], 2)
    Image.fromarray((straight * 255).round().byte().numpy()).save(path)
