"""Square pictures of polar maps: a ball as a distant camera sees it, and the angular map on which networks work."""

import math
from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor

from .directions import azimuths, ring_angles
from .resample import block_means, look_up


def plane(size: int) -> Tensor:
    """x and y (up) of each pixel of a square picture whose edges are at -1 and 1: (2, size, size)."""
    steps = (torch.arange(size) + 0.5) * (2 / size) - 1
    return torch.stack(torch.broadcast_tensors(steps, -steps[:, None]))


def disc_coordinates(size: int) -> tuple[Tensor, Tensor]:
    """Radius and azimuth of each pixel of `plane`."""
    x, y = plane(size)
    return torch.hypot(x, y), torch.atan2(y, x)


def mirrored_angle(radius: Tensor) -> Tensor:
    """The ring angle that a distant ball mirrors this far from its centre. Beyond its outline, the rim's."""
    return 2 * radius.clamp(max=1).asin()


def ball_picture(polar: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """A ball that fills the frame (B, C, size, size), its rim drawn out to the corners, and its coverage."""
    samples = max(2, math.ceil(3 * polar.shape[-2] / size))
    radius, phi = disc_coordinates(size * samples)
    fine = look_up(polar, mirrored_angle(radius), phi)
    return block_means(fine, samples, samples), block_means((radius < 1).to(polar)[None], samples, samples)


@cache
def angular_angles(size: int) -> tuple[Tensor, Tensor]:
    """Ring angle and azimuth of each pixel of an angular map. The corners repeat the rim."""
    radius, phi = disc_coordinates(size)
    return radius.clamp(max=1 - 0.5 / size) * math.pi, phi


@cache
def angular_shares(size: int) -> Tensor:
    """Each pixel's share of the sphere."""
    shares = torch.sinc(disc_coordinates(size)[0].clamp(max=1)).clamp(min=0)
    return shares / shares.sum()


def to_angular(polar: Tensor) -> Tensor:
    """(B, C, rings, 2 * rings) to (B, C, 2 * rings, 2 * rings). Convolutions on it leave no pinch at the centre."""
    return look_up(polar, *angular_angles(polar.shape[-1]))


def from_angular(angular: Tensor, rings: int, mode: str = "bilinear") -> Tensor:
    """(B, C, size, size) to a polar map of at least size / 2 rings."""
    radius, phi = ring_angles(rings) / math.pi, azimuths(4 * rings)
    grid = torch.stack([radius * phi.cos(), -radius * phi.sin()], -1).to(angular)
    fine = F.grid_sample(angular, grid.expand(len(angular), -1, -1, -1), mode, "border", align_corners=False)
    return (fine[..., ::2] + fine[..., 1::2]) / 2
