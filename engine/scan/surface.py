"""A session's maps at full resolution, a tile at a time."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from ..capture.photo import Box
from ..errors import DeLightError
from .methods import Method
from .session import Session
from .stack import View, bounds

_TILE_VALUES, _LARGEST_TILE, _MARGIN = 10_000_000, 512, 12
_GREY_CARD = 0.18


@dataclass(frozen=True)
class Maps:
    """All (C, H, W), and 0 outside the mask."""

    normal: Tensor
    albedo: Tensor  # half floats, as are the next two
    roughness: Tensor
    metallic: Tensor
    gain: Tensor  # (3,): what the albedo was multiplied by, and so the lights are to be divided by


def solve_maps(
    session: Session, method: Method, card: tuple[float, float, float] | None, report: Callable[[float], None]
) -> Maps:
    size = session.mask.shape
    # Until its level is known the albedo may be beyond half floats, so it starts in units of the pictures' mean.
    level = session.level
    normal, rest = torch.zeros(3, *size), torch.zeros(7, *size, dtype=torch.half)
    tiles = _tiles(bounds(session.mask), len(session.stack.frames))
    for index, (rows, columns) in enumerate(tiles):
        report(index / len(tiles))
        if not session.mask[rows, columns].any():
            continue
        top, left = max(0, rows.start - _MARGIN), max(0, columns.start - _MARGIN)
        box = Box(left, top, min(size[1], columns.stop + _MARGIN) - left, min(size[0], rows.stop + _MARGIN) - top)
        view = session.stack.view(box, session.mask)
        view = View(view.values.div_(session.intensities[..., None, None]), view.clipped, view.mask)
        maps = method.maps(view, session.directions).nan_to_num_(0, 0, 0)
        maps[2].clamp_(min=1e-3)
        maps[:3], maps[3:6] = F.normalize(maps[:3], dim=0), (maps[3:6] / level).clamp(0, 6e4)
        maps = (maps * view.mask)[:, rows.start - top : rows.stop - top, columns.start - left : columns.stop - left]
        normal[:, rows, columns], rest[:, rows, columns] = maps[:3], maps[3:]

    mask = torch.from_numpy(session.mask)
    metallic = _sharpened(rest[5], mask)
    rest[:3].mul_(rest[6].sub_(1).mul_(metallic[0]).add_(1)).clamp_(max=6e4)
    gain = _card_gain(session, rest[:3], card) if card else _plain_gain(session, rest[:3], level)
    rest[:3].mul_(gain.view(3, 1, 1)).clamp_(max=1)
    return Maps(normal, rest[:3], _filled(rest[3], rest[4]) * mask, metallic, gain / level)


def _tiles(box: Box, pictures: int) -> list[tuple[slice, slice]]:
    side = min(_LARGEST_TILE, math.isqrt(_TILE_VALUES // pictures))

    def cuts(start: int, length: int) -> list[slice]:
        edges = np.linspace(start, start + length, math.ceil(length / side) + 1).round().astype(int).tolist()
        return [slice(a, b) for a, b in pairwise(edges)]

    return [(rows, columns) for rows in cuts(box.top, box.height) for columns in cuts(box.left, box.width)]


def _card_gain(session: Session, albedo: Tensor, card: tuple[float, float, float]) -> Tensor:
    x, y, radius = card
    window = np.s_[
        max(0, round(y - 0.7 * radius)) : max(0, round(y + 0.7 * radius) + 1),
        max(0, round(x - 0.7 * radius)) : max(0, round(x + 0.7 * radius) + 1),
    ]
    colours = albedo[:, *window][:, torch.from_numpy(session.mask[window].copy())].float()
    if not colours.numel() or not colours.median(1).values.min() > 0:
        raise DeLightError(f"the grey card at {x:g} {y:g} is outside the picture or its mask, or is black")
    session.assumptions.append("The albedo's level and white balance are those of the 18% grey card.")
    return _GREY_CARD / colours.median(1).values


def _plain_gain(session: Session, albedo: Tensor, level: float) -> Tensor:
    """As photographed, unless that would be brighter than white or very dark."""
    step = 1 + max(session.mask.shape) // 1000
    values = albedo[:, ::step, ::step].amax(0)[torch.from_numpy(session.mask[::step, ::step].copy())].float()
    brightest = level * float(values.quantile(0.98)) + 1e-30 if len(values) else 0.5
    gain = min(0.9, max(0.3, brightest)) / brightest
    session.assumptions.append("Without --grey-card, the albedo's level follows the exposure.")
    return torch.full((3,), gain * level)


def _around(field: Tensor, cells: int) -> Tensor:
    """A wide blur, from a grid with about this many cells along the longer side."""
    step = max(2, max(field.shape) // cells)
    coarse = F.avg_pool2d(F.avg_pool2d(field[None, None].float(), step, ceil_mode=True), 3, 1, 1)
    return F.interpolate(coarse, scale_factor=step, mode="bilinear")[0, 0, : field.shape[0], : field.shape[1]]


def _filled(roughness: Tensor, weight: Tensor) -> Tensor:
    """A pixel that never showed a highlight takes its roughness from those around it that did."""
    total, weights = roughness.float() * weight, weight.float()
    totals, sums = total + 1e-3 * total.mean(), weights + 1e-3 * weights.mean() + 1e-12
    for cells, share in ((100, 3.0), (16, 1.0)):
        totals.add_(_around(total, cells), alpha=share)
        sums.add_(_around(weights, cells), alpha=share)
    return totals.div_(sums).half()[None]


def _sharpened(metallic: Tensor, mask: Tensor) -> Tensor:
    """A surface is metal or not, and a lone pixel that could be either goes with its neighbours."""
    share = _around(metallic, 40).div_(_around(mask, 40).add_(1e-6)).lerp_(metallic.float(), 0.3)
    share.lerp_(metallic.sum(dtype=torch.float32) / mask.sum(), 0.3)
    return share.sub_(0.42).div_(0.12).clamp_(0, 1).mul_(mask).half()[None]
