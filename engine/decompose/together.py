"""Several balls under one light. The sharpest gives the detail; the others give back what it clipped."""

from dataclasses import replace

import torch
from torch import Tensor

from ..shading.directions import mean
from ..shading.resample import turn
from .clipped_energy import recover_clipped
from .estimate import Estimate, is_mirror
from .material_fit import fit_principled
from .refine import balance, fit_shading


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
        main = recover_clipped(main, estimates[index], frames[index])
    if not is_mirror(main.material):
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
