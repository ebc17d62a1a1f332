"""Random lights: panoramas turned, tinted and mixed, with tables, lamps, suns and dark rooms added."""

import math
from functools import cache

import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from delight_engine.shading.directions import angles_of, camera_to_world, cell_directions, mean, rotate
from delight_engine.shading.resample import look_up

from .panoramas import Panorama

_directions = cache(cell_directions)


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def random_pose(rng: Generator) -> tuple[float, float]:
    """Pitch and roll in degrees: mostly upright, and level or from above."""
    pitch = rng.choice([rng.normal(-3, 6), rng.uniform(-45, 0), rng.uniform(-60, 60)], p=[0.4, 0.45, 0.15])
    return float(pitch), rng.normal(0, rng.choice([1.5, 6, 40], p=[0.65, 0.3, 0.05]))


def random_light(rng: Generator, panoramas: list[Panorama], camera: Tensor, rings: int) -> Tensor:
    """Polar light (1, 3, rings, 2 * rings) with mean 1, as this camera sees it."""
    directions = rotate(camera, _directions(rings))
    light = _place(rng, panoramas, directions)
    kind = rng.random()
    if kind < 0.06:  # lamps in the dark, mostly near the camera
        light = light * log_uniform(rng, 1e-4, 0.05) + _lamp(rng, directions, _near(rng, camera[:, 2]), 0.3)
        if rng.random() < 0.25:
            light = light + _lamp(rng, directions, _anywhere(rng), 0.3) * rng.random()
    elif kind < 0.12:  # soft boxes before a plain backdrop
        slope = torch.tensordot(_anywhere(rng), directions, 1) * rng.uniform(0, 2)
        light = torch.lerp(light, slope.exp().expand_as(light), rng.uniform(0.8, 1) ** 0.2) * log_uniform(rng, 0.01, 1)
        for _ in range(rng.integers(1, 5)):
            light = light + _lamp(rng, directions, _anywhere(rng), 0.9) * log_uniform(rng, 0.1, 1)
    elif kind < 0.27:  # a place with more lamps or a sun
        for _ in range(rng.integers(1, 4)):
            light = light + _lamp(rng, directions, _anywhere(rng), 0.4) * log_uniform(rng, 0.03, 1.5)
    if rng.random() < 0.2:
        light = _table(rng, light, directions)
    return light / mean(light).mean()


def random_tint(rng: Generator, strength: float, warmth: float = 0.0) -> Tensor:
    """A colour near white, more often warm or cool than green or pink: (3, 1, 1)."""
    warm, green = rng.normal(warmth, strength), rng.normal(0, strength / 4)
    return torch.tensor([0.8 * warm, green, -1.2 * warm]).exp().view(3, 1, 1)


def _place(rng: Generator, panoramas: list[Panorama], directions: Tensor) -> Tensor:
    theta, phi = angles_of(rotate(camera_to_world(rng.normal(-90, 1.5)), directions))
    # A smooth warp keeps the horizon and changes the layout, which stands in for more places.
    theta = theta + rng.normal(0, 0.08) * torch.sin(2 * theta)
    phi = phi + rng.uniform(0, 0.35) * torch.sin(phi + rng.uniform(0, 7))

    def one() -> Tensor:
        turned = (phi * int(rng.choice([-1, 1])) + rng.uniform(0, 7)) % (2 * math.pi) - math.pi
        light = look_up(panoramas[rng.integers(len(panoramas))].radiance, theta, turned)
        grey = light.mean(1, keepdim=True) + 1e-6
        contrast = (grey.log() * rng.normal(0, 0.08)).exp()
        return torch.lerp(grey, light, rng.uniform(0.6, 1.3)).clamp(min=0.02 * grey) * contrast

    light = one()
    if rng.random() < 0.3:  # one place's sky over another's ground, or two rooms side by side
        axis = torch.tensor([0.0, 0, 1]) if rng.random() < 0.6 else _anywhere(rng)
        side = (torch.tensordot(axis, directions, 1) * 20).sigmoid()
        light = torch.lerp(one() * log_uniform(rng, 0.5, 2), light, side)
    # A camera's white balance is often off, and indoors mostly on the warm side.
    light = light * (random_tint(rng, 0.07) if rng.random() < 0.75 else random_tint(rng, 0.22, 0.12))
    return light / mean(light).mean()


def _anywhere(rng: Generator) -> Tensor:
    return _near(rng, torch.tensor([0, 0, 0.8]), 1.0)


def _near(rng: Generator, direction: Tensor, scatter: float = 0.6) -> Tensor:
    return F.normalize(direction + torch.from_numpy(rng.normal(0, scatter, 3)).float(), dim=0)


def _lamp(rng: Generator, directions: Tensor, towards: Tensor, largest: float) -> Tensor:
    """A round or rectangular source with mean 1."""
    side = F.normalize(torch.linalg.cross(towards, _near(rng, torch.tensor([0.0, 0, 1]), 0.2)), dim=0)
    u, v, w = rotate(torch.stack([side, torch.linalg.cross(towards, side), towards]), directions)
    cell = math.pi / directions.shape[-2]
    size = log_uniform(rng, 0.01 * largest if largest < 0.5 else 0.1, largest)
    round_lamp = rng.random() < 0.6
    distance = torch.hypot(u, v) if round_lamp else torch.maximum(u.abs(), v.abs() * log_uniform(rng, 1, 4))
    softness = max(cell / 5, size * log_uniform(rng, 0.01, 0.2))
    shape = ((size * w - distance) / softness).clamp(min=-30).sigmoid() * (w > 0)
    return (shape / mean(shape) * random_tint(rng, rng.choice([0.06, 0.3], p=[0.7, 0.3])))[None]


def _table(rng: Generator, light: Tensor, directions: Tensor) -> Tensor:
    """Stand the ball on a plain surface, which its own shadow darkens."""
    height = directions[2]
    albedo = log_uniform(rng, 0.08, 0.9) * random_tint(rng, 0.15)
    if rng.random() < 0.3:
        albedo = albedo * torch.from_numpy(np.exp(-rng.uniform(0, 2.5, (3, 1, 1)))).float()
    shadow = 1 - rng.uniform(0.3, 1) * height.clamp(max=0).abs() ** rng.uniform(3, 12)
    edge = torch.tensordot(_near(rng, torch.tensor([0.0, 0, -1]), 0.12), directions, 1) - rng.uniform(0.05, 0.6)
    surface = albedo.clamp(max=0.95) * 4 * mean(light * height.clamp(min=0)) * shadow
    return torch.lerp(light, surface, (edge * 80).sigmoid())
