"""What a matte fit to thumbnails says of a capture: each light's strength, and which frames are spoilt."""

import torch
from torch import Tensor

from .lambert import dot, halfway, robust_fit, typical, unit
from .stack import View

_GRAZING = 0.25  # below this height a light draws mostly cast shadows, which no matte fit has
_MATTE_ENOUGH = 0.12  # the misfit up to which a surface's own shading can be trusted to correct its lights


def samples(view: View) -> tuple[Tensor, Tensor]:
    """The values (3, L, P) of the cells that lie wholly on the object, and how far each is usable (L, P)."""
    return view.values[..., view.whole], 1 - (3 * view.clipped[:, view.whole]).clamp(max=1)


def matte_fit(grey: Tensor, usable: Tensor, lights: Tensor) -> tuple[Tensor, Tensor]:
    """What a matte surface would show (L, P) under lights (3, L), and the values less what could be a highlight."""
    normals = robust_fit(grey, lights[..., None], usable, 3)[0][:, None]
    matte = dot(normals, lights[..., None]).clamp(min=0)
    return matte, torch.where(dot(unit(normals), halfway(lights)[..., None]) > 0.95, torch.minimum(grey, matte), grey)


def misfits(grey: Tensor, matte: Tensor) -> Tensor:
    """Each picture's median error, as a share of its pixels' usual brightness: (L,)."""
    return ((grey - matte).abs() / (0.5 * matte + 0.5 * typical(grey))).median(1).values


def gains(grey: Tensor, matte: Tensor) -> Tensor:
    """By how much each picture is brighter than it should be, where it should be well lit: (L,)."""
    lit = matte > 0.4 * typical(grey)
    ratios = torch.where(lit, grey / (matte + 1e-20), torch.nan).nanmedian(1).values
    return torch.where(lit.float().mean(1) > 0.2, ratios, 1).clamp(1e-3, 1e3)


def strengths(values: Tensor, usable: Tensor, lights: Tensor) -> Tensor:
    """The lights' relative intensities (3, L). All 1 if the surface is too shiny, or the lights too few, to say."""
    grey, strength = values.mean(0), torch.ones(lights.shape[1])
    for _ in range(6 * (len(strength) > 5)):
        matte, dull = matte_fit(grey / strength[:, None], usable, lights)
        strength = strength * gains(dull, matte)
        strength = (strength / strength.median()).clamp(0.02, 50)
    if len(strength) <= 5 or misfits(grey / strength[:, None], matte).median() > _MATTE_ENOUGH:
        return torch.ones_like(lights)
    # A small difference is more likely the surface's gloss than the lamp.
    even = strength.log().abs().median() < 0.08
    return tints(values) * torch.where(even & (strength.log().abs() < 0.3), 1, strength)


def tints(values: Tensor) -> Tensor:
    """Each light's colour (3, L), taking the usual one as white."""
    hues = (values + 0.02 * typical(values.mean(0))).log()
    hues = hues - hues.mean(0)
    tint = (hues - hues.median(1, keepdim=True).values).median(2).values.exp()
    return tint / tint.mean(0)


def spoilt(values: Tensor, usable: Tensor, lights: Tensor) -> tuple[Tensor, Tensor]:
    """Which pictures no exposure would reconcile with the others (L,), and the gain by which each other one is off."""
    grey, count = values.mean(0), lights.shape[1]
    bad, gain = torch.zeros(count, dtype=torch.bool), torch.ones(count)
    for _ in range(3 * (count > 7)):
        matte, dull = matte_fit(grey / gain[:, None], torch.where(bad[:, None], 0, usable), lights)
        measured = gain * gains(dull, matte)
        errors = misfits(dull * (gain / measured)[:, None], matte)
        if errors.median() > 2 * _MATTE_ENOUGH:
            return typical(grey.T) < 0.01 * typical(grey.T).median(), torch.ones(count)
        worst = max(3.5 * errors.median() + 0.02, errors.quantile(0.6))
        bad = ((errors > worst) & (lights[2] > _GRAZING)) | (measured < 0.05)
        logs = (measured / measured.median()).log()
        gain = torch.where((logs.abs() > 5 * logs.abs().median() + 0.15) & ~bad & (lights[2] > _GRAZING), logs.exp(), 1)
    return bad, gain
