"""Lights from their highlights on a mirror ball."""

import math
from dataclasses import replace

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from ..capture.color import named_space
from ..capture.locate import locate
from ..capture.outlines import Outline
from ..capture.photo import box_around
from ..errors import DeLightError
from .lambert import unit
from .silhouette import portrait
from .stack import Stack

_CONTRAST = 12  # of a highlight over the rest of a mirror ball


def outlines_in(stack: Stack, mask: NDArray[np.bool_] | None) -> list[Outline]:
    """Anything round, the clearest first."""
    picture, step = portrait(stack)
    codes = picture[0].permute(1, 2, 0).contiguous().numpy()
    photo = replace(stack.frames[0][0], codes=codes, space=named_space("linear"), limited=False)
    found = locate(photo, None if mask is None else mask[step // 2 :: step, step // 2 :: step][: len(codes)])
    return [Outline(each.x * step, each.y * step, each.radius * step) for each in found.outlines]


def find_chrome(stack: Stack) -> Outline | None:
    """A round thing in which each picture shows one small highlight, always elsewhere."""
    try:
        outlines = outlines_in(stack, None)
    except DeLightError:
        return None
    for outline in outlines[:4]:
        lights, clear = highlights(stack, outline)
        if clear.float().mean() > 0.75 and lights[:2, clear].std(1).min() > 0.05:
            return outline
    return None


def highlights(stack: Stack, ball: Outline) -> tuple[Tensor, Tensor]:
    """Each picture's light (3, L), and whether its highlight is a clear one (L,). The camera is taken as distant."""
    box, step = box_around(ball.x, ball.y, ball.radius, ball.radius / 150)
    steps = (torch.arange(box.width // step) + 0.5) * step
    x, y = torch.broadcast_tensors((steps + box.left - ball.x), (ball.y - box.top - steps)[:, None])
    x, y = x / ball.radius, y / ball.radius
    inside, places, clear = torch.hypot(x, y) < 0.9, [], []
    for photo in stack.photos():
        grey = photo.preview(box, step)[0][0].mean(0) * inside
        window = 2 * math.ceil(len(grey) / 80) + 1
        peak = F.avg_pool2d(grey[None], window, 1, window // 2).argmax()
        near = torch.hypot(x - x.flatten()[peak], y - y.flatten()[peak]) < 0.25
        weight = (grey - 0.5 * (grey * near).max()).clamp(min=0) * near
        places.append(torch.stack([(weight * x).sum(), (weight * y).sum()]) / (weight.sum() + 1e-30))
        clear.append(
            (grey * near).max() > _CONTRAST * grey[inside].quantile(0.9) and (grey * ~near).max() < (grey * near).max()
        )
    across = torch.stack(places, 1)
    z = (1 - across.square().sum(0, keepdim=True)).sqrt()
    return unit(torch.cat([2 * z * across, 2 * z * z - 1])), torch.tensor(clear)
