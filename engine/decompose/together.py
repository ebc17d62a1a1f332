"""Several balls under one light. The sharpest gives the detail; the others give back what it clipped."""

import math
from dataclasses import replace

import torch
from torch import Tensor

from ..capture.tone import apply_tone, undo_tone
from ..shading.blur import blur
from ..shading.directions import cell_directions, mean
from ..shading.renderer import principled_shader
from ..shading.resample import shrink, turn
from .estimate import Estimate
from .least_squares import minimise
from .material_fit import fit_principled, log_residuals
from .refine import balance, fit_shading

_RINGS = 32
_MOST_REGIONS = 6
_REGION_DEGREES = 25


def leader(estimates: list[Estimate]) -> int:
    """Which ball shows the light best."""
    scores = [each.roughness + 0.25 * (1 - each.metallic) + 2 * each.blemished for each in estimates]
    return scores.index(min(scores))


def reconcile(estimates: list[Estimate], frames: list[Tensor], lead: int, one_exposure: list[bool]) -> list[Estimate]:
    """The same balls, each with the one light in its own frame and at its own exposure.

    `frames` are each ball's axes in the leader's frame. `one_exposure` marks those in the leader's own picture.
    """
    others = [index for index in range(len(estimates)) if index != lead]
    main = _agree_on_colour(estimates, lead)
    for index in others:
        main = _recover_clipped(main, estimates[index], frames[index])
    if main.metallic < 1 or main.roughness > 0.15:
        for index in others:
            other = fit_principled(_lit_by(main, estimates[index], frames[index]), 1.0)
            gain = fit_shading(other, 4).light / other.light.clamp(min=1e-30)
            main = replace(main, light=main.light * turn(gain, frames[index].T, main.probe.rings).sqrt())
    results = list(estimates)
    results[lead] = main
    for index in others:
        results[index] = _fit_other(main, estimates[index], frames[index], one_exposure[index])
    return results


def _agree_on_colour(estimates: list[Estimate], lead: int) -> Estimate:
    """A known ball decides the light's colour. Without one, each ball has a say."""
    main = estimates[lead]
    if main.pinned:
        return main
    voters = [each for each in estimates if each.pinned] or estimates

    def tint(estimate: Estimate) -> Tensor:
        logs = mean(estimate.light).clamp(min=1e-30).log()
        return logs - logs.mean()

    shift = torch.stack([tint(each) for each in voters]).mean(0) - tint(main)
    return balance(replace(main, light=main.light * shift.exp()))


def _lit_by(main: Estimate, other: Estimate, frame: Tensor) -> Estimate:
    """The other ball under the leader's light, scaled to the level that it estimated by itself."""
    light = turn(main.light, frame, other.probe.rings)
    return replace(other, light=light * (mean(other.light).sum() / mean(light).sum()))


def _fit_other(main: Estimate, other: Estimate, frame: Tensor, one_exposure: bool) -> Estimate:
    lit = _lit_by(main, other, frame)
    if one_exposure and not other.pinned and not other.tone.any() and not main.tone.any():
        return fit_principled(replace(lit, light=turn(main.light, frame, other.probe.rings)), 0.02)
    return fit_principled(lit, 1.0)


def _regions(main: Estimate) -> Tensor:
    """The clipped part of the light, shared out softly among its few strongest places: (K, 3, rings, 2 * rings)."""
    probe = main.probe
    lost = main.light * (4 * probe.clipped.amax(1, keepdim=True)).clamp(max=1) * (probe.weight > 0)
    left = blur(shrink(lost.mean(1, keepdim=True), _RINGS), 6)[0, 0]
    coarse, least = cell_directions(_RINGS), 0.01 * float(left.max())
    centres: list[Tensor] = []
    while len(centres) < _MOST_REGIONS and left.max() > least:
        centres.append(coarse.flatten(1)[:, left.argmax()])
        left = left * (torch.tensordot(centres[-1], coarse, 1) < math.cos(math.radians(_REGION_DEGREES)))
    if not centres:
        return lost[:0]
    shares = (40 * torch.tensordot(torch.stack(centres), cell_directions(probe.rings), 1)).softmax(0)
    return lost * shares[:, None]


def _recover_clipped(main: Estimate, other: Estimate, frame: Tensor) -> Estimate:
    """Scale each clipped region of the light until the other ball's shading fits."""
    regions = _regions(main)
    count = len(regions)
    if not count:
        return main
    rest = (main.light - regions.sum(0)).clamp(min=0)
    parts = turn(torch.cat([rest, regions]), frame, _RINGS)
    probe = other.probe.shrunk(_RINGS)
    stored = apply_tone(probe.radiance, other.tone) if other.tone.any() else probe.radiance
    # No region can be darker than the white that it clipped at.
    clip_level = main.probe.radiance / main.shader().specular.albedo() * (regions > 0)
    shares = regions / regions.sum(0).clamp(min=1e-30)
    least = (mean(clip_level * shares * (main.metallic > 0.5)) / mean(regions).clamp(min=1e-30)).clamp(max=1)

    def unpack(unknowns: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        energy, tint, base, finish, exposure, tone = unknowns.split([count, 3, 3, 2, 1, 2], 1)
        gains = torch.maximum((energy[..., None] + tint[:, None]).exp()[..., None, None], least)
        metallic = other.material[:, 3:4].expand(len(base), 1)
        material = torch.cat([base.exp(), metallic, finish.abs()], 1).clamp(max=1)
        return gains, material, exposure.exp().view(-1, 1, 1, 1), tone.clamp(min=0)

    def residuals(unknowns: Tensor) -> Tensor:
        gains, material, exposure, tone = unpack(unknowns)
        light = parts[:1] + (gains * parts[1:]).sum(1)
        # The exposure is taken against the light's mean, so that it need not move with every region.
        light = light * exposure * (mean(other.light).sum() / mean(light).sum(1, keepdim=True))
        render = principled_shader(material, _RINGS, probe.spread).render(light)
        if probe.toned:
            render = render * (probe.radiance + 1e-4) / (undo_tone(stored.expand_as(render), tone) + 1e-4)
        return log_residuals(probe, render)

    base = other.material[0, :3].clamp(0.005, 0.95)
    # A ball that looks grey is grey, and so tells the colour of what was clipped.
    neutral = other.pinned or float(base.min() / base.max()) > 0.75
    base = base.mean().expand(3) if neutral and not other.pinned else base
    start = torch.cat([torch.zeros(count + 3), base.log(), other.material[0, 4:], torch.zeros(1), other.tone[0] + 1e-3])
    spread = [2.0] * count + [0.3] * 3 + [0.02 if neutral else 0.5] * 3 + [0.2, 0.2, 1.0, 0.03, 0.3]
    gains = unpack(minimise(residuals, start, torch.tensor(spread), 20)[0][None])[0]
    return replace(main, light=rest + (gains[0] * regions).sum(0))
