"""The paper's pictures. Its input and its light are both square pictures of a distant ball."""

import torch
import torch.nn.functional as F
from torch import Tensor

from ...capture.probe import Probe
from ...shading.blur import blur
from ...shading.directions import azimuths, ring_angles
from ...shading.disc import ball_picture, disc_coordinates

SIZE, LIGHT_SIZE, RINGS = 128, 64, 64
FLOOR = 0.01  # added before a logarithm, in units of the map's mean
_SPATIAL_SIGMA, _RANGE_SIGMA = 0.35, 1.0  # coarse pixels, and e-folds of the guide


def reflectance_map(probe: Probe) -> Tensor:
    """(B, 3, SIZE, SIZE). The networks know nothing of masks, so what was not seen is filled from around it."""
    weight = probe.weight
    around = sum(
        share * blur(probe.sums(), degrees).clamp(min=0) for degrees, share in ((3, 1), (12, 0.01), (60, 1e-4))
    )
    filled = torch.lerp(probe.with_sums(torch.as_tensor(around)).radiance, probe.radiance, (10 * weight).clamp(max=1))
    return ball_picture(filled, SIZE)[0]


def to_ldr(maps: Tensor) -> Tensor:
    """Section 3.3: 256 even steps from the ball's 5th percentile to its 95th, given back their absolute values."""
    ranks = torch.tensor([0.05, 0.95]).to(maps)
    low, high = maps[..., _inside(maps)][..., ::5].flatten(1).quantile(ranks, dim=1).view(2, -1, 1, 1, 1)
    step = (high - low).clamp(min=1e-30) / 255
    return low + step * ((maps - low) / step).round().clamp(0, 255)


def normalised(maps: Tensor) -> tuple[Tensor, Tensor]:
    """The networks' input, and the level (B, 1, 1, 1) that was divided out so that exposure does not matter."""
    inside = _inside(maps).to(maps)
    level = ((maps * inside).mean((1, 2, 3), keepdim=True) / inside.mean()).clamp(min=1e-30)
    return (maps / level + FLOOR).log(), level


def upsample(light: Tensor, guide: Tensor) -> Tensor:
    """Section 3.6: joint bilateral upsampling to twice the size, which puts the guide's edges into the light."""

    def neighbours(coarse: Tensor) -> Tensor:
        patches = F.unfold(F.pad(coarse, (1, 1, 1, 1), "replicate"), 3).view(len(coarse), -1, *coarse.shape[2:])
        return F.interpolate(patches, scale_factor=2.0).unflatten(1, (-1, 9))

    # From each fine pixel to the centres of the three nearest coarse ones, along one axis.
    away = (torch.tensor([-1.0, 0, 1])[:, None] - torch.tensor([-0.25, 0.25]).repeat(light.shape[-1])).square()
    distance = (away[:, None, :, None] + away[None, :, None, :]).flatten(0, 1)
    difference = (neighbours(F.avg_pool2d(guide, 2)) - guide[:, :, None]).square().mean(1, keepdim=True)
    weights = (-distance / (2 * _SPATIAL_SIGMA**2) - difference / (2 * _RANGE_SIGMA**2)).softmax(2)
    return (neighbours(light) * weights).sum(2)


def to_polar(pictures: Tensor, rings: int) -> Tensor:
    radius, phi = (ring_angles(rings) / 2).sin(), azimuths(2 * rings)
    grid = torch.stack([radius * phi.cos(), -radius * phi.sin()], -1).expand(len(pictures), -1, -1, -1)
    return F.grid_sample(pictures, grid, "bilinear", "border", align_corners=False)


def _inside(maps: Tensor) -> Tensor:
    return disc_coordinates(maps.shape[-1])[0] < 1
