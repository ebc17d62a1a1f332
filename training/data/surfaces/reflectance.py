"""A material for each pixel: Principled with the departures that real ones show, or measured."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from delight_engine.scan.lambert import dot, unit
from delight_engine.shading.brdf import Angles, ggx, metal_fresnel

from ..materials import Measured
from .chance import chance, log_uniform, uniform

TO_CAMERA = torch.tensor([0.0, 0, 1]).view(3, 1, 1)


@dataclass(frozen=True)
class Finish:
    """Each is (P,), and the colour (3, 1, P)."""

    base: Tensor
    metallic: Tensor
    roughness: Tensor
    coat: Tensor  # what a non-metal reflects head-on
    haze: Tensor  # the share of the reflection that is in a second, wider lobe
    dust: Tensor  # how far the diffuse part scatters back towards the light; negative under a smooth coat
    glow: Tensor  # how far light spreads under the surface

    @property
    def diffuse(self) -> Tensor:
        return self.base * (1 - self.metallic) * (1 - self.coat)

    @property
    def specular(self) -> Tensor:
        return torch.lerp(self.coat, self.base, self.metallic)


def random_finish(count: int) -> Finish:
    hue = (torch.randn(3, 1, count) * log_uniform(0.05, 1.2, count)).exp()
    metallic = chance(0.2, count) * uniform(0.5, 2.5, count).clamp(max=1)
    brightest = torch.where(
        chance(0.3, count) & (metallic == 0), log_uniform(0.01, 0.3, count), uniform(0.15, 0.95, count)
    )
    roughness = torch.where(chance(0.65, count), uniform(0.08, 0.5, count), uniform(0.3, 1, count))
    return Finish(
        base=hue / hue.amax(0) * brightest,
        metallic=metallic,
        roughness=roughness + 0.1 * metallic * (1 - roughness),
        coat=(0.04 * (0.5 * torch.randn(count)).exp() * chance(0.92, count)).clamp(max=0.2),
        haze=uniform(0, 0.7, count) * chance(0.5, count),
        dust=torch.where(roughness > 0.5, uniform(-0.3, 0.7, count), uniform(-1, 0.2, count)) * chance(0.6, count),
        glow=log_uniform(0.02, 0.35, count) * chance(0.25, count),
    )


def angles_between(normals: Tensor, lights: Tensor, viewer: Tensor = TO_CAMERA) -> Angles:
    half = unit(lights + viewer)
    sin2_half = (1 - dot(normals, half).square()).clamp(0, 1)
    parts = dot(normals, lights).clamp(min=0), dot(normals, viewer).clamp(min=0.02), sin2_half, dot(lights, half)
    return Angles(*torch.broadcast_tensors(*parts))


def reflect(finish: Finish, normals: Tensor, lights: Tensor, viewer: Tensor = TO_CAMERA) -> Tensor:
    """Values (3, L, P), from normals (3, 1, P) and lights (3, L, P or 1)."""
    angles = angles_between(normals, lights, viewer)
    ci, co = angles.cos_in, angles.cos_out
    lobe = torch.lerp(ggx(angles, finish.roughness), ggx(angles, 0.3 + 0.7 * finish.roughness), finish.haze)
    fresnel = finish.specular + (metal_fresnel(torch.zeros(()), angles.cos_diff) * (25 * finish.specular).clamp(max=1))
    # Oren and Nayar's term for dust, and the light that a coat turns away at grazing angles.
    back = (2 * angles.cos_diff.square() - 1 - ci * co).clamp(min=0) / torch.maximum(ci, co)
    matte = ci * (1 + finish.dust.clamp(min=0) * (back - 0.3)) * (1 + finish.dust.clamp(max=0) * (1 - ci) ** 4)
    wrapped = ((dot(normals, lights) + 0.6) / 1.6).clamp(min=0).square()
    return finish.diffuse * torch.lerp(matte, wrapped, finish.glow) + fresnel * (math.pi * lobe)


def reflect_measured(measured: Measured, normals: Tensor, lights: Tensor) -> Tensor:
    return math.pi * measured(angles_between(normals, lights))
