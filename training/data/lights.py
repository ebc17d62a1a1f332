"""Random lights: panoramas turned, stretched, tinted and mixed, with tables, lamps, suns and dark rooms added.

Directions are in the world's frame: (B, 3, rings, 2 * rings) for a map's cells, and (B, 3, 1, 1) for one of them.
"""

import math
from functools import cache

import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from delight_engine.shading.directions import angles_of, camera_to_world, cell_directions, mean
from delight_engine.shading.resample import look_up

from .dice import Dice

_directions = cache(cell_directions)


def random_pose(rng: Generator) -> tuple[float, float]:
    """Pitch and roll in degrees: mostly upright, and level or from above."""
    pitch = rng.choice([rng.normal(-3, 6), rng.uniform(-45, 0), rng.uniform(-60, 60)], p=[0.4, 0.45, 0.15])
    return float(pitch), rng.normal(0, rng.choice([1.5, 6, 40], p=[0.65, 0.3, 0.05]))


def random_cameras(dice: Dice) -> Tensor:
    """Each one's axes as columns: (B, 3, 3)."""
    return dice.put(torch.stack([camera_to_world(*random_pose(dice.rng)) for _ in range(dice.count)]).numpy())


def random_lights(dice: Dice, panoramas: Tensor, cameras: Tensor, rings: int) -> Tensor:
    """Polar lights (B, 3, rings, 2 * rings) with mean 1, as these cameras see them."""
    directions = transform(cameras, _directions(rings).to(cameras)[None])
    light, kind = _place(dice, panoramas, directions), dice.rng.random(dice.count)
    light = dice.for_some(kind < 0.06, _dark_room, light, directions, cameras)
    light = dice.for_some((kind >= 0.06) & (kind < 0.12), _studio, light, directions)
    light = dice.for_some((kind >= 0.12) & (kind < 0.27), _more_lamps, light, directions)
    light = dice.for_some((kind >= 0.27) & (kind < 0.32), _stage, light, directions)
    return _normalised(dice.for_some(dice.chance(0.2), _table, light, directions))


def random_tint(dice: Dice, strength: Tensor | float, warmth: float = 0.0) -> Tensor:
    """A colour near white, more often warm or cool than green or pink."""
    warm, green = warmth + strength * dice.normal(0, 1), strength * dice.normal(0, 0.25)
    return torch.cat([0.8 * warm, green, -1.2 * warm], 1).exp()


def transform(matrices: Tensor, directions: Tensor) -> Tensor:
    """Apply each example's 3 x 3 matrix."""
    return (matrices @ directions.flatten(2)).unflatten(2, directions.shape[2:])


def _place(dice: Dice, panoramas: Tensor, directions: Tensor) -> Tensor:
    def mixed(dice: Dice, light: Tensor, directions: Tensor) -> Tensor:
        """One place's sky over another's ground, or two rooms side by side."""
        axis = dice.either(0.5, _near(dice, 1.0, 0.0), _anywhere(dice))
        other = _view(dice, panoramas, directions) * dice.log_uniform(0.5, 2)
        return torch.lerp(other, light, (_dot(axis, directions) * 20).sigmoid())

    light = _view(dice, panoramas, directions)
    for probability in (0.35, 0.15):
        light = dice.for_some(dice.chance(probability), mixed, light, directions)
    # A camera's white balance is often off, and indoors mostly on the warm side.
    return _normalised(light * dice.either(0.75, random_tint(dice, 0.07), random_tint(dice, 0.22, 0.12)))


def _view(dice: Dice, panoramas: Tensor, directions: Tensor) -> Tensor:
    """A place stretched and seen from another spot. That keeps its horizon, and stands in for more places."""
    rng, count = dice.rng, dice.count
    stretch = np.eye(3) + rng.normal(0, [[0.14, 0.14, 0.02], [0.14, 0.14, 0.02], [0.015, 0.015, 0.16]], (count, 3, 3))
    step = dice.each(rng.uniform(-0.25, 0.25, (count, 3)) * [1, 1, 0])
    theta, phi = angles_of((transform(dice.put(stretch), directions) + step).transpose(0, 1))
    turned = (phi * dice.choice(-1, 1)[:, 0] + dice.uniform(0, 2 * math.pi)[:, 0]) % (2 * math.pi) - math.pi
    light = look_up(dice.pick(panoramas), theta, turned)
    grey = light.mean(1, keepdim=True) + 1e-6
    contrast = (grey.log() * dice.normal(0, 0.08) + _dot(dice.normal(0, 0.15, 3), directions)).exp()
    return torch.lerp(grey, light, dice.uniform(0.6, 1.3)).clamp(min=0.02 * grey) * contrast


def _dark_room(dice: Dice, light: Tensor, directions: Tensor, cameras: Tensor) -> Tensor:
    """Lamps in the dark, mostly near the camera."""
    towards = F.normalize(cameras[..., 2:, None] + dice.normal(0, 0.6, 3), dim=1)
    light = light * dice.log_uniform(1e-4, 0.05) + _lamp(dice, directions, towards, 0.003, 0.3)
    return light + _lamp(dice, directions, _anywhere(dice), 0.003, 0.3) * dice.either(0.25, dice.uniform(0, 1), 0)


def _studio(dice: Dice, light: Tensor, directions: Tensor) -> Tensor:
    """Soft boxes before a plain backdrop."""
    backdrop = (_dot(_anywhere(dice), directions) * dice.uniform(0, 2)).exp()
    light = torch.lerp(light, backdrop, dice.uniform(0.8, 1) ** 0.2) * dice.log_uniform(0.01, 1)
    for probability in (1, 0.75, 0.5, 0.25):
        strength = dice.either(probability, dice.log_uniform(0.1, 1), 0)
        light = light + _lamp(dice, directions, _anywhere(dice), 0.1, 0.9) * strength
    return light


def _more_lamps(dice: Dice, light: Tensor, directions: Tensor) -> Tensor:
    for probability in (1, 0.67, 0.33):
        strength = dice.either(probability, dice.log_uniform(0.03, 1.5), 0)
        light = light + _lamp(dice, directions, _anywhere(dice), 0.004, 0.4) * strength
    return light


def _stage(dice: Dice, light: Tensor, directions: Tensor) -> Tensor:
    """Strongly coloured lamps: gels, LED tubes and neon signs."""
    light = torch.lerp(light, torch.ones_like(light), dice.uniform(0, 1.3).clamp(max=1)) * dice.log_uniform(0.02, 1)
    for probability in (1, 0.9, 0.6, 0.3):
        colour = dice.normal(0, 2.5, 3).softmax(1) * dice.either(probability, dice.log_uniform(0.3, 2), 0)
        light = light + _lamp(dice, directions, _anywhere(dice), 0.02, 0.6) * colour
    return light


def _lamp(dice: Dice, directions: Tensor, towards: Tensor, smallest: float, largest: float) -> Tensor:
    """A round or rectangular source with mean 1."""
    side = F.normalize(torch.linalg.cross(towards, _near(dice, 1.0, 0.2), dim=1), dim=1)
    axes = torch.stack([side, torch.linalg.cross(towards, side, dim=1), towards], 1)[..., 0, 0]
    u, v, w = transform(axes, directions).split(1, 1)
    size = dice.log_uniform(smallest, largest)
    distance = dice.either(0.6, torch.hypot(u, v), torch.maximum(u.abs(), v.abs() * dice.log_uniform(1, 4)))
    softness = (size * dice.log_uniform(0.01, 0.2)).clamp(min=math.pi / directions.shape[-2] / 5)
    shape = ((size * w - distance) / softness).clamp(min=-30).sigmoid() * (w > 0)
    return _normalised(shape) * random_tint(dice, dice.choice(0.06, 0.3, odds=(0.7, 0.3)))


def _table(dice: Dice, light: Tensor, directions: Tensor) -> Tensor:
    """Stand the ball on a plain surface, which its own shadow darkens."""
    height = directions[:, 2:]
    albedo = dice.log_uniform(0.08, 0.9) * random_tint(dice, 0.15) * dice.either(0.3, dice.uniform(-2.5, 0, 3), 0).exp()
    shadow = 1 - dice.uniform(0.3, 1) * height.clamp(max=0).abs() ** dice.uniform(3, 12)
    edge = _dot(_near(dice, -1.0, 0.12), directions) - dice.uniform(0.05, 0.6)
    surface = albedo.clamp(max=0.95) * 4 * mean(light * height.clamp(min=0)) * shadow
    return torch.lerp(light, surface, (edge * 80).sigmoid())


def _anywhere(dice: Dice) -> Tensor:
    return _near(dice, 0.8, 1.0)


def _near(dice: Dice, height: float, scatter: float) -> Tensor:
    """A direction scattered about a point on the vertical."""
    return F.normalize(dice.each(dice.rng.normal((0, 0, height), scatter, (dice.count, 3))), dim=1)


def _dot(a: Tensor, b: Tensor) -> Tensor:
    return (a * b).sum(1, keepdim=True)


def _normalised(light: Tensor) -> Tensor:
    return light / mean(light).mean(1, keepdim=True)
