"""Where people put their lights, and what their cameras do to the pictures."""

import math

import torch
from torch import Tensor

from delight_engine.scan.lambert import typical, unit

from .chance import chance, log_uniform, uniform


def random_lights(count: int, rigs: int) -> Tensor:
    """Unit vectors (3, count, rigs): panels near the camera, domes, rings, and a lamp held to one side."""
    widest = torch.where(chance(0.5, rigs), uniform(0.45, 0.95, rigs), uniform(0.9, 1.55, rigs))
    hole = torch.where(chance(0.15, rigs), uniform(0.3, 0.98, rigs), 0)
    zenith = torch.acos(1 - (1 - widest.cos()) * torch.lerp(hole, torch.ones(()), torch.rand(count, rigs)))
    azimuth = (torch.arange(count)[:, None] + torch.rand(count, rigs) + count * torch.rand(rigs)) * (
        2 * math.pi / count
    )
    x, y = zenith.sin() * azimuth.cos(), zenith.sin() * azimuth.sin() * uniform(0.6, 1.3, rigs).clamp(max=1)
    turn, shift = uniform(0, 7, rigs), 0.28 * torch.randn(2, 1, rigs) * chance(0.4, rigs)
    across = torch.stack([x * turn.cos() - y * turn.sin(), x * turn.sin() + y * turn.cos()]) + shift
    return unit(torch.cat([across, zenith.cos()[None]]))


def mismeasured(lights: Tensor) -> Tensor:
    """Lights as their file gives them: a little off, for being measured and for being near."""
    return unit(lights + torch.randn_like(lights) * log_uniform(0.002, 0.03, lights.shape[2]))


def record(values: Tensor, shots: int, spoil: bool = True) -> tuple[Tensor, Tensor]:
    """Values (3, L, P) as cameras store them, and where they clip (L, P). `shots` have equal runs of pixels."""
    count = values.shape[1]
    values = values.view(3, count, shots, -1)
    own = typical(values.mean(0).flatten(1)).view(shots, -1)
    level = own.mean(1, keepdim=True) + 1e-6

    def each(low: float, high: float, probability: float = 1.0) -> Tensor:
        return log_uniform(low, high, shots, 1) * chance(probability, shots, 1)

    ambient = values.mean(1, keepdim=True).clamp(max=3 * own) * each(0.005, 0.25, 0.4) + level * each(0.002, 0.08, 0.4)
    gain = 1 + torch.randn(count, shots, 1) * each(0.003, 0.06)
    spoilt = torch.rand(count, shots, 1) < each(0.03, 0.22, 0.12 * (spoil and count > 7))
    if spoilt.any():
        wrong = torch.where(
            chance(0.5, count, shots, 1), values.roll(1, 1), values * log_uniform(0.05, 5, count, shots, 1)
        )
        values = torch.where(spoilt, wrong, values)
    values = (values + ambient) * gain
    values = level * (values / level).clamp(min=1e-9) ** (1 + 0.08 * torch.randn(shots, 1) * chance(0.2, shots, 1))
    grain = (each(0.002, 0.04).square() * values * level + (each(0.001, 0.06) * level).square()).sqrt()
    values = values + grain * torch.randn_like(values) - level * each(0.003, 0.05, 0.15)
    # Lamps differ in strength, so once that is divided out each picture clips at its own value.
    white = level * each(2.5, 150) * (torch.randn(count, shots, 1) * each(0.05, 0.5, 0.5)).exp()
    return torch.minimum(values, white).clamp(min=0).flatten(2), (values > white).any(0).flatten(1).float()
