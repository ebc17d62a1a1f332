"""Balls that six Principled values (B, 6) do not describe: varnished, translucent, and glass."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from delight_engine.shading.blur import blur
from delight_engine.shading.brdf import dielectric_fresnel
from delight_engine.shading.directions import angles_of, azimuths, directions_at, ring_angles
from delight_engine.shading.renderer import principled_shader
from delight_engine.shading.resample import enlarge, look_up, shrink

from .dice import Dice
from .lights import random_tint, transform

Material = Callable[[Tensor], Tensor]  # polar light to the ball's polar picture


def plain(values: Tensor) -> Material:
    return lambda light: principled_shader(values, light.shape[-2]).render(light)


def varnished(dice: Dice, values: Tensor) -> Material:
    """A clear coat over a rough base, as on car paint."""
    varnish = dice.put([[0, 0, 0, 0, step / 50, 0.5] for step in dice.rng.integers(6, size=dice.count)])

    def render(light: Tensor) -> Tensor:
        coat = principled_shader(varnish, light.shape[-2]).specular
        return (plain(values)(light) * (1 - coat.albedo()) + coat.render(light)).clamp(min=0)

    return render


def translucent(dice: Dice, values: Tensor) -> Material:
    """Light that spreads under the surface, as in resin and wax, softens the diffuse part."""
    reach, share = int(dice.rng.integers(8, 30)), dice.uniform(0.3, 1)

    def render(light: Tensor) -> Tensor:
        diffuse = principled_shader(values, 32).diffuse.render(shrink(light, 32))
        return (plain(values)(light) + share * enlarge(blur(diffuse, reach) - diffuse, light.shape[-2])).clamp(min=0)

    return render


def glass(dice: Dice, panoramas: Tensor, cameras: Tensor, rings: int) -> Tensor:
    """A ball that is a lens. It shows what is behind it upside down, so photographers often turn the picture over."""
    incidence, phi = (
        (ring_angles(rings) / 2).to(cameras),
        azimuths(2 * rings).to(cameras) + dice.choice(0, math.pi)[:, 0],
    )
    bend = 2 * (incidence - torch.asin(incidence.sin() / 1.5)) - dice.uniform(0, 0.15)[:, 0] * incidence.sin()
    place, heading = dice.pick(panoramas), dice.uniform(0, 2 * math.pi)[:, 0]

    def seen(theta: Tensor, phi: Tensor) -> Tensor:
        theta, phi = angles_of(transform(cameras, directions_at(theta, phi).transpose(0, 1)).transpose(0, 1))
        return look_up(place, theta, (phi + heading) % (2 * math.pi) - math.pi)

    reflectance = dielectric_fresnel(torch.full_like(incidence, 0.04), incidence.cos())
    through = (1 - reflectance).square() * seen(math.pi - bend, phi + math.pi)
    return (through + reflectance * seen(2 * incidence, phi)) * random_tint(dice, 0.1)
