"""Making an estimate fit its probe, by steps small enough to keep the network's sense of what is plausible."""

from dataclasses import replace

import torch
from torch import Tensor

from ..capture.probe import Probe
from ..shading.blur import blur
from ..shading.directions import cell_shares, mean
from ..shading.renderer import Lobe, Shader
from ..shading.resample import enlarge, shrink
from .estimate import Estimate, is_mirror

_COARSE_RINGS = 32
_SHADING_STEPS, _COLOUR_STEPS = 8, 40
_REFLECTION_STEPS = 8
_NOISE_MARGIN = 3.0
_FORCED_SHARES = (0.25, 0.6)
_CLOSE_ENOUGH = 0.08
_MOST_DOUBT = 0.7


def refine(estimate: Estimate) -> Estimate:
    """A mirror's picture is its light. For other balls a forced fit would blame the light for the material's errors,
    so only as much of it is kept as brings the re-render close."""
    estimate = balance(estimate)
    forced = fit_reflection(estimate)
    forced = fit_shading(balance(replace(forced, light=_restore_clipped(forced, estimate.light))))
    if is_mirror(estimate.material):
        return forced
    for share in _FORCED_SHARES:
        blended = balance(replace(estimate, light=_blend(estimate, forced.light, share)))
        if (error := misfit_of(blended)) < _CLOSE_ENOUGH:
            break
    if estimate.pinned and error > _CLOSE_ENOUGH:
        # The colours on a known ball can only be the light's, however odd: gels, say.
        coloured = fit_shading(blended, _COLOUR_STEPS)
        if (less := misfit_of(coloured)) < error / 2:
            blended, error = coloured, less
    # A graded photograph that no light explains would only hand its noise to the map.
    doubt = min(1.0, max(0.0, error / _CLOSE_ENOUGH - 1)) * float(estimate.probe.toned)
    if not doubt:
        return blended
    return balance(replace(blended, light=torch.lerp(blended.light, estimate.light, _MOST_DOUBT * doubt)))


def _blend(estimate: Estimate, forced: Tensor, share: float) -> Tensor:
    """Take the forced fit's lamps and fine detail whole, a share of its broad shape, and little of its colour."""
    level = mean(estimate.light).mean()
    old, new = estimate.light + 1e-3 * level, forced + 1e-3 * level
    grey = (new.mean(1, keepdim=True) / old.mean(1, keepdim=True)).log()
    brightness = (torch.maximum(old, new).mean(1, keepdim=True) / (5 * level)).square()
    detail = (grey - blur(grey, 5)) * (estimate.roughness < 0.3)
    colour = ((new / old).log() - grey) * (0.8 if estimate.metal and estimate.roughness < 0.3 else 0.25)
    return (
        estimate.light * torch.lerp(torch.lerp(detail, grey, share) + colour, grey, brightness / (1 + brightness)).exp()
    )


def bounded(probe: Probe, render: Tensor) -> Tensor:
    """The probe's values, raised to the render's where they are clipped and so only lower bounds."""
    return torch.lerp(probe.radiance, torch.maximum(probe.radiance, render), (20 * probe.clipped).clamp(max=1))


def misfit(probe: Probe, render: Tensor) -> float:
    """Relative L1 distance between a probe and a render. Where the probe is clipped, only a darker render counts."""
    render = render - (bounded(probe, render) - probe.radiance)
    return float(mean((render - probe.radiance).abs() * probe.weight).sum() / mean(probe.radiance * probe.weight).sum())


def misfit_of(estimate: Estimate) -> float:
    return misfit(estimate.probe, estimate.shader().render(estimate.light))


def balance(estimate: Estimate) -> Estimate:
    """Match the probe's level and colour. The level goes to the light, and the colour to an unknown material."""
    probe, light = estimate.probe.shrunk(_COARSE_RINGS), shrink(estimate.light, _COARSE_RINGS)
    floor, gain = dark_floor(probe), torch.ones(1, 3, 1, 1)
    for _ in range(4):
        render = estimate.shader(_COARSE_RINGS).render(light * gain)
        weight = probe.weight * (1 - 20 * probe.clipped).clamp(min=0.01) / (render + probe.radiance + floor)
        ratio = (mean(weight * (probe.radiance + floor)) / mean(weight * (render + floor))).clamp(0.05, 20)
        if estimate.pinned or estimate.drawn_as_phong:
            gain = gain * ratio
            continue
        power = mean(weight * render)
        grey = (ratio * power).sum() / power.sum()
        base = estimate.material[:, :3] * (ratio / grey).flatten(1)
        overflow = base.max().clamp(min=1)
        gain = gain * grey * overflow
        estimate = replace(estimate, material=torch.cat([base / overflow, estimate.material[:, 3:]], 1))
    return replace(estimate, light=estimate.light * gain)


def fit_shading(estimate: Estimate, steps: int = _SHADING_STEPS) -> Estimate:
    """Richardson-Lucy steps at low resolution, which move the light's broad shape."""
    if estimate.metal and estimate.roughness < 0.3:
        return estimate  # its reflection is all that it shows
    probe, start = estimate.probe.shrunk(_COARSE_RINGS), shrink(estimate.light, _COARSE_RINGS)
    shader, floor, gain = estimate.shader(_COARSE_RINGS), dark_floor(probe), torch.ones_like(start)
    for _ in range(steps):
        render = shader.render(start * gain)
        gain = gain * _pull(shader, (bounded(probe, render) + floor) / (render + floor), probe.weight)
    return replace(estimate, light=estimate.light * enlarge(blur(gain, 5), estimate.probe.rings))


def fit_reflection(estimate: Estimate) -> Estimate:
    """Deconvolve what is left of the probe without its diffuse part, as far as that stands above the noise."""
    probe, shader, light = estimate.probe, estimate.shader(), estimate.light
    diffuse, specular = split(estimate)
    floor = 1e-2 * dark_floor(probe)
    seen = (probe.radiance - diffuse).clamp(min=0.15 * specular * diffuse / (diffuse + specular + floor))
    target = torch.lerp(specular, seen, clarity(probe, diffuse, torch.maximum(specular, seen)))
    goal = replace(probe, radiance=target)
    for _ in range(_REFLECTION_STEPS if estimate.roughness else 2):
        render = shader.specular.render(light).clamp(min=0)
        light = light * _pull(shader.specular, (bounded(goal, render) + floor) / (render + floor), probe.weight)
    return replace(estimate, light=light)


def split(estimate: Estimate) -> tuple[Tensor, Tensor]:
    """The diffuse and specular pictures, the first bent smoothly towards the probe.

    An error of 5% in the diffuse part would swamp a reflection of 4%.
    """
    probe, shader = estimate.probe, estimate.shader()
    specular = shader.specular.render(estimate.light).clamp(min=0)
    if not shader.diffuse.gain_out.any():
        return torch.zeros_like(specular), specular
    diffuse = shader.diffuse.render(estimate.light).clamp(min=0)
    scale = probe.radiance + specular + dark_floor(probe)
    share, usable = diffuse / scale, probe.weight * (1 - 20 * probe.clipped).clamp(min=0)
    for tolerance in (0.2, 0.05):
        left = (probe.radiance - specular - diffuse) / scale
        weight = usable * share / (1 + (left / tolerance).square())
        diffuse = diffuse * (1 + (blur(weight * left, 7) / (blur(weight * share, 7) + 2e-3)).clamp(-0.5, 1))
    return diffuse, specular


def clarity(probe: Probe, diffuse: Tensor, reflection: Tensor) -> Tensor:
    """How far a reflection stands above the noise of the diffuse part under it: 0 to 1."""
    values = probe.radiance[..., probe.rings // 4 : probe.rings * 2 // 3, :].mean(1)
    ripple = (values[..., 2:] + values[..., :-2]) / (2 * values[..., 1:-1] + dark_floor(probe)) - 1
    noise = _NOISE_MARGIN * (float((ripple - ripple.median()).abs().median()) + 1e-3) * diffuse
    signal = 0.3 * reflection + 1e-3 * dark_floor(probe)
    return (signal.square() / (signal.square() + noise.square())).nan_to_num(1.0).amin(1, keepdim=True)


def _pull(operator: Shader | Lobe, ratio: Tensor, weight: Tensor) -> Tensor:
    """One Richardson-Lucy factor. Light that the seen cells hardly depend on stays as it is."""
    shares = cell_shares(ratio.shape[-2])
    votes = (weight * shares).expand_as(ratio)
    reach = operator.adjoint(votes).clamp(min=0)
    unseen = 0.1 * operator.adjoint((1 - weight).expand_as(ratio) * shares).clamp(min=0) + 1e-5 * shares
    return ((operator.adjoint(ratio * votes).clamp(min=0) + unseen) / (reach + unseen)).clamp(min=1e-4)


def _restore_clipped(estimate: Estimate, prior: Tensor) -> Tensor:
    """The network spreads a clipped lamp's energy over its neighbours, and the fit takes it off. Give it back."""
    light, clipped = estimate.light, estimate.probe.clipped * estimate.probe.weight
    if not clipped.any():
        return light
    # On paint, most clipping is in the diffuse part and says nothing of where a lamp is.
    lamp = clipped.amin(1, keepdim=True).square() * light.mean(1, keepdim=True)
    if is_mirror(estimate.material):
        # Start from the lower bound: raising each clipped channel by itself would turn clouds purple.
        seen = estimate.probe.radiance / estimate.shader().specular.albedo()
        light = torch.lerp(light, torch.minimum(light, seen), (20 * clipped).clamp(max=1))
    nearby = blur(lamp, 6).clamp(min=0)
    near = nearby / (nearby + 0.02 * mean(light).mean())
    lost = near * blur(prior - light, 4).clamp(min=0)
    lost = torch.lerp(lost.mean(1, keepdim=True), lost, 0.7)
    return light + lamp * blur(lost / nearby.clamp(min=1e-6 * float(nearby.max()) + 1e-30), 6).clamp(min=0)


def dark_floor(probe: Probe) -> Tensor:
    """Added to both sides of a ratio, so that black cells do not decide it."""
    return 0.01 * mean(probe.radiance * probe.weight).mean()
