"""The two mirror balls that people own: chrome, and gold. A mirror's tint is what the network knows least about."""

from dataclasses import replace

import torch
from torch import Tensor

from ..capture.probe import Probe
from ..materials import CHROME, Principled
from ..shading.directions import ring_angles


def recognise_mirror(found: Principled, probe: Probe) -> Principled | None:
    """A faintly tinted mirror is far more often chrome under tinted light, unless even its lamps are yellow."""
    warmth, pinkness = _cast(torch.tensor(found.base_color))
    neutral = replace(found, base_color=(found.base_color[1],) * 3)
    if abs(warmth) > 0.42 or abs(pinkness) > 0.2 or neutral.reference() != "chrome":
        return None
    usable = (ring_angles(probe.rings) < 2) & (probe.weight[0, 0] > 0.9) & (probe.clipped[0].amax(0) < 0.05)
    colours = probe.radiance[0][:, usable] + 0.01 * probe.radiance.mean()
    if usable.any():
        bright = colours[:, colours.mean(0) >= colours.mean(0).quantile(0.85)]
        tints = [(values / values.mean(0)).median(1).values for values in (bright, colours)]
        # Gold is at (1.1, -0.3). Warm lamps and wood are as warm, but stay near the white line.
        if all(0.7 < warmth < 1.6 and -0.6 < pinkness < -0.25 for warmth, pinkness in map(_cast, tints)):
            red, green, blue = (0.9 * tints[0] / tints[0].max()).tolist()
            return replace(found, base_color=(red, green, blue))
    return replace(CHROME, roughness=found.roughness)


def _cast(colour: Tensor) -> tuple[float, float]:
    """In logarithms: how far along the line of warm and cool whites a colour is, and how far to its pink side."""
    red, green, blue = colour.clamp(min=1e-4).log().tolist()
    return red - blue, (red - green) - 2 / 3 * (green - blue)
