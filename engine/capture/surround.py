"""What the photo around a ball says about it."""

import math

import torch

from .ball import Ball
from .photo import Box, Photo, quick_step
from .probe import sample


def rim_mismatch(photo: Photo, ball: Ball) -> float:
    """By how many stops, typically, the rim is darker than the background beside it, which a mirror's rim shows."""
    step = quick_step(ball.radius / 100)
    half = round(1.2 * ball.radius / step) * step
    box = Box(round(ball.x) - half, round(ball.y) - half, 2 * half, 2 * half)
    layers = torch.cat(photo.preview(box, step), 1)
    angle = torch.arange(90) * (math.pi / 45)
    radii = ball.radius * torch.tensor([0.95, 0.96, 0.97, 1.04, 1.08, 1.12])[:, None]
    rings = sample(
        layers, (ball.x - box.left + radii * angle.cos()) / step, (ball.y - box.top + radii * angle.sin()) / step
    )
    rim, beside = rings[0, :3].mean(0).view(2, 3, -1).mean(1)
    framed = rings[0, 3].amin(0) > 0.99
    if framed.sum() < 20:
        return 0.0
    floor = 0.1 * float(layers[:, :3].mean())
    return float(((beside + floor) / (rim + floor)).log2()[framed].median())
