"""Isotropic reflectance lobes. Each returns f times the cosine of the light, with a leading channel axis."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

SHARPEST_ALPHA = 2e-4


@dataclass(frozen=True)
class Angles:
    """A light, a viewer and a normal, by the angles between them. h is halfway between the first two."""

    cos_in: Tensor  # normal . light, clamped at 0
    cos_out: Tensor  # normal . viewer
    sin2_half: Tensor  # 1 - (normal . h)^2, which keeps its precision in the peak of a sharp lobe
    cos_diff: Tensor  # light . h


Brdf = Callable[[Angles], Tensor]


def lambert(angles: Angles) -> Tensor:
    """A white matte surface."""
    return angles.cos_in[None] / math.pi


def phong(angles: Angles, gloss: float) -> Tensor:
    """Phong's lobe about the mirror direction, which integrates to 1 unless the horizon cuts it."""
    alignment = 2 * angles.cos_in * angles.cos_out - (2 * angles.cos_diff.square() - 1)
    lobe = (gloss * alignment.clamp(1e-9, 1).log()).clamp(min=-40).exp()
    return ((gloss + 1) / (2 * math.pi) * lobe * ((angles.cos_in > 0) & (alignment > 0)))[None]


def ggx(angles: Angles, roughness: Tensor | float) -> Tensor:
    """GGX microfacets with height-correlated Smith masking, single scattering and no Fresnel term."""
    a2 = torch.as_tensor(roughness).square().clamp(min=SHARPEST_ALPHA).square()
    ci, co = angles.cos_in, angles.cos_out
    distribution = (a2 / math.pi) / (a2 + (1 - a2) * angles.sin2_half).square()
    masking = ci * (a2 + (1 - a2) * co.square()).sqrt() + co * (a2 + (1 - a2) * ci.square()).sqrt()
    return (distribution * ci / (2 * masking))[None]


def metal_fresnel(f0: Tensor, cosine: Tensor) -> Tensor:
    """Schlick's approximation, which is the Principled BSDF's metal when Specular Tint is white."""
    return f0 + (1 - f0) * (1 - cosine) ** 5


def dielectric_fresnel(f0: Tensor, cosine: Tensor) -> Tensor:
    """Fresnel's equations for the index of refraction that reflects f0 head-on."""
    root = f0.clamp(1e-8, 0.99).sqrt()
    ior = (1 + root) / (1 - root)
    g = torch.sqrt(ior.square() - 1 + cosine.square())
    ratio = (cosine * (g + cosine) - 1) / (cosine * (g - cosine) + 1)
    return 0.5 * ((g - cosine) / (g + cosine)).square() * (1 + ratio.square())
