"""Round outlines in a photo: proposed by a Hough transform at every scale, then fitted and scored one by one."""

import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from .photo import Photo, box_around
from .probe import sample

_OVERVIEW = 1100  # pixels
_SMALLEST = 11  # radius in the overview
_PROPOSALS = 16
_POINTS = 160  # around an outline
_FIT_RADII = (40, 110)  # pixels: a soft outline shows best at the first and a thin one at the second
_CHANCE = 0.13  # the support that clutter gives any circle
_UNRIVALLED = 0.8  # a score that no outline inside can outdo by enough to be taken instead
_COLOUR_GAIN = 3.0  # clutter is mostly edges of brightness, and a ball's outline is often one of colour


@dataclass(frozen=True)
class Outline:
    x: float
    y: float
    radius: float
    score: float = 0.0  # how far its support stands above chance; a clear outline has 0.5 or more

    def contains(self, other: "Outline") -> bool:
        return math.hypot(self.x - other.x, self.y - other.y) + other.radius / 2 < self.radius


def find_outlines(photo: Photo, least_score: float) -> list[Outline]:
    """The clearest first. A lamp's reflection or a label, inside another outline, is left out."""
    radiance, seen, step = photo.overview(_OVERVIEW)
    floor = 0.05 * float(radiance[..., ::4, ::4].mean(1).quantile(0.75)) + 1e-3 * float(radiance.mean()) + 1e-20
    fitted: list[Outline] = []
    for proposal in _propose(_logs(radiance * seen, floor), step):
        if not any(_hides(outline, proposal) for outline in fitted):
            fitted.append(_refine(photo, floor, proposal))
    fitted = sorted((outline for outline in fitted if outline.score >= least_score), key=_clarity, reverse=True)

    distinct: list[Outline] = []
    for outline in fitted:
        if not any(outline.contains(other) and other.contains(outline) for other in distinct):
            distinct.append(outline)
    # The outer of two nested outlines is the ball, unless it is much the fainter.
    outer = [
        a for a in distinct if not any(b is not a and b.contains(a) and b.score > 0.55 * a.score for b in distinct)
    ]
    return [a for n, a in enumerate(outer) if not any(a.contains(b) for b in outer[:n])]


def _hides(outline: Outline, proposal: Outline) -> bool:
    """Whether a proposal is a reflection in a ball so clear that fitting it could change nothing."""
    return outline.score > _UNRIVALLED and outline.contains(proposal) and proposal.radius < 0.85 * outline.radius


def _clarity(outline: Outline) -> float:
    return float(outline.score * outline.radius**0.15)


def _significance(support: float, radius: float) -> float:
    """Chance explains a short outline more easily than a long one."""
    return (support - _CHANCE) * math.sqrt(radius / _FIT_RADII[0])


def _refine(photo: Photo, floor: float, proposal: Outline) -> Outline:
    coarse = _fit(photo, floor, proposal, _FIT_RADII[0], 1.5)
    if coarse.radius < 1.3 * _FIT_RADII[0] or coarse.score < 0.08:
        return coarse
    fine = _fit(photo, floor, coarse, _FIT_RADII[1], 3.0)
    return fine if fine.score > coarse.score else coarse


def _logs(radiance: Tensor, floor: float) -> Tensor:
    logs = (radiance + floor).log()
    return torch.lerp(logs.mean(1, keepdim=True), logs, _COLOUR_GAIN)


def _edges(logs: Tensor) -> Tensor:
    """Each pixel's edge direction, as the doubled angle (1, 2, H, W). Faint edges count nearly like strong ones."""
    padded = F.pad(logs, (1, 1, 1, 1), "replicate")
    dx, dy = padded[..., 2:] - padded[..., :-2], padded[..., 2:, :] - padded[..., :-2, :]
    dx = 3 * (dx[..., 2:, :] + dx[..., :-2, :]) + 10 * dx[..., 1:-1, :]
    dy = 3 * (dy[..., 2:] + dy[..., :-2]) + 10 * dy[..., 1:-1]
    xx, yy, xy = ((product / 32**2).mean(1, keepdim=True) for product in (dx * dx, dy * dy, dx * dy))
    energy = xx + yy
    # Smooth shading is round too. Only a gradient that stands above its neighbours is an edge.
    strength = energy.sqrt()
    around = F.avg_pool2d(F.avg_pool2d(strength, (1, 5), 1, (0, 2), False, False), (5, 1), 1, (2, 0), False, False)
    ridge = ((strength / (around + 0.008) - 0.75) * 1.6).clamp(0, 1)
    return torch.cat([xx - yy, 2 * xy], 1) * (ridge / (energy + 1e-5))


def _propose(logs: Tensor, step: int) -> list[Outline]:
    proposals = []
    while min(logs.shape[-2:]) > 1.7 * _SMALLEST:
        height, width = logs.shape[-2:]
        # Each scale has its own octave of radii. The small pictures, which cost little, try larger ones too.
        largest = _SMALLEST * (2 if height * width > 300**2 else 4 if height * width > 150**2 else 8)
        radii = torch.arange(_SMALLEST, min(largest, 0.6 * min(height, width)) + 0.1, 1.2)
        votes = (_hough(_edges(logs), radii) - 0.05) * (radii / _FIT_RADII[0]).sqrt()[:, None, None]
        best, which = votes.max(0)
        peaks = best * (best == F.max_pool2d(best[None], 3, 1, 1)[0])
        scores, places = peaks.flatten().topk(_PROPOSALS)
        for score, place in zip(scores.tolist(), places.tolist(), strict=True):
            row, column = divmod(place, width)
            radius = float(radii[which[row, column]])
            proposals.append(Outline((column + 0.5) * step, (row + 0.5) * step, radius * step, score))
        logs, step = F.avg_pool2d(logs, 2, ceil_mode=True), step * 2

    kept: list[Outline] = []
    for each in sorted(proposals, key=_clarity, reverse=True):
        apart = (math.hypot(each.x - old.x, each.y - old.y) + abs(each.radius - old.radius) for old in kept)
        if each.score > 0.03 and len(kept) < _PROPOSALS and min(apart, default=math.inf) > 0.06 * each.radius:
            kept.append(each)
    return kept


def _hough(edges: Tensor, radii: Tensor) -> Tensor:
    """For each radius and centre, how well the edges there follow the circle: (radii, H, W)."""
    height, width = edges.shape[-2:]
    reach = math.ceil(radii[-1]) + 2
    size = [32 * math.ceil(max(length + reach, 2 * reach + 1) / 32) for length in (height, width)]
    steps = torch.arange(-reach, reach + 1.0)
    distance, doubled = torch.hypot(steps, steps[:, None]), 2 * torch.atan2(steps[:, None], steps)
    spectrum = torch.fft.rfft2(edges[0], size)
    tangents = torch.stack([doubled.cos(), doubled.sin()])
    votes = []
    for radius in radii.tolist():
        ring = (1 - (distance - radius).abs() / 1.2).clamp(min=0)
        kernel = torch.fft.rfft2(tangents * (ring / ring.sum()), size)
        votes.append(torch.fft.irfft2((spectrum * kernel).sum(0), size)[reach : reach + height, reach : reach + width])
    return torch.stack(votes)


def _fit(photo: Photo, floor: float, start: Outline, radius: int, reach: float) -> Outline:
    """Move an outline onto the edges, by up to `reach` pixels of a picture in which it has about this radius."""
    box, step = box_around(start.x, start.y, 1.2 * start.radius + 4, start.radius / radius / 1.5)
    radiance, seen = photo.preview(box, step)
    size = round(box.width * min(1 / step, radius / start.radius))
    layers = F.interpolate(torch.cat([_logs(radiance, floor), seen], 1), size, mode="bilinear", antialias=True)
    known = (-F.max_pool2d(-layers[:, 3:], 3, 1, 1) > 0.99).float()
    edges = torch.cat([_edges(layers[:, :3]) * known, 1 - known], 1)
    scale = box.width / size

    # Centre, radius, and two terms of ellipticity, which an off-centre ball has.
    shape = torch.tensor([start.x - box.left, start.y - box.top, start.radius, 0, 0]) / scale
    shifts = torch.linspace(-reach, reach, 7)
    moves = [F.pad(torch.cartesian_prod(shifts, shifts, shifts), (0, 2))]
    moves += [torch.cartesian_prod(*[torch.tensor([0.0, -1, 1])] * 5) * length for length in (0.8, 0.8, 0.4, 0.2, 0.1)]
    for move in moves:
        score, index = _support(edges, shape + move).max(0)
        shape = shape + move[index]
    x, y, found = (shape[:3] * scale).tolist()
    return Outline(box.left + x, box.top + y, found, _significance(float(score), found / scale))


def _support(edges: Tensor, shapes: Tensor) -> Tensor:
    angle = torch.arange(_POINTS) * (2 * math.pi / _POINTS)
    x, y, radius, along, across = shapes.T[..., None]
    radii = radius + along * (2 * angle).cos() + across * (2 * angle).sin()
    c, s, hidden = sample(edges, x + radii * angle.cos(), y + radii * angle.sin())[0]
    aligned = (c * (2 * angle).cos() + s * (2 * angle).sin()).clamp(min=0)
    # Cubing the alignment leaves only edges within about 15 degrees of the tangent.
    support = (aligned**3 / (c.square() + s.square() + 1e-6)).mean(1)
    ellipticity = torch.hypot(along, across)[:, 0] / radius[:, 0]
    return support / (1 - hidden.mean(1).clamp(max=0.25)) - 2 * ellipticity
