"""Suns and other small, strong sources in a map, as Sun lamps."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from ..result import Lamp, triple
from ..shading.blur import blur
from ..shading.directions import cell_directions, cell_shares, mean, peak_of, ring_angles
from ..shading.resample import shrink

_MOST_LAMPS, _SEARCH_ROWS = 6, 48
_LEAST_SHARE = 0.04  # of all the light
_LEAST_CONTRAST = 4.0  # of a source's cone over the ring around it
_CONE = math.radians(14)
# A patch of overcast sky is bright but wide. The more of the light a source gives, the wider it may be.
_WIDEST = math.radians(8.5), math.radians(12)
_GLOW = 2.0  # times that ring's level stays in the map, so that a sky keeps its aureole


def take_lamps(light: Tensor) -> list[Lamp]:
    """The lamps of a map (1, 3, rows, 2 * rows), strongest first. Their energy is taken out of it, in place."""
    coarse = shrink(light, min(_SEARCH_ROWS, light.shape[-2]))
    total, left, lamps = 4 * math.pi * float(mean(coarse).mean()), blur(coarse.mean(1, keepdim=True), 3)[0, 0], []
    for _ in range(_MOST_LAMPS):
        centre, angle = peak_of(left)
        left = left * (angle > 1.5 * _CONE)
        backdrop = coarse[0][:, (angle > _CONE) & (angle < 2 * _CONE)].median(1).values[:, None]
        least = max(
            _LEAST_SHARE * total, _LEAST_CONTRAST * float(backdrop.mean()) * 2 * math.pi * (1 - math.cos(_CONE))
        )
        rough = ((coarse[0].mean(0) - backdrop.mean()).clamp(min=0) * (angle < _CONE) * cell_shares(len(angle))).sum()
        if 4 * math.pi * rough > least and (lamp := _take(light, centre, _GLOW * backdrop, least / 2, total)):
            lamps.append(lamp)
    return sorted(lamps, key=lambda lamp: -lamp.strength)


def _take(light: Tensor, centre: Tensor, ceiling: Tensor, least: float, total: float) -> Lamp | None:
    rows = light.shape[-2]
    near = ((ring_angles(rows)[:, 0] - centre[2].acos()).abs() < _CONE).nonzero()
    band = slice(int(near[0]), int(near[-1]) + 1)
    directions, values = cell_directions(rows, band), light[0, :, band]
    cone = torch.tensordot(centre, directions, 1) > math.cos(_CONE)
    excess = (values[:, cone] - ceiling).clamp(min=0) * (4 * math.pi * cell_shares(rows)[band]).expand_as(cone)[cone]
    power, color = excess.mean(0), excess.sum(1)
    if not power.sum() > least:
        return None
    towards = F.normalize(directions[:, cone] @ power, dim=0)
    # Half of a uniform disc's energy lies within 0.71 of its radius. The median ignores a halo.
    away, order = (directions[:, cone] - towards[:, None]).norm(dim=0).sort()
    median = float(away[torch.searchsorted(power[order].double().cumsum(0), power.sum() / 2)])
    angle = max(0.009, 2 * median / 0.71)
    if angle > _WIDEST[0] + _WIDEST[1] * float(power.sum()) / total:
        return None
    values[:, cone] = torch.minimum(values[:, cone], ceiling)
    return Lamp(triple(towards), triple(color / color.max()), float(color.max()), angle)
