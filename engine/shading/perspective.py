"""How a ball turns the camera's rays. `spread` is the ball's angular radius in radians: 0 for a distant one."""

import math

import torch
from torch import Tensor


def ray_angle(incidence: Tensor, spread: float) -> Tensor:
    """Angle from the view axis of the ray that meets the ball at this incidence."""
    return torch.asin(math.sin(spread) * incidence.sin())


def incidence_angle(ring: Tensor, spread: float) -> Tensor:
    """The incidence at which the ball mirrors this ring. Rings that the ball hides get its very edge."""
    # Solve ring = 2 incidence - ray_angle(incidence). Each round shrinks the error by sin(spread) / 2 or more.
    incidence = ring / 2
    for _ in range(math.ceil(-9 / math.log(math.sin(spread) / 2)) if spread else 0):
        incidence = (ring + ray_angle(incidence, spread)) / 2
    return incidence.clamp(max=math.pi / 2 - 1e-3)
