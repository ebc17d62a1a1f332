"""How a ball turns the camera's rays. `spread` is the ball's angular radius in radians: 0 for a distant one."""

import math

import torch
from torch import Tensor


def ray_angle(incidence: Tensor, spread: float) -> Tensor:
    """Angle from the view axis of the ray that meets the ball at this incidence."""
    return torch.asin(math.sin(spread) * incidence.sin())


def incidence_angle(ring: Tensor, spread: float) -> Tensor:
    """The incidence at which the ball mirrors this ring. Rings that the ball hides get its very edge."""
    # ring = 2 incidence - ray_angle(incidence) is a contraction, by a factor below sin(spread) / 2.
    incidence = ring / 2
    for _ in range(8 if spread else 0):
        incidence = (ring + ray_angle(incidence, spread)) / 2
    return incidence.clamp(max=math.pi / 2 - 1e-3)


def mirrored_ring(incidence: Tensor, spread: float) -> Tensor:
    """The ring that the ball mirrors at this incidence."""
    return 2 * incidence - ray_angle(incidence, spread)
