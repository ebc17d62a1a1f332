"""Giving a sun its true size. A clipped highlight or a rough ball shows only a wide glow, which casts no shadow."""

import math
from dataclasses import replace

import torch
import torch.nn.functional as F

from ..shading.blur import blur
from ..shading.directions import cell_directions, mean, peak_of
from .estimate import Estimate

_REACH = math.radians(24)  # of the glow that is gathered
_CORE = 0.4  # the standard deviation of what it is gathered into, in cells
_GATHERED = 0.85  # the rest stays as the sun's aureole
_ROUGH = 0.25  # from here on, a ball's picture hardly changes with the size of its sun
# Probabilities of a sun. A glow that is clipped is gathered sooner than one that is only blurred.
_LIKELY_CLIPPED, _LIKELY_ROUGH, _UNLIKELY = 0.25, 0.65, 0.3
_BLUE = 0.25  # a clear sky's log(blue / red), and how far that is above the ground's


def settle_sun(estimate: Estimate, sunny: float) -> Estimate:
    """`sunny` is the probability that small sources give much of the light."""
    rough = estimate.roughness >= _ROUGH
    if sunny > (_LIKELY_ROUGH if rough else _LIKELY_CLIPPED) and _under_blue_sky(estimate):
        return _narrowed(estimate)
    return replace(estimate, sunless=rough and sunny < _UNLIKELY)


def _under_blue_sky(estimate: Estimate) -> bool:
    """Indoors, a clipped glow is as likely a window or a soft box, whose shadows must stay soft."""
    red, _, blue = (estimate.light[0] + 1e-3 * mean(estimate.light).mean()).log()
    height = torch.tensordot(F.normalize(estimate.up, dim=0), cell_directions(estimate.probe.rings), 1)
    sky, ground = (float(mean((blue - red) * part) / mean(part.float())) for part in (height > 0.3, height < -0.1))
    return min(sky, sky - ground) > _BLUE


def _narrowed(estimate: Estimate) -> Estimate:
    """Gather the brightest glow's energy at its centre, as far as the picture does not say otherwise."""
    light, probe = estimate.light, estimate.probe
    directions = cell_directions(probe.rings)
    angle = peak_of(blur(light.mean(1, keepdim=True), 5))[1]
    kept = 2 * light[0][:, (angle > _REACH) & (angle < 1.5 * _REACH)].median(1).values.view(1, 3, 1, 1)
    free = _GATHERED * (3 - 3 * angle / _REACH).clamp(0, 1)
    if estimate.roughness < _ROUGH:
        kept = torch.maximum(kept, probe.radiance / estimate.shader().specular.albedo())
        free = free * (probe.clipped.amax(1, keepdim=True) > 0.5)
    glow = free * (light - kept).clamp(min=0)
    if not glow.any():
        return estimate
    centre = F.normalize(mean(directions * glow.mean(1).square()).flatten(), dim=0)
    cells = (directions - centre.view(3, 1, 1)).norm(dim=0) * (probe.rings / math.pi)
    core = (-0.5 * (cells / _CORE).square()).exp()
    return replace(estimate, light=light - glow + core * (mean(glow) / mean(core)))
