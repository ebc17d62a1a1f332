"""A ball's picture as weighted samples on the polar grid, which covers masks, stands and clipping alike."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import torch
import torch.nn.functional as F
from torch import Tensor

from ..shading.directions import azimuths, directions_at, ring_angles
from ..shading.resample import shrink
from .ball import Ball

# Pixels this near the outline are mixed with the background.
_FRINGE = 0.9


@dataclass(frozen=True)
class Probe:
    """A batch of balls."""

    radiance: Tensor  # (B, 3, rings, 2 * rings)
    weight: Tensor  # (B, 1, rings, 2 * rings): the share of the cell that was seen
    clipped: Tensor  # (B, 3, rings, 2 * rings): the share of that which is only a lower bound
    toned: Tensor  # (B,): 1 where a camera's tone curve may be in the values
    spread: float = 0.0  # the ball's angular radius

    @property
    def rings(self) -> int:
        return self.radiance.shape[-2]

    def shrunk(self, rings: int) -> "Probe":
        return self.with_sums(shrink(self.sums(), rings))

    def sums(self) -> Tensor:
        """The seven channels that may be averaged: weighted radiance, weighted clipping, weight."""
        return torch.cat([self.radiance * self.weight, self.clipped * self.weight, self.weight], 1)

    def with_sums(self, sums: Tensor) -> "Probe":
        radiance, clipped, weight = sums.split([3, 3, 1], 1)
        seen = weight.clamp(min=1e-6)
        return replace(self, radiance=radiance / seen, weight=weight, clipped=clipped / seen)


def unwrap(picture: Tensor, ball: Ball, rings: int) -> Tensor:
    """Average pictures (B, C, H, W) of a ball into polar cells. What the outline or the frame cuts off is 0."""
    x, y, weight = _samples(ball, rings)
    return shrink(sample(picture, x, y).mul_(weight.to(picture)), rings)


@lru_cache(maxsize=8)
def _samples(ball: Ball, rings: int) -> tuple[Tensor, Tensor, Tensor]:
    """Points about a pixel apart, so that none is stepped over, and 0 for those too near the outline."""
    theta = ring_angles(rings * math.ceil(1.4 * ball.radius / rings))
    phi = azimuths(2 * rings * math.ceil(2.6 * ball.radius / rings))
    return *ball.pixels(directions_at(theta, phi)), ((ball.inset(theta) - _FRINGE) * 2).clamp(0, 1)


def sample(picture: Tensor, x: Tensor, y: Tensor, mode: str = "bilinear") -> Tensor:
    """Interpolate pictures (B, C, H, W) at pixel coordinates. Outside the frame is 0."""
    height, width = picture.shape[-2:]
    grid = torch.stack([x * (2 / width) - 1, y * (2 / height) - 1], -1).to(picture)
    return F.grid_sample(picture, grid.expand(len(picture), -1, -1, -1), mode, "zeros", align_corners=False)


def probe_from_sums(sums: Tensor, toned: Tensor, spread: float = 0.0) -> Probe:
    """The inverse of `Probe.sums`."""
    return Probe(sums, sums, sums, toned, spread).with_sums(sums)
