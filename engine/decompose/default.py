"""The default method: the network says what is plausible, and the renderer makes it fit the picture."""

import math
from dataclasses import replace

import torch
from torch import Tensor

from ..capture.cutout import Cutout, check_visible
from ..capture.probe import Probe
from ..capture.tone import undo_tone
from ..materials import Phong, Principled
from ..shading.blur import blur
from ..shading.directions import mean, ring_angles
from ..shading.disc import from_angular
from ..shading.lobes import whole_gloss
from ..shading.renderer import irradiance
from ..shading.resample import enlarge, shrink
from .estimate import Estimate, is_mirror
from .evidence import PROBE_RINGS
from .guess import Opinion, consult
from .horizon import refine_up
from .looks import Looks
from .mirrors import recognise_mirror
from .refine import balance, misfit_of, refine
from .sun import settle_sun

_SHARP_RINGS, _SHADING_RINGS = 128, 32
_SHARP_ROUGHNESS = 0.3
_MATTE_RIM = 0.9  # of the radius
_MATTE_ROUGHNESS = 0.4
_MIRROR_HAZE = (0.001, 0.02)  # no real mirror is black beside a lamp's reflection
_HAZY_MIRROR, _TOO_BLURRED = 0.1, 0.07  # a roughness that is hard to see, and a misfit that rules it out
_SURE_MARK = 0.93
_MARK_ODDS, _STANDS_OUT = 0.4, 8  # the least odds of a mark: in themselves, and over those of glass
_BRIGHTEST_MARK = 6  # times white paint under the same light, whose level is only an estimate
_MOST_MARKED = 0.25  # past this, leaving marks out would leave nothing
_FAINT_TONE = 0.35  # stops of shoulder, below which a curve is more likely imagined than there


def estimate(cutout: Cutout, known: Principled | None = None) -> Estimate:
    """`known` gives the material, except where a value of it is NaN."""
    probe = cutout.probe(_SHARP_RINGS)
    check_visible(probe)
    first = consult(probe, cutout.roll)
    if known is not None:
        solved = _solve(cutout, probe, first, known)
        return _polished(solved, cutout, probe, first) if math.isnan(known.roughness) else solved
    mirror = recognise_mirror(Principled.from_values(first.looks.tidy()[0].tolist()), probe)
    if mirror is None:
        solved = _solve(cutout, probe, first, None)
        # The fit corrects the colour, which can show a tinted mirror to be chrome after all.
        if not (mirror := recognise_mirror(solved.principled, solved.probe)):
            return _polished(solved, cutout, probe, first)
    haze = min(max(float(first.looks.haze), _MIRROR_HAZE[0]), _MIRROR_HAZE[1])
    solved = _solve(cutout, probe, first, replace(mirror, metallic=1.0))
    return replace(_polished(solved, cutout, probe, first), haze=haze)


def _polished(solved: Estimate, cutout: Cutout, probe: Probe, first: Opinion) -> Estimate:
    """A mirror is no rougher than its sharpest reflection. A sun's own glow can pass for a slight roughness."""
    if is_mirror(solved.material) and 0 < solved.roughness < _HAZY_MIRROR and misfit_of(solved) > _TOO_BLURRED:
        return _solve(cutout, probe, first, replace(solved.principled, roughness=0.0))
    return solved


def _solve(cutout: Cutout, probe: Probe, first: Opinion, known: Principled | None) -> Estimate:
    opinion, material = first, first.looks.tidy()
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
        material = opinion.looks.tidy() if known is None else material

    if material[0, 4] > _SHARP_ROUGHNESS:
        probe = probe.shrunk(PROBE_RINGS)
    tone = first.tone * (first.tone[0, 1] / _FAINT_TONE - 1).clamp(0, 1)
    if tone.any():
        probe = replace(probe, radiance=undo_tone(probe.radiance, tone))
    up = refine_up(probe.radiance, probe.weight, first.up) if is_mirror(material) else first.up
    light = opinion.light(probe.rings)
    found = Estimate(probe, light, material, up, tone, blemished, glassy, pinned=known is not None)
    # Told that a ball is a perfect mirror, the network no longer looks for its haze.
    looks = first.looks if is_mirror(material) else opinion.looks
    fitted = _refined(found, looks)
    if marked:
        fitted = balance(replace(fitted, light=_painted_over(fitted.light, marks)))
    return settle_sun(fitted, opinion.sunny)


def _refined(found: Estimate, looks: Looks) -> Estimate:
    """A Phong render is fitted as one, since a Fresnel rim that it lacks would darken the light behind it."""
    *colours, gloss = looks.phong[0].tolist()
    found = replace(found, phong=Phong.from_values([*colours, whole_gloss(gloss)]), phong_like=looks.phong_like())
    if not found.phong_like or found.probe.toned or is_mirror(found.material):  # no camera's picture is one
        return refine(found)
    return balance(replace(refine(replace(found, drawn_as_phong=True)), drawn_as_phong=False))


def _marks(opinion: Opinion, probe: Probe) -> tuple[Tensor, float, float]:
    """Where the ball is marked, the share of it that is, and the probability that it is glass.

    Glass is a blemish all over, and a mark one that stands out. A fringe at the rim is usual, and counts as neither.
    """
    blemish, inner = from_angular(opinion.blemish, probe.rings), ring_angles(probe.rings)[:, 0] < 2.2
    glassy = float(blemish[..., inner, :].quantile(0.2))
    blemish = blemish * ~_near_lamps(opinion, probe)
    marks = ((blemish - glassy) / (1.001 - glassy)).clamp(min=0)
    odds = max(_MARK_ODDS, _STANDS_OUT * glassy / (1.0001 - glassy))
    share = float(mean((blemish > odds / (1 + odds)) * probe.weight * inner[:, None]))
    # A window on paint looks half like a label, and losing it is the worse mistake: keep only marks with a sure core.
    return marks * (blur((marks > _SURE_MARK).float(), 12) > 2e-3), share, glassy


def _near_lamps(opinion: Opinion, probe: Probe) -> Tensor:
    """Around what is too bright to be paint. A coloured lamp's reflection has a sticker's look."""
    white = enlarge(irradiance(shrink(opinion.light(PROBE_RINGS), _SHADING_RINGS)), probe.rings)
    glaring = probe.radiance.amax(1, keepdim=True) > _BRIGHTEST_MARK * white.amax(1, keepdim=True)
    return blur(glaring.float(), 6) > 0.02


def _clear_of(marks: Tensor) -> Tensor:
    """Weights that leave out marks with a margin, since the edge of a white label would pass for a lamp."""
    margin = blur((marks > 0.6).float(), 6)
    return torch.minimum(1.2 - 2 * marks, 1.3 - 8 * margin).clamp(0, 1)


def _painted_over(light: Tensor, marks: Tensor) -> Tensor:
    """Fill the light that marks hid from what surrounds it. A sun there stays, since the shading vouches for it."""
    hidden = (25 * blur((shrink(marks, light.shape[-2]) > 0.6).float(), 8) - 0.3).clamp(0, 1)
    level = mean(light).mean()
    # A sun is bright in every channel. A spike in one is the paint's own colour.
    ambient = light * (30 * level / light.amin(1, keepdim=True)).clamp(max=1)
    fill = (blur((ambient / level + 1e-3).log() * (1.01 - hidden), 20) / blur(1.01 - hidden, 20)).exp() * level
    return light + hidden * (fill - ambient)
