"""The default method: the network says what is plausible, and the renderer makes it fit the picture."""

import math
from dataclasses import replace

import torch
from torch import Tensor

from ..capture.cutout import Cutout, check_visible
from ..capture.probe import Probe
from ..capture.tone import undo_tone
from ..materials import Principled
from ..shading.blur import blur
from ..shading.directions import mean, ring_angles
from ..shading.disc import from_angular
from ..shading.resample import shrink
from .estimate import Estimate, is_mirror
from .evidence import PROBE_RINGS
from .guess import Opinion, consult
from .horizon import refine_up
from .mirrors import recognise_mirror
from .refine import balance, refine

_SHARP_RINGS = 128
_SHARP_ROUGHNESS = 0.3
_MATTE_RIM = 0.9  # of the radius
_MATTE_ROUGHNESS = 0.4
_SURE_MARK = 0.93
_MOST_MARKED = 0.25  # past this, leaving marks out would leave nothing
_FAINT_TONE = 0.35  # stops of shoulder, below which a curve is more likely imagined than there


def estimate(cutout: Cutout, known: Principled | None = None) -> Estimate:
    """`known` gives the material, except where a value of it is NaN."""
    probe = cutout.probe(_SHARP_RINGS)
    check_visible(probe)
    first = opinion = consult(probe, cutout.roll)
    material = _tidy(first.material)
    known = known or recognise_mirror(Principled.from_values(material[0].tolist()), probe)
    if known is not None:
        given = torch.tensor([known.values()])
        material = torch.where(given.isnan(), material, given)

    marks, blemished, glassy = _marks(first, probe)
    # On a mirror, a mark cannot be told from a reflection, and leaving one out would blur the map.
    marked = not is_mirror(material) and bool((marks * probe.weight > 0.5).any()) and blemished < _MOST_MARKED
    if marked:
        probe = replace(probe, weight=probe.weight * _clear_of(marks))
    # A matte rim tells little, and any fringe of background on it would pass for a strong light from behind.
    matte = bool(material[0, 3] == 0 and material[0, 4] >= _MATTE_ROUGHNESS and cutout.fringed)
    if matte:
        probe = replace(probe, weight=probe.weight * (ring_angles(probe.rings) < 2 * math.asin(_MATTE_RIM)))
    if marked or matte or known is not None:
        opinion = consult(probe, cutout.roll, None if known is None else material)
        material = _tidy(opinion.material) if known is None else material

    if material[0, 4] > _SHARP_ROUGHNESS:
        probe = probe.shrunk(PROBE_RINGS)
    tone = first.tone * (first.tone[0, 1] / _FAINT_TONE - 1).clamp(0, 1)
    if tone.any():
        probe = replace(probe, radiance=undo_tone(probe.radiance, tone))
    up = refine_up(probe.radiance, probe.weight, first.up) if is_mirror(material) else first.up
    fitted = refine(
        Estimate(probe, opinion.light(probe.rings), material, up, tone, blemished, glassy, known is not None)
    )
    # The fit corrects the colour, which can show a tinted mirror to be chrome after all.
    if known is None and (mirror := recognise_mirror(fitted.principled, probe)):
        return estimate(cutout, mirror)
    return balance(replace(fitted, light=_painted_over(fitted.light, marks))) if marked else fitted


def _marks(opinion: Opinion, probe: Probe) -> tuple[Tensor, float, float]:
    """Where the ball is marked, the share of it that is, and the probability that it is glass.

    Glass is a blemish all over, and a mark one that stands out. A fringe at the rim is usual, and counts as neither.
    """
    blemish, inner = from_angular(opinion.blemish, probe.rings), ring_angles(probe.rings)[:, 0] < 2.2
    glassy = float(blemish[..., inner, :].quantile(0.2))
    marks = ((blemish - glassy) / (1.001 - glassy)).clamp(min=0)
    share = float(mean((marks > 0.5) * probe.weight * inner[:, None]))
    # A window on paint looks half like a label, and losing it is the worse mistake: keep only marks with a sure core.
    return marks * (blur((marks > _SURE_MARK).float(), 12) > 2e-3), share, glassy


def _clear_of(marks: Tensor) -> Tensor:
    """Weights that leave out marks with a margin, since the edge of a white label would pass for a lamp."""
    margin = blur((marks > 0.6).float(), 6)
    return torch.minimum(1.2 - 2 * marks, 1.3 - 8 * margin).clamp(0, 1)


def _painted_over(light: Tensor, marks: Tensor) -> Tensor:
    """Fill the light that marks hid from what surrounds it. A sun there stays, since the shading vouches for it."""
    hidden = (25 * blur((shrink(marks, light.shape[-2]) > 0.6).float(), 8) - 0.3).clamp(0, 1)
    level = mean(light).mean()
    ambient = light.clamp(max=30 * level)
    fill = (blur((ambient / level + 1e-3).log() * (1.01 - hidden), 20) / blur(1.01 - hidden, 20)).exp() * level
    return light + hidden * (fill - ambient)


def _tidy(material: Tensor) -> Tensor:
    """Values as an artist would set them: metal or not unless it is clearly between, and roughness in whole steps."""
    red, green, blue, metallic, roughness, level = material[0].tolist()
    # Half-metals are hazy paints. A sharp ball that could be either is a dusty mirror.
    between = 0.35 < metallic < 0.65 and roughness >= 0.2
    metallic = round(metallic, 2) if between else float(metallic > 0.35)
    roughness = round(roughness * 50) / 50 if roughness > 0.05 else 0.0
    return torch.tensor([[red, green, blue, metallic, roughness, 0.5 if metallic == 1 else round(level, 2)]])
