"""Balls that six Principled values do not describe: varnished, translucent, and glass."""

import math
from collections.abc import Callable

import torch
from numpy.random import Generator
from torch import Tensor

from delight_engine.shading.blur import blur
from delight_engine.shading.brdf import dielectric_fresnel
from delight_engine.shading.directions import angles_of, azimuths, camera_to_world, directions_at, ring_angles, rotate
from delight_engine.shading.renderer import principled_shader
from delight_engine.shading.resample import enlarge, look_up, shrink

from .lights import random_tint

Material = Callable[[Tensor], Tensor]  # polar light to the ball's polar picture


def plain(values: Tensor) -> Material:
    """Six Principled values (1, 6), as they are."""
    return lambda light: principled_shader(values, light.shape[-2]).render(light)


def varnished(rng: Generator, values: Tensor) -> Material:
    """A clear coat over a rough base, as on car paint."""
    varnish = torch.tensor([[0, 0, 0, 0, rng.integers(6) / 50, 0.5]]).float()

    def render(light: Tensor) -> Tensor:
        coat = principled_shader(varnish, light.shape[-2]).specular
        return (plain(values)(light) * (1 - coat.albedo()) + coat.render(light)).clamp(min=0)

    return render


def translucent(rng: Generator, values: Tensor) -> Material:
    """Light that spreads under the surface, as in resin and wax, softens the diffuse part."""
    reach, share = int(rng.integers(8, 30)), rng.uniform(0.3, 1)

    def render(light: Tensor) -> Tensor:
        diffuse = principled_shader(values, 32).diffuse.render(shrink(light, 32))
        return (plain(values)(light) + share * enlarge(blur(diffuse, reach) - diffuse, light.shape[-2])).clamp(min=0)

    return render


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
