"""A bracket's exposures and the camera's response, from the frames' pixels and their tags."""

import math
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor

from ..errors import DeLightError

# The response is the file's own curve times a correction, which is piecewise linear in log value between these.
_DARKEST, _BRIGHTEST, _KNOTS = 0.002, 0.95, 14
_STOP = math.log(2)


@dataclass(frozen=True)
class Response:
    exposures: list[float]  # of each frame, darkest first, with 1 for the middle one
    correction: Tensor  # (knots,), in logarithms
    tagged: bool  # whether the tags gave the exposures
    disputed: bool  # whether the pixels overruled a tag

    def linearise(self, stored: Tensor) -> Tensor:
        if not self.correction.any():
            return stored
        index, share = _between_knots(stored)
        return stored * torch.lerp(self.correction[index], self.correction[index + 1], share).exp()


def fit_response(samples: list[Tensor], tags: list[float | None], limited: bool, curved: bool) -> Response:
    """`samples` are the same smooth spots in each frame, darkest frame first; NaN where a frame lacks one."""
    rows, targets = _equations(samples, limited)
    steps = len(samples) - 1
    unknown = torch.full((steps,), torch.nan)
    correction, gaps = _solve(rows, targets, unknown, curved)

    tagged = disputed = False
    if all(tags):
        claimed = torch.tensor([float(tag or 1) for tag in tags]).log().diff()
        # Pixels give the gaps only up to the curve's contrast, so the tags may stretch them, all alike.
        wide = gaps > 0.7 * _STOP
        stretch = float((claimed / gaps)[wide].median()) if curved and wide.any() else 1.0
        stretch = stretch if 0.6 < stretch < 1.3 else 1.0
        agreed = (claimed - stretch * gaps).abs() < (0.2 * _STOP + 0.1 * gaps if curved else 0.05 * _STOP)
        tagged, disputed = bool(agreed.any()), bool(((claimed - stretch * gaps).abs() > 0.7 * _STOP).any())
        correction, gaps = _solve(rows, targets, torch.where(agreed, claimed, unknown), curved)
    levels = torch.cat([torch.zeros(1), gaps.cumsum(0)])
    return Response((levels - levels[len(levels) // 2]).exp().tolist(), correction, tagged, disputed)


def _between_knots(stored: Tensor) -> tuple[Tensor, Tensor]:
    # Roots crowd the knots towards white, where a shoulder bends fastest.
    position = (stored.clamp(_DARKEST, _BRIGHTEST) ** 0.3 - _DARKEST**0.3) / (_BRIGHTEST**0.3 - _DARKEST**0.3)
    position = (position * (_KNOTS - 1)).clamp(0, _KNOTS - 1.001)
    return position.long(), position.frac()


def _basis(stored: Tensor) -> Tensor:
    index, share = _between_knots(stored)
    return torch.lerp(torch.eye(_KNOTS)[index], torch.eye(_KNOTS)[index + 1], share[:, None])


def _equations(samples: list[Tensor], limited: bool) -> tuple[Tensor, Tensor]:
    """For each spot in neighbouring frames: correction(bright) - correction(dark) - gap = log(dark / bright)."""
    rows, targets = [], []
    for step, (dark, bright) in enumerate(pairwise(samples)):
        low, high = (2 * _DARKEST, 0.9) if limited else (0.0, 0.98 * float(bright.nan_to_num().max()))
        usable = (torch.minimum(dark, bright) > low) & (torch.maximum(dark, bright) < high)
        if usable.sum() < 20:
            raise DeLightError("two frames of the bracket share no well-exposed part: add an exposure between them")
        dark, bright = dark[usable], bright[usable]
        # Every pair counts alike, and dark spots, which are noisy, less.
        weight = (dark / (dark + (0.01 if limited else 0.1 * dark.median())))[:, None] / len(dark) ** 0.5
        gap = -torch.eye(len(samples) - 1)[step].expand(len(dark), -1)
        rows.append(torch.cat([_basis(bright) - _basis(dark), gap], 1) * weight)
        targets.append((dark / bright).log() * weight[:, 0])
    return torch.cat(rows).double(), torch.cat(targets).double()


def _solve(rows: Tensor, targets: Tensor, fixed_gaps: Tensor, curved: bool) -> tuple[Tensor, Tensor]:
    """Robust least squares for the correction and for each gap that is NaN in `fixed_gaps`."""
    identity = torch.eye(rows.shape[1]).double()
    knots, fixed = identity[:_KNOTS], ~fixed_gaps.isnan()
    mid_grey, shadow = _basis(torch.tensor([0.18, 0.04])).double() @ knots
    # Without a wide gap from the tags, nothing gives the contrast: take the file's own curve in the mid tones.
    contrast = 1e-3 if (fixed_gaps[fixed] > 0.7 * _STOP).any() else 10.0
    priors = [0.05 * knots.diff(2, 0), (2e-3 if curved else 1e3) * knots, 10 * torch.stack([mid_grey])]
    prior = torch.cat([*priors, contrast * torch.stack([mid_grey - shadow]), 1e3 * identity[_KNOTS:][fixed]])
    wanted = torch.cat([torch.zeros(len(prior) - int(fixed.sum())), 1e3 * fixed_gaps[fixed]]).double()

    scale, trust = rows[:, _KNOTS:].abs().sum(1), torch.ones_like(targets)
    for _ in range(6):
        weighted = rows * trust[:, None]
        solution = torch.linalg.solve(weighted.T @ rows + prior.T @ prior, weighted.T @ targets + prior.T @ wanted)
        trust = 1 / (1 + ((rows @ solution - targets) / scale / 0.08).square())
    return solution[:_KNOTS].float() * curved, solution[_KNOTS:].float()
