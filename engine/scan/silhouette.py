"""A mask from the pictures: the object is what some light picks out of a dark surround."""

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from .stack import Stack

_SIZE, _MOST_PICTURES = 1024, 24
_DARK_SURROUND = 0.12  # of the object's brightness


def portrait(stack: Stack) -> tuple[Tensor, int]:
    """The frame under all its lights at once, without their highlights: (1, 3, H, W), and its step."""
    count = len(stack.frames)
    some = stack.only(list(range(0, count, 1 + (count - 1) // _MOST_PICTURES)))
    total, step = torch.zeros(()), 1
    for photo in some.photos():
        radiance, _, step = photo.overview(_SIZE)
        total = total + radiance.sqrt()
    return (total / len(some.frames)).square(), step


def find_mask(stack: Stack) -> NDArray[np.bool_] | None:
    """None if the subject fills the frame, or stands before something that is lit too."""
    picture, step = portrait(stack)
    grey = picture[0].amax(0)
    border = torch.cat([grey[0], grey[-1], grey[:, 0], grey[:, -1]])
    surround, bright = border.quantile(0.6), grey[grey >= grey.mean()].median()
    if surround > _DARK_SURROUND * bright:
        return None
    dark = (grey < (surround + 0.003 * bright).sqrt() * bright.sqrt() * 0.6 + surround).float()[None, None]
    # Dark paint is part of the object. The surround is only the dark that the frame's edge reaches.
    outside = dark * F.pad(torch.zeros_like(dark[..., 1:-1, 1:-1]), (1, 1, 1, 1), value=1)
    for _ in range(12):
        for axis in (2, 3):
            runs = (1 - dark).long().cumsum(axis)
            reached = torch.zeros(*(side + 1 for side in runs.shape)).scatter_add_(axis, runs, outside)
            outside = dark * (reached.gather(axis, runs) > 0)
    # Only a hole that is as dark as the surround is a real one.
    inside = (1 - outside[0, 0]) * (F.avg_pool2d(grey[None], 3, 1, 1)[0] > 1.5 * surround + 1e-3 * bright)
    inside = F.interpolate(
        F.avg_pool2d(inside[None, None], 3, 1, 1, count_include_pad=False), scale_factor=step, mode="bilinear"
    )
    mask = (inside[0, 0, : stack.height, : stack.width] > 0.5).numpy()
    return mask if mask.sum() > 100 else None
