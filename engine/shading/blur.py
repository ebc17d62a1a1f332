"""A Gaussian blur on the sphere, the same in every direction and about any pole."""

import math
from functools import cache

import torch
from torch import Tensor

from .directions import azimuths, cell_shares, ring_angles
from .kernel import convolve
from .resample import enlarge, shrink

_ROWS = 48


def blur(maps: Tensor, degrees: float) -> Tensor:
    """Blur maps (B, C, rows, 2 * rows) by a standard deviation of 3 degrees or more. Energy is kept."""
    rows = maps.shape[-2]
    small = shrink(maps, _ROWS) if rows > _ROWS else maps
    blurred = convolve(_kernel(small.shape[-2], degrees).to(maps), small)
    return enlarge(blurred, rows) if rows > _ROWS else blurred


@cache
def _kernel(rows: int, degrees: float) -> Tensor:
    theta, phi = ring_angles(rows), azimuths(2 * rows)
    cosine = theta.cos() * theta.T.cos() + theta.sin() * theta.T.sin() * (phi - phi[0]).cos()[:, None, None]
    weights = ((cosine - 1) / math.radians(degrees) ** 2).clamp(min=-40).exp() * cell_shares(rows).T
    kernel: Tensor = torch.fft.rfft(weights / weights.sum((0, 2), keepdim=True), dim=0).real
    return kernel[None, None].contiguous()
