"""A photograph: kept as its file stores it, and made linear only where it is looked at."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from ..errors import DeLightError, naming
from .color import ColorSpace, named_space, white_code
from .exif import Exif
from .formats import decode

# The share of white, in linear terms, from which a value is only a lower bound. JPEG noise frays the plateau.
CLIPPED_FROM = 0.96
_BAND_PIXELS = 1 << 19


@dataclass(frozen=True)
class Box:
    """Whole pixels. It may reach outside the picture."""

    left: int
    top: int
    width: int
    height: int


@dataclass(frozen=True)
class Region:
    """A box of a photo, as (1, C, H, W)."""

    radiance: Tensor  # linear Rec.709, 0 where nothing was seen
    clipped: Tensor  # bool, for each channel
    seen: Tensor  # bool: inside the frame, opaque and a valid number
    invalid: int  # how many pixels were NaN, infinite or negative


@dataclass(frozen=True)
class Photo:
    path: Path
    codes: NDArray[Any]  # (H, W, 3), upright
    alpha: NDArray[Any] | None
    space: ColorSpace
    tagged: bool  # False if the colour space was assumed
    limited: bool  # whether white is the most that it can hold
    exif: Exif
    layered_matcap: bool = False

    @property
    def width(self) -> int:
        return int(self.codes.shape[1])

    @property
    def height(self) -> int:
        return int(self.codes.shape[0])

    @property
    def display_referred(self) -> bool:
        """Whether a camera's tone curve may be in the values. Linear integers come straight from a sensor."""
        return self.limited and (self.space.curve is not None or self.codes.dtype.kind == "f")

    def region(self, box: Box, stride: int = 1, mask: NDArray[np.bool_] | None = None) -> Region:
        """Every `stride`-th pixel of a box, converted a band at a time to keep memory low."""
        rows, columns = (
            np.arange(box.top, box.top + box.height, stride),
            np.arange(box.left, box.left + box.width, stride),
        )
        radiance = torch.zeros(1, 3, len(rows), len(columns))
        clipped = torch.zeros_like(radiance, dtype=torch.bool)
        seen = torch.zeros_like(clipped[:, :1])
        top, bottom = np.searchsorted(rows, [0, self.height])
        left, right = np.searchsorted(columns, [0, self.width])
        invalid, band = 0, max(1, _BAND_PIXELS // len(columns))
        for start in range(top, bottom if right > left else top, band):
            end = min(start + band, bottom)
            source = np.s_[rows[start] : rows[end - 1] + 1 : stride, columns[left] : columns[right - 1] + 1 : stride]
            target = np.s_[0, :, start:end, left:right]
            codes = np.ascontiguousarray(self.codes[source])
            linear, valid = self.space.to_linear(codes), torch.ones(codes.shape[:2], dtype=torch.bool)
            if codes.dtype.kind == "f":
                # One negative channel is a colour outside the gamut; a negative sum is no colour at all.
                total = linear.sum(0)
                valid = total.isfinite() & (total > -1e-4 * linear.nan_to_num(0, 0, 0).abs().mean())
                invalid += int((~valid).sum())
            if self.alpha is not None:
                valid &= torch.from_numpy(self.alpha[source] >= 0.98 * white_code(self.alpha))
            if mask is not None:
                valid &= torch.from_numpy(np.ascontiguousarray(mask[source]))
            if self.limited:
                clipped[target] = torch.from_numpy(codes >= self._clipped_code).permute(2, 0, 1)
            if not valid.all():
                linear = torch.where(valid, linear, 0)
                clipped[target] &= valid
            radiance[target], seen[target] = linear.clamp_(min=0), valid
        return Region(radiance, clipped, seen, invalid)

    def preview(self, box: Box, step: int) -> tuple[Tensor, Tensor]:
        """A box at 1 / step of its size, from a few pixels of each cell: radiance, and the share that was seen."""
        stride = stride_for(step)
        region = self.region(box, stride)
        layers = torch.cat([region.radiance, region.seen], 1)
        layers = F.avg_pool2d(layers, step // stride, ceil_mode=True) if step > stride else layers
        return layers[:, :3] / layers[:, 3:].clamp(min=1e-6), layers[:, 3:]

    def overview(self, size: int) -> tuple[Tensor, Tensor, int]:
        """A preview of the whole frame at most `size` pixels long, and its step."""
        step = quick_step(max(self.width, self.height) / size)
        return *self.preview(Box(0, 0, self.width, self.height), step), step

    @property
    def _clipped_code(self) -> float:
        curve = self.space.curve
        share = CLIPPED_FROM if curve is None else np.searchsorted(curve, CLIPPED_FROM) / (len(curve) - 1)
        return float(share * white_code(self.codes))


def box_around(x: float, y: float, reach: float, least_step: float) -> tuple[Box, int]:
    """A square about a point, and a step for `preview` that divides it."""
    step = quick_step(least_step)
    half = math.ceil(reach / step) * step
    return Box(round(x) - half, round(y) - half, 2 * half, 2 * half), step


def quick_step(least: float) -> int:
    """A whole step of at least this, even when it is large so that `preview` can skip pixels."""
    return math.ceil(least) if least <= 3 else 2 * math.ceil(least / 2)


def stride_for(step: int) -> int:
    """The largest that still reads two pixels along each side of a cell."""
    return max((d for d in range(1, step // 2 + 1) if step % d == 0), default=1)


def read_photo(path: Path, color_space: str | None = None, allow_black: bool = False) -> Photo:
    """Untagged integers are sRGB and untagged floats linear Rec.709. `color_space` overrides any tag."""
    chosen = named_space(color_space) if color_space else None
    with naming(path):
        file = decode(path)
        floats = file.codes.dtype.kind == "f"
        if not allow_black and not (file.codes[::8, ::8] > 0).any() and not (file.codes > 0).any():
            raise DeLightError("the picture is all black")
    space = chosen or file.space or named_space("linear" if floats else "srgb")
    alpha = file.alpha if file.alpha is not None and (file.alpha < 0.98 * white_code(file.alpha)).any() else None
    limited = not floats or _stops_at_white(file.codes)
    return Photo(path, file.codes, alpha, space, bool(chosen or file.space), limited, file.exif, file.layered_matcap)


def read_mask(path: Path, width: int, height: int) -> NDArray[np.bool_]:
    """True where the mask is white and opaque."""
    with naming(path):
        file = decode(path)
        if file.codes.shape[:2] != (height, width):
            size = f"{file.codes.shape[1]} x {file.codes.shape[0]}"
            raise DeLightError(f"the mask is {size} pixels, but the picture is {width} x {height}")
        brightest = file.codes.max(2)
        keep = brightest > brightest.max() / 2 if brightest.any() else np.ones((height, width), bool)
        if file.alpha is not None:
            keep &= file.alpha > white_code(file.alpha) / 2
        if not keep.any() or (not brightest.any() and keep.all()):
            raise DeLightError("the mask keeps nothing: paint the ball white")
    return np.asarray(keep)


def _stops_at_white(codes: NDArray[Any]) -> bool:
    """Whether floats are an ordinary picture saved again: many of them at 1, most below, and none above."""
    step = max(1, len(codes) // 1024)
    values = np.nan_to_num(codes[::step, ::step].astype(np.float32), posinf=0)
    return bool(values.max() < 1.01 and 1e-4 < (values > 0.99).mean() < 0.5)
