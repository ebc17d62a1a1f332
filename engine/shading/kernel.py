"""A BRDF as a circular convolution about the view axis.

A kernel is (batch, channels, frequencies, ball rings, light rings); the first two may be 1. Ring k of the ball is where
it mirrors ring k of the light, so that a mirror's kernel is the identity under any perspective.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import torch
import torch.nn.functional as F
from torch import Tensor

from .brdf import Angles, Brdf
from .directions import cell_shares, ring_angles
from .perspective import incidence_angle, ray_angle

# Half angles, in cells, over which the sampled peak hands over to the evaluated tail.
_PEAK_FADE = (1.5, 4.0)


@dataclass(frozen=True)
class _Quadrature:
    """Where a BRDF is evaluated, and the solid angle that each value stands for."""

    tail: Angles  # (azimuth steps, ball rings, light rings), at the cells' centres
    tail_weights: Tensor
    peak: Angles  # (ball rings, samples), crowding towards the mirror direction
    peak_weights: Tensor  # (4, ball rings, samples), one share for each neighbouring cell
    peak_cells: Tensor  # their flat indices into the tail's shape


def build_kernel(brdf: Brdf, rings: int, spread: float = 0.0) -> Tensor:
    """Integrate a BRDF over the light's cells. Its peak may be far narrower than one."""
    rule = _quadrature(rings, spread)
    cells = (brdf(rule.tail) * rule.tail_weights).flatten(1)
    cells.index_add_(1, rule.peak_cells, (brdf(rule.peak)[:, None] * rule.peak_weights).flatten(1))
    steps = torch.arange(rings + 1, dtype=torch.float64)
    cosines = torch.cos(steps[:, None] * steps * (math.pi / rings)).float()
    return (cosines @ cells.view(-1, rings + 1, rings * rings)).view(1, -1, rings + 1, rings, rings)


def convolve(kernel: Tensor, light: Tensor) -> Tensor:
    """Polar light (B, C, rings, 2 * rings) to the polar picture of the ball. `kernel.mT` gives the adjoint."""
    spectrum = torch.view_as_real(torch.fft.rfft(light))
    mixed = torch.einsum("bcifz,bcfoi->bcofz", spectrum, kernel)  # three times as fast as the other way round
    picture: Tensor = torch.fft.irfft(torch.view_as_complex(mixed.contiguous()), light.shape[-1])
    return picture


@lru_cache(maxsize=6)
def _quadrature(rings: int, spread: float) -> _Quadrature:
    ring = ring_angles(rings)
    incidence = incidence_angle(ring, spread)
    viewer = ray_angle(incidence, spread)  # leans away from the normal, across the axis
    normal = incidence - viewer
    tail, tail_weights = _tail(rings, incidence, normal, viewer)
    return _Quadrature(tail, tail_weights, *_peak(rings, incidence, normal))


def _tail(rings: int, incidence: Tensor, normal: Tensor, viewer: Tensor) -> tuple[Angles, Tensor]:
    theta = ring_angles(rings).T
    phi = (torch.arange(rings + 1) * (math.pi / rings))[:, None, None]
    x, y, z = theta.sin() * phi.cos(), theta.sin() * phi.sin(), theta.cos()
    hx, hz = x - viewer.sin(), z + viewer.cos()
    length2 = (hx.square() + y.square() + hz.square()).clamp(min=1e-12)
    sin2_half = (((hx * normal.cos() - hz * normal.sin()).square() + y.square()) / length2).clamp(max=1)
    cos_in = (x * normal.sin() + z * normal.cos()).clamp(min=0)
    weights = (1 - _peak_share(sin2_half.sqrt(), rings)) * (4 * math.pi * cell_shares(rings).T)
    weights[1:-1] *= 2  # the other half of the circle is a mirror image
    return Angles(cos_in, incidence.cos(), sin2_half, length2.sqrt() / 2), weights


def _peak(rings: int, incidence: Tensor, normal: Tensor) -> tuple[Angles, Tensor, Tensor]:
    cell, step, turns = math.pi / rings, 0.2, 40
    # Softplus spaces the half angles by ratios near 0 and evenly further out.
    t = torch.arange(-11, _PEAK_FADE[1], step).repeat_interleave(turns)
    half = cell * F.softplus(t)
    around = ((torch.arange(turns) + 0.5) * (math.pi / turns)).repeat(len(t) // turns)
    hx, hy, hz = half.sin() * around.cos(), half.sin() * around.sin(), half.cos()
    cos_diff = (hz * incidence.cos() - hx * incidence.sin()).clamp(min=0)
    lx, ly, lz = 2 * cos_diff * hx + incidence.sin(), 2 * cos_diff * hy, 2 * cos_diff * hz - incidence.cos()
    half_area = half.sin() * (cell * t.sigmoid() * step) * (2 * math.pi / turns)
    weights = 4 * cos_diff * half_area * _peak_share(half.sin(), rings)

    x, z = lx * normal.cos() + lz * normal.sin(), lz * normal.cos() - lx * normal.sin()
    row = (torch.atan2(torch.hypot(x, ly), z) / cell - 0.5).clamp(0, rings - 1.0001)
    column = (torch.atan2(ly, x).abs() / cell).clamp(max=rings - 1e-4)
    first = (column.long() * rings + torch.arange(rings)[:, None]) * rings + row.long()
    down, across = row.frac(), column.frac()
    shares = torch.stack([(1 - down) * (1 - across), down * (1 - across), (1 - down) * across, down * across])
    cells = torch.stack([first, first + 1, first + rings**2, first + rings**2 + 1])
    return Angles(lz.clamp(min=0), incidence.cos(), half.sin().square(), cos_diff), shares * weights, cells.flatten()


def _peak_share(sin_half: Tensor, rings: int) -> Tensor:
    start, end = (math.sin(cells * math.pi / rings) for cells in _PEAK_FADE)
    t = ((end - sin_half) / (end - start)).clamp(0, 1)
    return t * t * (3 - 2 * t)
