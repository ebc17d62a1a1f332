"""The default method: the network says what is plausible, and the renderer makes it fit the picture."""

from dataclasses import replace

import torch
from torch import Tensor

from ..capture.cutout import Cutout, check_visible
from ..capture.tone import undo_tone
from ..materials import CHROME, Principled
from ..shading.directions import mean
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
    opinion = consult(probe)
    material = _tidy(opinion.material)
    if known is None and Principled.from_values(material[0].tolist()).reference() == "chrome":
        known = replace(CHROME, roughness=float(material[0, 4]))
    if known is not None:
        given = torch.tensor([known.values()])
        material = torch.where(given.isnan(), material, given)
        opinion = replace(consult(probe, material), up=opinion.up, tone=opinion.tone)

    if material[0, 4] > _SHARP_ROUGHNESS:
        probe = probe.shrunk(PROBE_RINGS)
    tone = opinion.tone * (opinion.tone[0, 1] / _FAINT_TONE - 1).clamp(0, 1)
    if tone.any():
        probe = replace(probe, radiance=undo_tone(probe.radiance, tone))
    blemish = from_angular(opinion.blemish, probe.rings)
    blemished = float(mean((blemish > 0.5) * probe.weight))
    # On a mirror, a mark cannot be told from a reflection, and leaving one out would blur the map.
    if material[0, 3] < 0.5 or material[0, 4] > 0.15:
        probe = replace(probe, weight=probe.weight * (1.1 - 2.5 * blemish).clamp(0, 1))
    rough = Estimate(probe, opinion.light(probe.rings), material, opinion.up, tone, blemished, known is not None)
    return refine(rough)


def _tidy(material: Tensor) -> Tensor:
    """Values as an artist would set them: metal or not unless it is clearly between, and roughness in whole steps."""
    red, green, blue, metallic, roughness, level = material[0].tolist()
    metallic = float(metallic > 0.5) if abs(metallic - 0.5) > 0.15 else round(metallic, 2)
    roughness = round(roughness * 50) / 50 if roughness > 0.05 else 0.0
    return torch.tensor([[red, green, blue, metallic, roughness, 0.5 if metallic == 1 else round(level, 2)]])
