"""Which way is up, from the straight lines in a sharp light: uprights meet at the zenith, above the horizon."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from ..shading.directions import cell_directions, mean, ring_angles

_MOST_EDGES = 4000
_TOLERANCE = 0.045  # the sine of the angle by which an edge may miss the zenith
_PITCH_DOUBT, _ROLL_DOUBT = math.radians(16), math.radians(4)  # of the network's guess
_EVIDENCE = 4.0  # how much the edges count against that guess


def refine_up(light: Tensor, weight: Tensor, guess: Tensor) -> Tensor:
    """The up axis near the guess that the edges of this polar light support best."""
    points, normals, strength = _edges(light, weight)
    guess = F.normalize(guess, dim=0)
    sideways = F.normalize(torch.linalg.cross(guess, torch.tensor([0.0, 0, 1])), dim=0)
    forwards = torch.linalg.cross(sideways, guess)

    best = torch.zeros(2)
    for pitches, rolls in ((torch.arange(-48, 49, 2.0), torch.arange(-10, 11, 2.0)), (torch.arange(-2, 2.1, 0.5),) * 2):
        offsets = best + torch.deg2rad(torch.cartesian_prod(pitches, rolls))
        pitch, roll = offsets[:, :1], offsets[:, 1:]
        ups = (guess * pitch.cos() + forwards * pitch.sin()) * roll.cos() + sideways * roll.sin()
        height, miss = ups @ points, ups @ normals
        # Near the zenith every edge points at it, so the miss is measured as a turn of the edge.
        upright = _near_zero(miss.square() / (1.01 - height.square())) * (1 - height.square())
        level = _near_zero(height.square()) * miss.abs().clamp(min=0.1) ** 16
        support = (upright + 1.5 * level) @ strength
        prior = (pitch[:, 0] / _PITCH_DOUBT).square() + (roll[:, 0] / _ROLL_DOUBT).square()
        index = (_EVIDENCE * (support + 0.01).log() - 0.5 * prior).argmax()
        best = offsets[index]
    return ups[index]


def _near_zero(square: Tensor) -> Tensor:
    """A Gaussian of the tolerance. It stops short of underflow, which is many times slower."""
    return (square * (-0.5 / _TOLERANCE**2)).clamp(min=-30).exp()


def _edges(light: Tensor, weight: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Points on edges (3, N), the normals of the great circles along them, and weights that sum to 1."""
    rings = light.shape[-2]
    logs = (light.mean(1, keepdim=True) / mean(light).mean() + 0.03).log()

    def around(values: Tensor) -> Tensor:
        return F.pad(F.pad(values, (1, 1, 0, 0), "circular"), (0, 0, 1, 1), "replicate")

    scharr = torch.outer(torch.tensor([3.0, 10, 3]), torch.tensor([-1.0, 0, 1])) / 32
    across, down = F.conv2d(around(logs), torch.stack([scharr, scharr.T])[:, None])[0]
    sine = ring_angles(rings).sin()
    across = across / sine
    xx, yy, xy = F.avg_pool2d(around(torch.stack([across * across, down * down, across * down])[None]), 3, 1)[0]
    straightness = torch.hypot(xx - yy, 2 * xy) / (xx + yy + 2e-3)
    # Towards the rim a wrong circle or an unknown lens bends the lines.
    strength = straightness**4 * sine * (ring_angles(rings) < 2.3) * (weight[0, 0] > 0.9)
    strength, cells = strength.flatten().topk(min(_MOST_EDGES, strength.numel()))

    points = cell_directions(rings).flatten(1)[:, cells]
    east = F.normalize(torch.stack([points[1], -points[0], torch.zeros_like(points[0])]), dim=0)
    south = torch.linalg.cross(points, east, dim=0)
    angle = 0.5 * torch.atan2(2 * xy, xx - yy).flatten()[cells]
    return points, east * angle.cos() + south * angle.sin(), strength / strength.sum().clamp(min=1e-9)
