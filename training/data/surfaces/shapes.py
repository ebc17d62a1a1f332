"""Blobs, rough sculptures and flat samples, as height fields."""

import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from delight_engine.scan.lambert import unit
from delight_engine.shading.disc import plane

from .chance import chance, clouds, log_uniform, uniform

_AZIMUTHS, _STEPS = 16, 7


@dataclass(frozen=True)
class Shape:
    """Square pictures. The frame spans -1 to 1, and heights are in the same units."""

    height: Tensor
    normal: Tensor  # (3, size, size)
    mask: Tensor


def random_shape(size: int) -> Shape:
    if chance(0.15):
        height = _relief(size) * log_uniform(0.3, 2) + 0.04 * clouds(3, size)[0] * chance(0.5)
        return Shape(height, _normal(_slope(height)), torch.ones(size, size))
    count = 1 if chance(0.15) else int(torch.randint(2, 12, ()))
    x, y = plane(size) + clouds(int(torch.randint(3, 8, ())), size, 2) * uniform(0, 0.08) * chance(0.8)
    radius, turn = uniform(0.2, 0.6, count, 1, 1), uniform(0, 7, count, 1, 1)
    radius[0] = uniform(0.5, 0.9) if count > 1 else uniform(0.85, 0.97)
    cx, cy = (0.98 - radius) * uniform(-1, 1, 2, count, 1, 1)
    along, across = (x - cx) * turn.cos() + (y - cy) * turn.sin(), (y - cy) * turn.cos() - (x - cx) * turn.sin()
    thin = uniform(0.3, 1.3, count, 1, 1).clamp(max=1)
    power = torch.where(chance(0.2, count, 1, 1), uniform(3, 8, count, 1, 1), 2)  # from ellipsoids to rounded boxes
    inside = 1 - (along / radius).abs() ** power - (across / (radius * thin)).abs() ** power
    depth = radius * thin.sqrt() * torch.where(chance(0.5, count, 1, 1), 1, uniform(0.3, 1.4, count, 1, 1))
    tilt = 0.6 * torch.randn(2, count, 1, 1) * chance(0.4, count, 1, 1)
    root = inside.clamp(min=2e-3).sqrt()
    heights = depth * root + uniform(0, 0.5, count, 1, 1) + tilt[0] * (x - cx) + tilt[1] * (y - cy)
    slopes = _slope(inside.clamp(min=-3)) * (depth / (2 * root)) + tilt[..., 0, 0].view(2, count, 1, 1)
    shares = (heights / log_uniform(0.005, 0.08)).masked_fill(inside <= 0, -1e4).softmax(0)
    mask, relief = (inside > 0).any(0).float(), _relief(size) * log_uniform(0.15, 2.5) * chance(0.8)
    if chance(0.3):  # a bowl or a deep dent
        wide = radius[0] * uniform(0.3, 0.8)
        relief = relief - wide * uniform(0.5, 1.8) * (-1.5 * ((along[0] ** 2 + across[0] ** 2) / wide**2) ** 1.5).exp()
    height = (shares * heights).sum(0) + relief
    normal = _normal((shares * slopes).sum(1) + _slope(relief))
    return Shape(torch.where(mask > 0, height, -2), normal, mask)


def horizons(shape: Shape, window: tuple[slice, slice]) -> Tensor:
    """The sine of the horizon's elevation towards each of a ring of azimuths, the first being +x: (azimuths, P)."""
    size = len(shape.height)
    here = plane(size)[:, *window].flatten(1).T * torch.tensor([1, -1])  # a grid's y runs down
    turns = torch.arange(_AZIMUTHS) * (2 * math.pi / _AZIMUTHS)
    distances = torch.logspace(math.log10(3 / size), -0.1, _STEPS)[:, None]
    offsets = distances[..., None] * torch.stack([turns.cos(), -turns.sin()], -1)
    there = F.grid_sample(
        shape.height[None, None], offsets.view(1, -1, 1, 2) + here, padding_mode="border", align_corners=False
    )
    rise = ((there.view(_STEPS, _AZIMUTHS, -1) - shape.height[window].flatten()) / distances[..., None]).amax(0)
    return rise * (1 + rise.square()).rsqrt()


def _relief(size: int) -> Tensor:
    """Bumps, folds, grooves and steps, at several scales."""
    height = torch.zeros(size, size)
    for cells in (5, 10, 20, size // 2):
        noise = clouds(cells, size)[0]
        forms = noise, (noise.square() + 0.01).sqrt(), -(noise.square() + 0.01).sqrt(), 0.4 * (5 * noise).tanh()
        height += forms[int(torch.randint(4, ()))] * log_uniform(0.02, 0.45) / cells
    return height


def _slope(height: Tensor) -> Tensor:
    down, right = torch.gradient(height, spacing=2 / height.shape[-1], dim=(-2, -1))
    return torch.stack([right, -down])


def _normal(slope: Tensor) -> Tensor:
    return unit(torch.cat([-slope, torch.ones_like(slope[:1])]))
