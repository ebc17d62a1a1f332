"""The default method: the network says what is plausible, and the renderer makes it fit the picture."""

from dataclasses import replace

import torch
from torch import Tensor

from ..capture.cutout import Cutout, check_visible
from ..capture.tone import undo_tone
from ..materials import CHROME, Principled
from ..shading.blur import blur
from ..shading.directions import mean, ring_angles
from ..shading.disc import from_angular
from .estimate import Estimate
from .evidence import PROBE_RINGS
from .guess import consult
from .refine import refine

_SHARP_RINGS = 128
_SHARP_ROUGHNESS = 0.3
_FAINT_TONE = 0.35  # stops of shoulder, below which a curve is more likely imagined than there


def estimate(cutout: Cutout, known: Principled | None = None) -> Estimate:
    """`known` gives the material, except where a value of it is NaN."""
    probe = cutout.probe(_SHARP_RINGS)
    check_visible(probe)
    first = opinion = consult(probe)
    material = _tidy(first.material)
    if known is None and _is_chrome(material):
        known = replace(CHROME, roughness=float(material[0, 4]))
    if known is not None:
        given = torch.tensor([known.values()])
        material = torch.where(given.isnan(), material, given)

    blemish = from_angular(first.blemish, probe.rings)
    # On a mirror, a mark cannot be told from a reflection, and leaving one out would blur the map.
    marked = (material[0, 3] < 0.5 or material[0, 4] > 0.15) and bool((blemish * probe.weight > 0.5).any())
    if marked:
        probe = replace(probe, weight=probe.weight * _clear_of(blemish))
    if marked or known is not None:
        opinion = consult(probe, None if known is None else material)
        material = _tidy(opinion.material) if known is None else material

    if material[0, 4] > _SHARP_ROUGHNESS:
        probe = probe.shrunk(PROBE_RINGS)
    tone = first.tone * (first.tone[0, 1] / _FAINT_TONE - 1).clamp(0, 1)
    if tone.any():
        probe = replace(probe, radiance=undo_tone(probe.radiance, tone))
    # The rim is left out of this count: a fringe of background there is usual.
    blemished = float(mean(blemish * (ring_angles(blemish.shape[-2]) < 2.2)))
    return refine(Estimate(probe, opinion.light(probe.rings), material, first.up, tone, blemished, known is not None))


def _clear_of(blemish: Tensor) -> Tensor:
    """Weights that leave out marks with a margin, since the edge of a white label would pass for a lamp."""
    margin = blur((blemish > 0.6).float(), 5)
    return torch.minimum(1.2 - 2 * blemish, 1.4 - 6 * margin).clamp(0.001, 1)


def _is_chrome(material: Tensor) -> bool:
    """A faintly tinted mirror is far more often chrome under tinted light. Gold and copper are twice as far off."""
    red, green, blue = material[0, :3].log().tolist()
    warmth, off_white_line = red - blue, (red - green) - 2 / 3 * (green - blue)
    neutral = replace(Principled.from_values(material[0].tolist()), base_color=(float(material[0, 1]),) * 3)
    return abs(warmth) < 0.42 and abs(off_white_line) < 0.2 and neutral.reference() == "chrome"


def _tidy(material: Tensor) -> Tensor:
    """Values as an artist would set them: metal or not unless it is clearly between, and roughness in whole steps."""
    red, green, blue, metallic, roughness, level = material[0].tolist()
    # Half-metals are hazy paints. A sharp ball that could be either is a dusty mirror.
    between = 0.35 < metallic < 0.65 and roughness >= 0.2
    metallic = round(metallic, 2) if between else float(metallic > 0.35)
    roughness = round(roughness * 50) / 50 if roughness > 0.05 else 0.0
    return torch.tensor([[red, green, blue, metallic, roughness, 0.5 if metallic == 1 else round(level, 2)]])
