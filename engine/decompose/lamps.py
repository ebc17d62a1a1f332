"""Suns and other small, strong sources in a map, as Sun lamps."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from ..result import Lamp
from ..shading.blur import blur
from ..shading.directions import cell_directions, cell_shares, mean
from ..shading.resample import shrink

_MOST_LAMPS = 6
_LEAST_SHARE = 0.04  # of all the light
_LEAST_CONTRAST = 4.0  # of a source's cone over the ring around it
_CONE_DEGREES = 12


def find_lamps(light: Tensor, camera: Tensor) -> list[Lamp]:
    """From polar light, with `camera` holding its axes in the world's frame. Strongest first."""
    rows = light.shape[-2]
    directions, solid_angles = cell_directions(rows), (4 * math.pi * cell_shares(rows)).expand(-1, 2 * rows)
    total = 4 * math.pi * float(mean(light).mean())
    left, lamps = blur(shrink(light.mean(1, keepdim=True), 48), 3)[0, 0], []
    light = light[0].clone()
    for _ in range(_MOST_LAMPS):
        centre = cell_directions(48).flatten(1)[:, left.argmax()]
        left = left * (torch.tensordot(centre, cell_directions(48), 1) < math.cos(math.radians(1.5 * _CONE_DEGREES)))
        cosine = torch.tensordot(centre, directions, 1)
        cone = cosine > math.cos(math.radians(_CONE_DEGREES))
        backdrop = light[:, ~cone & (cosine > math.cos(math.radians(2 * _CONE_DEGREES)))].median(1).values[:, None]
        excess = (light[:, cone] - backdrop).clamp(min=0) * solid_angles[cone]
        power, color = excess.mean(0), excess.sum(1)
        strong = power.sum() > _LEAST_SHARE * total
        if strong and power.sum() > _LEAST_CONTRAST * backdrop.mean() * solid_angles[cone].sum():
            towards = F.normalize(directions[:, cone] @ power, dim=0)
            # Half of a uniform disc's energy lies within 0.71 of its radius. The median ignores a halo.
            away, order = (directions[:, cone] - towards[:, None]).norm(dim=0).sort()
            median = float(away[torch.searchsorted(power[order].cumsum(0), power.sum() / 2)])
            x, y, z = (camera @ towards).tolist()
            red, green, blue = (color / color.max()).tolist()
            lamps.append(Lamp((x, y, z), (red, green, blue), float(color.max()), max(0.009, 2 * median / 0.71)))
            light[:, cone] = torch.minimum(light[:, cone], backdrop)
    return sorted(lamps, key=lambda lamp: -lamp.strength)
