"""A ball's material, given its light: the paper's section 3.5 for Phong, and least squares for the Principled BSDF."""

from collections.abc import Iterable
from dataclasses import replace

import torch
from torch import Tensor

from ..capture.probe import Probe
from ..least_squares import minimise
from ..materials import MAX_GLOSS, Phong, gloss_of
from ..shading.directions import cell_shares, mean
from ..shading.kernel import convolve
from ..shading.lobes import lambert_kernel, phong_kernel
from ..shading.renderer import principled_shader, shader_of
from ..shading.resample import shrink
from .estimate import Estimate
from .refine import bounded, dark_floor

_PHONG_RINGS = 48


def fit_phong(probe: Probe, light: Tensor, glosses: Iterable[float], margin: float = 0.0) -> Phong:
    """For each gloss the two colours are linear least squares. A later gloss must fit better by `margin`."""
    probe, light = probe.shrunk(_PHONG_RINGS), shrink(light, _PHONG_RINGS)
    level = mean(probe.radiance * probe.weight).mean()
    seen, light = probe.radiance / level, light / level
    # Between absolute errors, which see only the sun's highlight, and relative ones, which lose its energy.
    weight = probe.weight * (1 - 20 * probe.clipped).clamp(min=1e-3) / (seen + 0.2)
    matte = convolve(lambert_kernel(_PHONG_RINGS, probe.spread), light)
    best: tuple[float, list[float]] = (torch.inf, [])
    for gloss in glosses:
        shiny = convolve(phong_kernel(torch.tensor([gloss]), _PHONG_RINGS, probe.spread), light)
        dd, ds, ss = (mean(weight * a * b) + 1e-12 for a, b in ((matte, matte), (matte, shiny), (shiny, shiny)))
        dp, sp = mean(weight * matte * seen), mean(weight * shiny * seen)
        kd = ((ss * dp - ds * sp) / (dd * ss - ds * ds).clamp(min=1e-6 * dd * ss)).clamp(0, 1)
        ks = ((sp - kd * ds) / ss).clamp(0, 1)
        kd = ((dp - ks * ds) / dd).clamp(0, 1)
        error = float(mean(weight * (kd * matte + ks * shiny - seen).square()).sum())
        if error < (1 - margin) * best[0] - 1e-6:
            best = error, [*kd.flatten().tolist(), *ks.flatten().tolist(), gloss]
    return Phong.from_values(best[1])


def phong_of(estimate: Estimate) -> Phong:
    """The Phong values that draw the same ball under the same light."""
    if estimate.phong and estimate.published:
        return estimate.phong
    probe, light = estimate.probe.shrunk(_PHONG_RINGS), shrink(estimate.light, _PHONG_RINGS)
    render = estimate.shader(_PHONG_RINGS).render(light)
    probe = replace(probe, radiance=bounded(probe, render), clipped=torch.zeros_like(probe.clipped))
    if estimate.phong:
        return _recoloured(estimate.phong, probe, light)
    gloss = gloss_of(estimate.roughness)
    # A sharp lobe is narrower than the fit's cells, so there the roughness decides.
    factors = (0.5, 0.25, 0.125, 0.06, 1, 2) if estimate.roughness > 0.15 else (0.5,)
    glosses = dict.fromkeys(min(MAX_GLOSS, max(1.0, round(gloss * factor, 1))) for factor in factors)
    return fit_phong(probe, light, glosses, 0.03)


def _recoloured(phong: Phong, probe: Probe, light: Tensor) -> Phong:
    """Only the overall colour is fitted: a free fit would lose the faint diffuse part that shows under other lights."""
    render = shader_of(phong, probe.rings, probe.spread).render(light)
    weight = probe.weight / (render + probe.radiance + dark_floor(probe))
    gain = (mean(weight * probe.radiance) / mean(weight * render)).flatten().nan_to_num(1.0)
    colours = torch.tensor([phong.diffuse, phong.specular]) * gain
    return Phong.from_values([*colours.clamp(max=1).flatten().tolist(), phong.gloss])


def log_residuals(probe: Probe, renders: Tensor) -> Tensor:
    """(B, M) for `minimise`, as if the ball held a few hundred independent spots, each good to 3%."""
    floor = 0.02 * mean(probe.radiance * probe.weight).mean()
    error = ((renders + floor) / (bounded(probe, renders) + floor)).log() / 0.03
    softened = error / (1 + (error / 2).square()) ** 0.25
    return (softened * (200 * probe.weight * cell_shares(probe.rings)).sqrt()).flatten(1)


def fit_principled(estimate: Estimate, exposure_spread: float, either_kind: bool = False) -> Estimate:
    """Fit the material to the estimate's own light, which may change only in level, by about this many e-folds.

    With `either_kind`, a metal may become a non-metal or the reverse, if that fits clearly better.
    """
    rings = 64 if estimate.roughness < 0.25 else 32
    probe, light = estimate.probe.shrunk(rings), shrink(estimate.light, rings)

    def material_of(unknowns: Tensor, metallic: float) -> Tensor:
        base, roughness, level, _ = unknowns.split([3, 1, 1, 1], 1)
        if estimate.pinned:
            base = estimate.material[:, :3].log().expand_as(base)
        parts = [base.exp().clamp(max=1), torch.full_like(level, metallic), roughness.abs().clamp(max=1), level.abs()]
        return torch.cat(parts, 1).clamp(max=1)

    def fit(metallic: float) -> tuple[Tensor, float, float]:
        def residuals(unknowns: Tensor) -> Tensor:
            shader = principled_shader(material_of(unknowns, metallic), rings, probe.spread)
            render = shader.render(light.expand(len(unknowns), -1, -1, -1))
            return log_residuals(probe, render * unknowns[:, 5].exp().view(-1, 1, 1, 1))

        start = torch.cat([estimate.material[0, :3].clamp(0.005, 0.9).log(), estimate.material[0, 4:], torch.zeros(1)])
        spread = torch.tensor([1.5, 1.5, 1.5, 0.3, 0.2, exposure_spread])
        unknowns, cost = minimise(residuals, start, spread)
        return material_of(unknowns[None], metallic), float(unknowns[5].exp()), cost

    material, gain, cost = fit(estimate.metallic)
    for other in sorted({0.0, 1.0} - {estimate.metallic}) if either_kind else ():
        material, gain, cost = rival if (rival := fit(other))[2] < 0.6 * cost else (material, gain, cost)
    return replace(estimate, material=material, light=estimate.light * gain, haze=0.0, phong=None, phong_like=False)
