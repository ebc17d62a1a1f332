"""Several exposures of one ball, merged into one HDR cutout."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from ..errors import DeLightError
from .align import Placement, align
from .ball import Ball
from .color import white_code
from .cutout import Cutout, cut_out
from .locate import locate
from .outlines import Outline
from .photo import Photo, box_around
from .probe import sample
from .response import Response, Spots, fit_response

_SAME_BALL = 0.25  # the least correlation between neighbouring exposures
_BAND_ROWS = 128

Frame = tuple[Photo, Placement]


@dataclass(frozen=True)
class Merged:
    cutout: Cutout
    frames: list[Frame]  # darkest first
    response: Response

    @property
    def exposure(self) -> float | None:
        """By EXIF, of the frame whose level the cutout has."""
        return self.frames[self.response.exposures.index(1)][0].exif.exposure


def brightness(photo: Photo) -> float:
    """Only for putting frames in order. It takes in every pixel of a small frame, where one may be all that is lit."""
    step = 1 + max(photo.width, photo.height) // 1500
    return float(np.sqrt(np.nan_to_num(photo.codes[::step, ::step] / white_code(photo.codes), posinf=0).clip(0)).mean())


def best_exposed(photos: list[Photo]) -> Photo:
    return min(photos, key=lambda photo: abs(brightness(photo) - 0.6))


def follow(photos: list[Photo], anchor: Photo, outline: Outline) -> tuple[list[Frame], list[Photo]]:
    """Follow a ball from one photo to darker and brighter ones: the frames that show it, and the photos that do not."""
    ordered = sorted(photos, key=brightness)
    start = next(index for index, photo in enumerate(ordered) if photo is anchor)
    frames, strangers = {start: (anchor, Placement(outline))}, []
    for indices in (range(start - 1, -1, -1), range(start + 1, len(ordered))):
        previous = frames[start]
        for index in indices:
            if placement := _next(*previous, ordered[index]):
                frames[index] = previous = ordered[index], placement
            else:
                strangers.append(ordered[index])
    return [frames[index] for index in sorted(frames)], strangers


def _next(fixed: Photo, place: Placement, moving: Photo) -> Placement | None:
    old = place.outline
    across, down = moving.width / fixed.width, moving.height / fixed.height
    starts = [old, Outline(old.x * across, old.y * down, old.radius * math.sqrt(across * down))]
    # The ends of a long bracket show next to nothing to align by. In doubt they keep their neighbour's place.
    values = moving.overview(128)[0].amax(1)
    if moving.limited and ((values > 0.003) & (values < 0.9)).float().mean() < 0.1:
        if values.median() > 0.5 or _peak_stayed(fixed, moving, old):
            return place
        placement = align(fixed, place, moving, [old], rigid=True)
        return placement if placement.likeness > 0.4 else place
    placement = align(fixed, place, moving, list(dict.fromkeys(starts)))
    if placement.likeness < 0.7:
        with suppress(DeLightError):  # no outline shows
            found = align(fixed, place, moving, locate(moving).outlines[:3])
            placement = max(placement, found, key=lambda each: each.likeness)
    return placement if placement.likeness >= _SAME_BALL else None


def _peak_stayed(brighter: Photo, darker: Photo, ball: Outline) -> bool:
    """Whether the darker frame's lamps lie where the brighter one has them."""
    box, step = box_around(ball.x, ball.y, ball.radius, ball.radius / 400)
    before, now = (photo.preview(box, step)[0].amax(1) for photo in (brighter, darker))
    lamps = now >= 0.5 * now.max()
    return bool((before[lamps] >= 0.8 * now[lamps]).float().mean() > 0.9)


def merge(frames: list[Frame], anchor: Photo, ball: Ball, mask: NDArray[np.bool_] | None) -> Merged:
    """Merge frames, darkest first, in the anchor's pixels and at the exposure of the best exposed."""
    if len(frames) == 1:  # nothing measures its curve, so that is left to the method
        alone = Response([1.0], torch.zeros(1), tagged=False, disputed=False)
        return Merged(cut_out(anchor, ball, mask, anchor.display_referred), frames, alone)
    tags = [photo.exif.exposure for photo, _ in frames]
    response = fit_response([_spots(*frame) for frame in frames], tags, anchor.limited, anchor.display_referred)

    white = float(response.linearise(torch.ones(1))) if anchor.limited else 1e30
    base = cut_out(anchor, ball, mask)
    total, weights = base.radiance.zero_(), torch.zeros_like(base.seen, dtype=torch.float32)
    clipped = base.clipped.fill_(True)
    for (photo, placement), exposure in zip(frames, response.exposures, strict=True):
        for rows, stored, cut, seen in _warped(photo, placement, base):
            # JPEG ringing can pull a blown pixel below white, but the darker frames know that it is blown.
            expected = (total[rows] / weights[rows].clamp(min=1e-30)).amax(1, keepdim=True) * exposure
            weight = _reliability(stored, photo.limited) * exposure * ((2.5 * white - expected) / white).clamp(0, 1)
            # Where every frame is clipped the darkest is the best bound; where all are black any will do.
            weight = (weight + 1e-9 * response.exposures[0] / exposure * (weights[rows] == 0)) * seen
            total[rows] += weight * response.linearise(stored) / exposure
            weights[rows] += weight
            clipped[rows] &= cut | ~seen
    seen = base.seen & (weights > 0)
    radiance = total.div_(weights.clamp_(min=1e-30)).mul_(seen)
    return Merged(
        Cutout(radiance, clipped & seen, seen, base.ball, False, base.fringed, base.invalid), frames, response
    )


def _reliability(stored: Tensor, limited: bool) -> Tensor:
    """One weight for all three channels, so that hues do not shift between frames."""
    brightest = stored.amax(1, keepdim=True)
    if not limited:
        return (brightest < 0.98 * brightest.max()).float()
    return ((0.93 - brightest) / 0.35).clamp(0, 1).square() * brightest / (brightest + 0.01)


def _warped(
    photo: Photo, placement: Placement, like: Cutout
) -> Iterator[tuple[tuple[slice, ...], Tensor, Tensor, Tensor]]:
    """A frame in the pixels of another cutout, a band at a time: its rows, values, clipping and coverage."""
    outline, size = placement.outline, like.seen.shape[-1]
    source = cut_out(photo, Ball(outline.x, outline.y, outline.radius * like.ball.reach / like.ball.radius))
    scale = source.ball.radius / (outline.radius * like.ball.reach / like.ball.radius)
    moved = Placement(Outline(source.ball.x, source.ball.y, outline.radius * scale), placement.turn)
    flags = torch.cat([source.clipped, source.seen], 1)
    u = (torch.arange(size) + 0.5 - like.ball.x) / like.ball.radius
    for top in range(0, size, _BAND_ROWS):
        v = (torch.arange(top, min(top + _BAND_ROWS, size))[:, None] + 0.5 - like.ball.y) / like.ball.radius
        x, y = moved.pixels(u, v)
        first, last = max(0, min(int(y.min()) - 2, flags.shape[-2] - 1)), max(1, int(y.max()) + 3)
        marks = sample(flags[..., first:last, :].float(), x, y - first)
        rows = (slice(None), slice(None), slice(top, top + _BAND_ROWS))
        yield rows, sample(source.radiance, x, y), marks[:, :3] > 0.25, marks[:, 3:] > 0.99


def _spots(photo: Photo, placement: Placement) -> Spots:
    ball = placement.outline
    box, step = box_around(ball.x, ball.y, 1.1 * ball.radius, ball.radius / 160)
    radiance, seen = photo.preview(box, step)
    highest, lowest = F.max_pool2d(radiance, 3, 1, 1), -F.max_pool2d(-radiance, 3, 1, 1)
    even = highest < 1.7 * lowest + (2e-3 if photo.limited else 0)
    steps = torch.linspace(-1, 1, 256)
    x, y = placement.pixels(steps, steps[:, None])
    # The nearest pixel, since a blend with a clipped one would be too dark.
    layers = sample(torch.cat([radiance, even, seen], 1), (x - box.left) / step, (y - box.top) / step, "nearest")
    usable = (layers[:, 6:] > 0.99) & (torch.hypot(steps, steps[:, None]) < 0.95)
    return Spots(torch.where(usable, layers[:, :3], torch.nan).flatten(), layers[:, 3:6].flatten() > 0)
