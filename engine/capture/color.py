"""Colour spaces, as ICC profiles, and the one conversion: from a file's values to linear Rec.709."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import imagecodecs
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..errors import DeLightError
from ..names import COLOR_SPACES

# x and y of red, green, blue and white, in the order of OpenEXR's `chromaticities`.
_REC709 = (0.64, 0.33, 0.3, 0.6, 0.15, 0.06, 0.3127, 0.329)
_P3 = (0.68, 0.32, 0.265, 0.69, 0.15, 0.06, 0.3127, 0.329)
_REC2020 = (0.708, 0.292, 0.17, 0.797, 0.131, 0.046, 0.3127, 0.329)
_ADOBE = (0.64, 0.33, 0.21, 0.71, 0.15, 0.06, 0.3127, 0.329)
_AP1 = (0.713, 0.293, 0.165, 0.83, 0.128, 0.044, 0.32168, 0.33767)
_AP0 = (0.7347, 0.2653, 0.0, 1.0, 0.0001, -0.077, 0.32168, 0.33767)

# Chromaticities and gamma. None is the sRGB curve.
_SPACES: dict[str, tuple[tuple[float, ...], float | None]] = {
    "srgb": (_REC709, None),
    "linear": (_REC709, 1.0),
    "display-p3": (_P3, None),
    "adobe-rgb": (_ADOBE, 563 / 256),
    "gamma-2.2": (_REC709, 2.2),
    "linear-p3": (_P3, 1.0),
    "linear-rec2020": (_REC2020, 1.0),
    "acescg": (_AP1, 1.0),
    "aces2065-1": (_AP0, 1.0),
}

_CURVE_STEPS = 65536


@dataclass(frozen=True)
class ColorSpace:
    """A curve and then a matrix. Read off the colour engine once, they convert far faster than it does."""

    name: str
    curve: NDArray[np.float32] | None  # linear values of evenly spaced codes; None if the codes are linear
    matrix: Tensor

    def to_linear(self, codes: NDArray[Any]) -> Tensor:
        """A file's values (H, W, 3) as linear Rec.709 (3, H, W). Colours outside that gamut have negative parts."""
        top = white_code(codes)
        if self.curve is None:
            values = codes.astype(np.float32) / np.float32(top)
        elif codes.dtype.kind == "u":
            values = self.curve[:: (_CURVE_STEPS - 1) // top].take(codes)
        else:
            floats = codes.astype(np.float32)
            steps = (np.nan_to_num(floats).clip(0, 1) * (_CURVE_STEPS - 1)).round().astype(np.intp)
            values = self.curve.take(steps) * np.maximum(floats, 1) ** 2.2
        linear = torch.from_numpy(values).permute(2, 0, 1)
        if torch.allclose(self.matrix, torch.eye(3), atol=2e-3):
            return linear
        return torch.tensordot(self.matrix, linear, 1)


def white_code(codes: NDArray[Any]) -> int:
    """The value that stands for white in pixels of this type."""
    return 256**codes.itemsize - 1 if codes.dtype.kind == "u" else 1


@cache
def named_space(name: str) -> ColorSpace:
    if name not in _SPACES:
        raise DeLightError(f"unknown colour space {name!r}: choose from {', '.join(COLOR_SPACES)}")
    return space_of(name, *_SPACES[name])


def space_of(name: str, chromaticities: tuple[float, ...] = _REC709, gamma: float | None = 1.0) -> ColorSpace:
    space = space_of_profile(name, _profile(chromaticities, gamma or 1.0))
    if gamma is None:
        return ColorSpace(name, space_of_profile(name, imagecodecs.cms_profile("srgb")).curve, space.matrix)
    return space


def space_of_profile(name: str, profile: bytes) -> ColorSpace:
    """The curve of the profile's greys and the matrix of its primaries."""
    ramp = np.linspace(0, 1, 1021, dtype=np.float32)
    if profile[16:20] == b"GRAY":
        curve, matrix = _convert(ramp[None], profile, "gray")[:, 1], np.eye(3, dtype=np.float32)
    else:
        curve = _convert(np.repeat(ramp[None, :, None], 3, 2), profile, "rgb")[:, 1]
        matrix = _convert(np.eye(3, dtype=np.float32)[None], profile, "rgb").T
    fine = np.interp(np.linspace(0, 1, _CURVE_STEPS), ramp, curve).astype(np.float32)
    return ColorSpace(name, None if np.abs(curve - ramp).max() < 2e-3 else fine, torch.from_numpy(matrix.copy()))


def _convert(codes: NDArray[np.float32], profile: bytes, model: str) -> NDArray[np.float32]:
    linear = imagecodecs.cms_transform(
        codes, profile, _profile(_REC709, 1.0), colorspace=model, outcolorspace="rgb", intent=1
    )
    return np.asarray(linear[0], np.float32)


def _profile(chromaticities: tuple[float, ...], gamma: float) -> bytes:
    rx, ry, gx, gy, bx, by, wx, wy = chromaticities
    primaries = [rx, ry, 1, gx, gy, 1, bx, by, 1]
    return bytes(imagecodecs.cms_profile("rgb", whitepoint=[wx, wy, 1], primaries=primaries, gamma=gamma))
