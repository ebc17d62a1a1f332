"""The energy that one ball clipped, measured from the shading of another."""

import math
from dataclasses import replace

import torch
from torch import Tensor

from ..capture.tone import apply_tone, undo_tone
from ..least_squares import minimise, non_negative
from ..shading.directions import cell_directions, cell_shares, mean
from ..shading.renderer import principled_shader
from ..shading.resample import shrink, turn
from .estimate import Estimate
from .material_fit import log_residuals

_RINGS = 32
_MOST_PATCHES = 48
_PATCH_DEGREES = 4
_ROUNDS = 3


def recover_clipped(main: Estimate, other: Estimate, frame: Tensor) -> Estimate:
    """Share energy among patches of what `main` clipped, until `other`, whose axes are `frame`, is shaded as seen.

    The energies are linear, and the other ball's material, exposure and curve are not, so the two fits alternate.
    """
    shape = main.probe.clipped.amin(1, keepdim=True).square() * (main.probe.weight > 0.1)
    if not shape.any():
        return main
    # Only the bound is known: what is above it is the network's guess, and becomes the prior.
    shader = main.shader()
    bound = (main.probe.radiance - shader.diffuse.render(main.light)).clamp(min=0) / shader.specular.albedo()
    known = torch.lerp(main.light, torch.minimum(main.light, bound), (20 * main.probe.clipped).clamp(max=1))
    patches = _patches(shape)
    unit = mean(known).mean()
    excess = (main.light - known).mean(1, keepdim=True)
    guessed = mean(excess * patches / patches.sum(0).clamp(min=1e-9)).flatten() / unit
    patches = patches * (unit / mean(patches))
    fit = _Fit(other, _seen_from(known / unit, frame), _seen_from(patches / unit, frame))

    energies = guessed + 1e-3
    for _ in range(_ROUNDS):
        energies = fit.energies(fit.ball(energies), guessed)
    energies = fit.ball(energies)
    return replace(main, light=known + (energies.view(-1, 1, 1, 1) * patches).sum(0) * fit.tint)


def _seen_from(maps: Tensor, frame: Tensor) -> Tensor:
    return (
        shrink(maps, _RINGS)
        if torch.allclose(frame, torch.eye(3), atol=1e-3)
        else turn(shrink(maps, 64), frame, _RINGS)
    )


def _patches(shape: Tensor) -> Tensor:
    """The clipped area, divided softly among evenly spread centres: (K, 1, rings, 2 * rings)."""
    inside = shape[0, 0] > 0
    directions = cell_directions(shape.shape[-2])[:, inside]
    candidates = directions[:, shape[0, 0, inside] > 0.2 * shape.max()]
    centres = [candidates[:, 0]]
    nearest = centres[0] @ candidates
    while len(centres) < _MOST_PATCHES and nearest.min() < math.cos(math.radians(_PATCH_DEGREES)):
        centres.append(candidates[:, nearest.argmin()])
        nearest = torch.maximum(nearest, centres[-1] @ candidates)
    patches = torch.zeros(len(centres), 1, *inside.shape)
    patches[:, 0, inside] = (torch.stack(centres) @ directions / (0.3 * (1 - nearest.min()) + 2e-4)).softmax(0)
    return patches * shape


class _Fit:
    """The other ball under the known light plus the patches, each of mean 1."""

    def __init__(self, other: Estimate, known: Tensor, patches: Tensor) -> None:
        self.other, self.known, self.patches = other, known, patches
        self.probe = other.probe.shrunk(_RINGS)
        self.stored = apply_tone(self.probe.radiance, other.tone) if other.tone.any() else self.probe.radiance
        base = other.material[0, :3].clamp(0.005, 0.95)
        # A ball that looks grey is grey, and so tells the colour of what was clipped.
        neutral = other.pinned or float(base.min() / base.max()) > 0.65
        base = base.mean().expand(3) if neutral and not other.pinned else base
        # The clipped energy's gain and tint, the base colour, the finish, the exposure and the camera's curve.
        self.start = torch.cat(
            [torch.zeros(4), base.log(), other.material[0, 4:], torch.zeros(1), other.tone[0] + 1e-3]
        )
        self.spread = torch.tensor([2.0] + [0.4] * 3 + [0.02 if neutral else 0.5] * 3 + [0.2, 0.2, 1.0, 0.03, 0.3])
        self.unknowns, self.cost = self.start, math.inf

    @property
    def tint(self) -> Tensor:
        return self.unknowns[1:4].exp().view(1, 3, 1, 1)

    def ball(self, energies: Tensor) -> Tensor:
        """Fit all but the energies' proportions, and return the energies at their new level."""
        extra = (energies.view(-1, 1, 1, 1) * self.patches).sum(0)

        def residuals(unknowns: Tensor) -> Tensor:
            light = self.known + extra * (unknowns[:, :1] + unknowns[:, 1:4]).exp()[..., None, None]
            # The exposure is taken against the light's mean, so that it need not move with the energy.
            return log_residuals(self.probe, self._render(unknowns, light / mean(light).mean(1, keepdim=True)))

        resume = torch.cat([torch.zeros(1), self.unknowns[1:]])
        self.unknowns, self.cost = minimise(residuals, self.start, self.spread, 8, resume)
        return energies * self.unknowns[0].exp()

    def energies(self, current: Tensor, guessed: Tensor) -> Tensor:
        """Non-negative least squares. The worse the ball fits, the nearer they stay to the guess's proportions."""
        lights = torch.cat([self.known, self.patches * self.tint])
        scale = 1 + current.sum() * self.tint.mean()
        renders = self._render(self.unknowns[None], lights / scale)
        expected = (renders * torch.cat([torch.ones(1), current]).view(-1, 1, 1, 1)).sum(0)
        probe = self.probe
        usable = probe.weight * (probe.clipped < 0.05) * cell_shares(_RINGS)
        noise = (
            0.03 * max(1.0, self.cost / 400) ** 0.5 * ((probe.radiance + expected) / 2 + 0.02 * mean(expected).mean())
        )
        weight = (200 * usable).sqrt() / noise

        shares = (guessed + 0.1 * guessed.mean() + 1e-6) / (guessed + 0.1 * guessed.mean() + 1e-6).sum()
        prior = torch.eye(len(lights))[1:] / (0.4 * (current.sum() + 0.02) * shares.sqrt())[:, None]
        rows = torch.cat([(renders * weight).flatten(1).T, prior])
        wanted = torch.cat([(probe.radiance * weight).flatten(), prior[:, 1:] @ (shares * current.sum())])
        solution = non_negative(rows, wanted)
        return solution[1:] / solution[0].clamp(min=0.05) + 1e-6

    def _render(self, unknowns: Tensor, light: Tensor) -> Tensor:
        """In the units of the other ball's probe, from light of mean 1."""
        _, base, finish, exposure, tone = unknowns.split([4, 3, 2, 1, 2], 1)
        metallic = self.other.material[:, 3:4].expand(len(base), 1)
        material = torch.cat([base.exp(), metallic, finish.abs()], 1).clamp(max=1)
        gain = exposure.exp().view(-1, 1, 1, 1) * mean(self.other.light).mean()
        render = principled_shader(material, _RINGS, self.probe.spread).render(light * gain)
        if self.probe.toned:
            linear = undo_tone(self.stored.expand(len(tone), -1, -1, -1), tone.clamp(min=0))
            render = render * (self.probe.radiance + 1e-4) / (linear + 1e-4)
        return render
