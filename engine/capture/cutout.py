"""A ball cut out of its photo, in linear pixels at full resolution."""

import math
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from ..errors import DeLightError
from .ball import Ball
from .photo import Box, Photo
from .probe import Probe, probe_from_sums, unwrap

# Enough for an 8K map. A larger ball is read with a stride.
_LARGEST_RADIUS = 3300


@dataclass(frozen=True)
class Cutout:
    radiance: Tensor  # (1, 3, H, W), 0 where nothing was seen
    clipped: Tensor  # (1, 3, H, W), bool
    seen: Tensor  # (1, 1, H, W), bool
    ball: Ball  # in these pixels
    toned: bool  # whether a camera's tone curve may be in the values
    fringed: bool = False  # whether it may be from a camera, whose focus and sharpening bleed over the outline
    invalid: int = 0  # how many pixels were left out for being NaN, infinite or negative
    roll: float = 0.0  # the camera's, in degrees, if the user gave it

    def probe(self, rings: int) -> Probe:
        step = max(1, int(self.ball.radius / rings))
        bands = []
        for top in range(0, self.seen.shape[-2], 32 * step):
            rows = np.s_[..., top : top + 32 * step, :]
            layers = torch.cat([self.radiance[rows], self.clipped[rows], self.seen[rows]], 1)
            bands.append(F.avg_pool2d(layers, step, ceil_mode=True, divisor_override=step * step))
        sums = unwrap(torch.cat(bands, 2), self.ball.reframed(0, 0, 1 / step), rings)
        # Whole half degrees let balls of about one size share their kernels.
        spread = math.radians(round(math.degrees(self.ball.spread) * 2) / 2)
        return probe_from_sums(sums, torch.tensor([float(self.toned)]), spread)


def cut_out(photo: Photo, ball: Ball, mask: NDArray[np.bool_] | None = None, toned: bool = False) -> Cutout:
    stride = math.ceil(ball.radius / _LARGEST_RADIUS)
    half = math.ceil(ball.reach) + 2
    box = Box(math.floor(ball.x) - half, math.floor(ball.y) - half, 2 * half + 1, 2 * half + 1)
    region = photo.region(box, stride, mask)
    shift = (stride - 1) / 2
    ball = ball.reframed(box.left - shift, box.top - shift, 1 / stride)
    return Cutout(region.radiance, region.clipped, region.seen, ball, toned, photo.limited, region.invalid)


def check_visible(probe: Probe) -> None:
    if float(probe.weight.mean()) < 0.05:
        raise DeLightError("almost none of the ball is left: check the circle, the mask and the alpha channel")
    if not float((probe.radiance * probe.weight).max()) > 0:
        raise DeLightError("the ball is all black")
