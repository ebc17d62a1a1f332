"""The physics between the network's passes: what the probe says about the current light and material."""

from dataclasses import dataclass
from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor

from ..capture.probe import Probe
from ..capture.tone import undo_tone
from ..layers import compress
from ..shading.directions import cell_shares
from ..shading.disc import angular_angles, angular_shares, from_angular, to_angular
from ..shading.renderer import Shader

PROBE_RINGS = 64
SIZE = 64  # of the angular maps
RINGS = SIZE // 2  # of the renders
FLOOR = 2e-3  # added before a logarithm, in units of the probe's mean


@dataclass(frozen=True)
class View:
    """A probe as angular maps (B, C, SIZE, SIZE) with mean 1, so that nothing depends on its exposure."""

    radiance: Tensor
    weight: Tensor
    clipped: Tensor
    level: Tensor  # (B, 1, 1, 1): the mean that was divided out

    def average(self, values: Tensor) -> Tensor:
        return weighted_mean(values, self.weight)

    def untoned(self, tone: Tensor, toned: Tensor) -> "View":
        stored = self.radiance * self.level
        return _normalised(torch.where(toned.view(-1, 1, 1, 1) > 0, undo_tone(stored, tone), stored), self)


def view_of(probe: Probe) -> tuple[View, Tensor]:
    """The probe at the network's size, and the detail lost on the way (B, 1, 2 * SIZE, 2 * SIZE), which tells gloss."""
    fine = to_angular(probe.sums())
    coarse = probe.with_sums(F.avg_pool2d(fine, 2))
    view = _normalised(coarse.radiance, View(coarse.radiance, coarse.weight, coarse.clipped, coarse.toned))
    weight = fine[:, 6:]
    grey = (fine[:, :3].mean(1, keepdim=True) / weight.clamp(min=1e-6) / view.level + FLOOR).log()
    around = F.avg_pool2d(torch.cat([grey * weight, weight], 1), 3, 1, 1)
    detail = grey - around[:, :1] / around[:, 1:].clamp(min=1e-6)
    return view, compress(detail * 50) * weight * 0.5


def weighted_mean(values: Tensor, weight: Tensor) -> Tensor:
    """The mean of angular maps over the sphere: (B, C, 1, 1)."""
    weight = weight * angular_shares(values.shape[-1]).to(values)
    return (values * weight).sum((2, 3), keepdim=True) / weight.sum((2, 3), keepdim=True).clamp(min=1e-9)


def probe_features(view: View) -> Tensor:
    """Ten channels: the probe, what a smooth fit leaves (the faint reflections on paint), its clipping and weight."""
    shifted = view.radiance + 10 * FLOOR
    trust = view.weight * (1 - view.clipped)
    smooth = _smooth_fit(shifted, trust / shifted.square())
    faint = compress(30 * (shifted - smooth) / shifted) * 0.4
    logs = (view.radiance + FLOOR).log() * 0.6
    return torch.cat([logs * view.weight, faint * view.weight, view.clipped.sqrt() * 2, 1 - view.weight], 1)


@dataclass(frozen=True)
class Evidence:
    """Angular maps of logarithms, all 0 where the estimate explains the probe or nothing was seen."""

    residual: Tensor  # the probe over the render
    pull: Tensor  # that ratio sent back to the light: one Richardson-Lucy step
    unwrap: Tensor  # the probe, less its diffuse part and Fresnel, over the light
    gain: Tensor  # (B, 1, 1, 1): the logarithm by which the light had to be raised first


@torch.no_grad()
def weigh(view: View, trust: Tensor, log_light: Tensor, shader: Shader) -> Evidence:
    """Render the estimate and compare it with the probe, where `trust` (B, 1, SIZE, SIZE) allows."""
    weight = view.weight * trust
    polar = from_angular(torch.cat([log_light.exp(), view.radiance * weight, view.clipped * weight, weight], 1), RINGS)
    light, seen, clipped, polar_weight = polar.split([3, 3, 3, 1], 1)
    seen, clipped = seen / polar_weight.clamp(min=1e-6), clipped / polar_weight.clamp(min=1e-6)
    diffuse, specular = shader.diffuse.render(light).clamp(min=0), shader.specular.render(light).clamp(min=0)

    shares = cell_shares(RINGS).to(light)
    exact = polar_weight * (1 - 4 * clipped).clamp(min=1e-3) * shares
    gain = ((seen.sqrt() * exact).sum((1, 2, 3)) / ((diffuse + specular + 1e-9).sqrt() * exact).sum((1, 2, 3))).square()
    gain = gain.nan_to_num(1.0).clamp(1e-3, 1e3).view(-1, 1, 1, 1)
    diffuse, specular = diffuse * gain, specular * gain

    ratio = (seen + 5 * FLOOR) / (diffuse + specular + 5 * FLOOR)
    ratio = torch.lerp(ratio, ratio.clamp(min=1), (4 * clipped).clamp(max=1))  # a clipped cell is a lower bound
    votes = polar_weight * shares
    pull = shader.adjoint((ratio - 1) * votes) / (shader.adjoint(votes).clamp(min=0) + 1e-3 * shares)
    mirror = shader.specular.albedo().expand_as(light)
    maps = torch.cat([ratio.log() * polar_weight, pull.clamp(min=-0.95).log1p(), diffuse, specular, mirror], 1)
    residual, pull, diffuse, specular, mirror = to_angular(maps).split(3, 1)

    # An error of 5% in the diffuse part would swamp a 4% reflection, so let a smooth gain take it up.
    shifted = view.radiance + 10 * FLOOR
    share = diffuse / shifted
    misfit = (view.radiance - specular - diffuse) / shifted
    tight = weight * (1 - view.clipped) / (1 + (misfit / 0.3).square())
    diffuse = diffuse * (1 + _smooth_fit(misfit / share.clamp(min=1e-3), tight * share.square(), ridge=1e-5))
    reflected = (view.radiance - diffuse) / mirror.clamp(min=5e-3)
    light = log_light.exp() * gain
    unwrap = (torch.maximum(reflected, 0.1 * light * share.clamp(max=1)) + FLOOR).log() - (light + FLOOR).log()
    return Evidence(residual, pull, unwrap * weight, gain.log())


def _normalised(radiance: Tensor, like: View) -> View:
    level = like.average(radiance).mean(1, keepdim=True).clamp(min=1e-30)
    return View(radiance / level, like.weight, like.clipped, level)


def _smooth_fit(values: Tensor, weight: Tensor, ridge: float = 1e-7) -> Tensor:
    """Weighted least squares over cubics of the normal, which span nearly all that a matte ball can show."""
    basis, products = (part.to(values) for part in _cubics())
    weight = (weight * angular_shares(SIZE).to(values)).flatten(2)
    gram = (weight @ products).unflatten(-1, (len(basis), len(basis)))
    damping = ridge + 1e-5 * weight.sum(-1)[..., None, None]
    solution, _ = torch.linalg.solve_ex(
        gram + damping * torch.eye(len(basis)).to(gram), (weight * values.flatten(2)) @ basis.T
    )
    fit: Tensor = (solution @ basis).view_as(values)
    return fit


@cache
def _cubics() -> tuple[Tensor, Tensor]:
    """An orthonormal basis (16, pixels), and the products of its pairs (pixels, 256)."""
    theta, phi = (angle.flatten().double() for angle in angular_angles(SIZE))
    x, y, z = (theta / 2).sin() * phi.cos(), (theta / 2).sin() * phi.sin(), (theta / 2).cos()
    terms = torch.stack([x**i * y**j * z**k for k in (0, 1) for i in range(4 - k) for j in range(4 - k - i)])
    root = torch.linalg.cholesky((terms * angular_shares(SIZE).flatten()) @ terms.T)
    basis = torch.linalg.solve_triangular(root, terms, upper=False).float()
    return basis, (basis[:, None] * basis).flatten(0, 1).T.contiguous()
