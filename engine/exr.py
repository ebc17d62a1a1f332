"""Writing linear Rec.709 EXRs."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import OpenEXR
from numpy.typing import NDArray

from .errors import DeLightError


def write_exr(path: Path, pixels: NDArray[Any]) -> None:
    """Grey, RGB or RGBA (H, W, C), losslessly, as half or float after the array's type."""
    OpenEXR.set_global_thread_count(os.cpu_count() or 1)
    header = {
        "compression": OpenEXR.PIZ_COMPRESSION,
        "type": OpenEXR.scanlineimage,
        "colorInteropID": "lin_rec709_scene",
    }
    name = "RGBA"[: pixels.shape[2]] if pixels.shape[2] > 1 else "Y"
    channels = {name: np.ascontiguousarray(pixels[..., 0] if name == "Y" else pixels)}
    try:
        OpenEXR.File(header, channels).write(str(path))
    except RuntimeError as error:
        raise DeLightError(f"cannot write {path.name}: {error}") from error
