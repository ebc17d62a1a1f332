"""Pictures of a shape, with cast shadows and one bounce of light."""

import math
from dataclasses import fields, replace

import torch
from torch import Tensor

from delight_engine.scan.lambert import dot

from ..camera import gaussian_blur
from ..materials import Measured
from .chance import chance, clouds, log_uniform, uniform
from .reflectance import Finish, random_finish, reflect, reflect_measured
from .shapes import Shape, horizons


def draw(shape: Shape, window: tuple[slice, slice], lights: Tensor, measured: list[Measured]) -> Tensor:
    """Values (3, L, P) in a square window of the shape, under lights (3, L, 1)."""
    mask, normal = shape.mask[window], shape.normal[:, *window].flatten(1)[:, None]
    size = len(mask)
    finish = _painted(size)
    if measured and chance(0.3):
        brdf = measured[int(torch.randint(len(measured), ()))]
        texture = finish.base / finish.base.amax() if chance(0.4) else torch.ones(())
        direct, colour = reflect_measured(brdf, normal, lights), torch.tensor(brdf.phong.diffuse).view(3, 1, 1)
        direct, colour = direct * texture, colour * texture
    else:
        direct, colour = reflect(finish, normal, lights), finish.base

    horizon = horizons(shape, window)
    position = torch.atan2(lights[1, :, 0], lights[0, :, 0]) % (2 * math.pi) * (len(horizon) / (2 * math.pi))
    below, above = (horizon[(position.long() + step) % len(horizon)] for step in (0, 1))
    clearance = lights[2] - torch.lerp(below, above, position.frac()[:, None])
    direct = direct * (clearance / log_uniform(0.01, 0.05) + 1).clamp(-15, 15).sigmoid() * mask.flatten()

    # The part of the sky that the surroundings cover shows the mean of the nearby pixels that face this one.
    turns = torch.arange(len(horizon))[:, None] * (2 * math.pi / len(horizon))
    lean = normal[0] * turns.cos() + normal[1] * turns.sin()
    own = -lean * (lean.square() + normal[2].square()).rsqrt()
    covered = ((horizon - own).clamp(min=0) * (lean + normal[2] * horizon + 0.3).clamp(0, 1)).mean(0)
    layers = torch.cat([direct.mean(0).clamp(max=3), mask.reshape(1, -1)]) * torch.cat([normal[:1] ** 0, normal])
    around = gaussian_blur(layers.view(4, -1, size, size), float(uniform(2, 6))).flatten(2)
    facing = 1.05 * around[0] - dot(around[1:], normal)
    hue = colour / (colour.mean(0) + 1e-4)
    return direct + colour * hue * (1.5 * covered).clamp(max=0.7) * (facing[:-1] / (facing[-1] + 1e-4)).clamp(min=0)


def _painted(size: int) -> Finish:
    """One finish, or patches of several, with a mottled colour."""
    choices = random_finish(4)
    which = clouds(int(torch.randint(2, 10, ())), size, 4) + torch.tensor([uniform(0, 3), 0, 0, 0]).view(4, 1, 1)
    which = which.permute(1, 2, 0).argmax(-1).flatten() * chance(0.65)
    shared = bool(chance(0.5))  # one glaze over several colours
    finish = Finish(
        *(getattr(choices, each.name)[..., which * (each.name == "base" or not shared)] for each in fields(Finish))
    )
    mottle = clouds(int(torch.randint(3, size, ())), size, 1) + 0.3 * clouds(int(torch.randint(3, size, ())), size, 3)
    return replace(finish, base=(finish.base * (mottle.view(3, 1, -1) * log_uniform(0.01, 0.5)).exp()).clamp(max=0.97))
