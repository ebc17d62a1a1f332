"""Balls that six Principled values do not describe: varnished, translucent, and glass."""

import math

import torch
from numpy.random import Generator
from torch import Tensor

from delight_engine.shading.blur import blur
from delight_engine.shading.brdf import dielectric_fresnel
from delight_engine.shading.directions import angles_of, azimuths, camera_to_world, directions_at, ring_angles, rotate
from delight_engine.shading.renderer import principled_shader
from delight_engine.shading.resample import enlarge, look_up, shrink

from .lights import random_tint


def varnished(rng: Generator, ball: Tensor, light: Tensor) -> Tensor:
    """A clear coat over a rough base, as on car paint."""
    values = torch.tensor([[0, 0, 0, 0, rng.integers(6) / 50, 0.5]]).float()
    coat = principled_shader(values, light.shape[-2]).specular
    return (ball * (1 - coat.albedo()) + coat.render(light)).clamp(min=0)


def translucent(rng: Generator, ball: Tensor, material: Tensor, light: Tensor) -> Tensor:
    """Light that spreads under the surface, as in resin and wax, softens the diffuse part."""
    diffuse = principled_shader(material, 32).diffuse.render(shrink(light, 32))
    softening = enlarge(blur(diffuse, int(rng.integers(8, 30))) - diffuse, light.shape[-2])
    return (ball + rng.uniform(0.3, 1) * softening).clamp(min=0)


def glass(rng: Generator, panorama: Tensor, camera: Tensor, rings: int) -> Tensor:
    """A ball that is a lens. It shows what is behind it upside down, so photographers often turn the picture over."""
    incidence, phi = ring_angles(rings) / 2, azimuths(2 * rings) + math.pi * int(rng.integers(2))
    bend = 2 * (incidence - torch.asin(incidence.sin() / 1.5)) - rng.uniform(0, 0.15) * incidence.sin()
    axes = camera_to_world(-90, 0, rng.uniform(0, 360)) @ camera
    through, mirrored = (
        look_up(panorama, *angles_of(rotate(axes, directions_at(*angles))))
        for angles in ((math.pi - bend, phi + math.pi), (2 * incidence, phi))
    )
    reflectance = dielectric_fresnel(torch.tensor(0.04), incidence.cos())
    return ((1 - reflectance).square() * through + reflectance * mirrored) * random_tint(rng, 0.1)
