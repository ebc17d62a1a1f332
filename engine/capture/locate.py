"""Where the ball is: from a mask or alpha, from the frame of a matcap, or from its outline."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from numpy.typing import NDArray

from ..errors import DeLightError
from ..shading.disc import disc_coordinates
from .color import named_space, white_code
from .outlines import Outline, find_outlines
from .photo import Photo
from .probe import sample

_LEAST_SCORE = 0.3
_CLEAR_SCORE = 0.4
SMALLEST_RADIUS = 8


@dataclass(frozen=True)
class Location:
    outlines: list[Outline]  # the clearest first
    rendered: bool = False  # a matcap or a render: orthographic, level and with no tone curve
    warnings: list[str] = field(default_factory=list)


def locate(photo: Photo, mask: NDArray[np.bool_] | None = None) -> Location:
    if mask is not None and (disc := _disc_of(photo, mask.astype(np.uint8) * 255)):
        return Location([disc], is_matcap(photo, disc))
    if photo.alpha is not None and (disc := _disc_of(photo, photo.alpha)):
        return Location([_inscribed(photo)], True) if _fills(photo, disc, 0.01) else Location([disc])
    corners = _corners(photo)
    if photo.layered_matcap or corners == "touched":
        return Location([_inscribed(photo)], True)

    outlines = find_outlines(photo, _LEAST_SCORE)
    # Some matcaps bleed their rim into the corners. A camera's picture never counts as one.
    bled = (
        corners == "smooth" and not photo.exif.shutter and not photo.exif.focal_35mm and photo.codes.dtype.kind == "f"
    )
    if bled or corners in ("flat", "grazed"):
        clear = outlines[0] if outlines and outlines[0].score > 2 * _CLEAR_SCORE else None
        if clear and _fills(photo, clear, 0.05):
            smaller = clear.radius < 0.99 * _inscribed(photo).radius - 0.5
            return Location([clear if smaller else _inscribed(photo)], True)
        if (corners == "grazed" and not clear) or any(_fills(photo, outline, 0.05) for outline in outlines):
            return Location([_inscribed(photo)], True)
        if not outlines or (bled and outlines[0].score < _CLEAR_SCORE):
            doubt = "No outline shows, so the ball was taken to fill the picture like a matcap. If not, give --circle."
            return Location([_inscribed(photo)], True, [doubt])
    if not outlines:
        raise DeLightError("no ball was found: give its centre and radius in pixels with --circle X Y R")
    doubt = "The ball's outline is faint. Check the circle on the sheet, and give --circle if it is off."
    return Location(outlines, False, [doubt] if outlines[0].score < _CLEAR_SCORE else [])


def is_matcap(photo: Photo, outline: Outline) -> bool:
    """Whether this ball touches all four edges, on transparency or one flat colour."""
    plain = photo.layered_matcap or photo.alpha is not None
    return _fills(photo, outline, 0.015) and (plain or _corners(photo) in ("flat", "grazed", "touched"))


def check_circle(photo: Photo, circle: tuple[float, float, float]) -> Outline:
    x, y, radius = circle
    if not all(map(math.isfinite, circle)) or radius < SMALLEST_RADIUS:
        raise DeLightError(f"the circle's radius must be at least {SMALLEST_RADIUS} pixels, not {radius:g}")
    if not (0 <= x <= photo.width and 0 <= y <= photo.height and radius <= 0.75 * max(photo.width, photo.height)):
        raise DeLightError(f"the circle {x:g} {y:g} {radius:g} does not fit the {photo.width} x {photo.height} picture")
    return Outline(x, y, radius)


def _inscribed(photo: Photo) -> Outline:
    return Outline(photo.width / 2, photo.height / 2, (photo.width + photo.height) / 4)


def _fills(photo: Photo, outline: Outline, tolerance: float) -> bool:
    x, y, radius = outline.x, outline.y, outline.radius
    margins = (x - radius, y - radius, photo.width - x - radius, photo.height - y - radius)
    return max(map(abs, margins)) < max(0.75, tolerance * radius)


def _disc_of(photo: Photo, coverage: NDArray[np.generic]) -> Outline | None:
    """The disc that a mask or an alpha channel cuts out, if it does."""
    step = max(1, min(coverage.shape) // 1000)
    share = torch.from_numpy(coverage[::step, ::step].astype(np.float32) / white_code(coverage)).nan_to_num(0, 0, 0)
    ys, xs = (torch.arange(length) * step + 0.5 for length in share.shape)
    total = float(share.sum())
    if total * step**2 < math.pi * SMALLEST_RADIUS**2:
        return None

    def kept(disc: Outline) -> tuple[float, float]:
        """The share of the cut-out that is inside the disc, and the share of the disc that it covers."""
        within = torch.hypot(xs - disc.x, ys[:, None] - disc.y) < disc.radius + 0.5
        return float(share[within].sum()) / total, float(share[within].mean())

    whole = Outline(float(share.sum(0) @ xs) / total, float(share.sum(1) @ ys) / total, step * (total / math.pi) ** 0.5)
    if kept(whole)[0] > 0.995:
        return whole
    # A stand is cut out with it, or fingers are painted off it.
    grey = np.broadcast_to(coverage[..., None], (*coverage.shape, 3))
    outlines = find_outlines(replace(photo, codes=grey, alpha=None, space=named_space("srgb")), _LEAST_SCORE)
    return next((outline for outline in outlines if min(kept(outline)) > 0.55), None)


def _corners(photo: Photo) -> str:
    """What lies outside the inscribed circle of a square picture.

    `flat` is one colour. It is `grazed` or `touched` if something else reaches a little or much of the circle.
    The rest is `smooth` or `busy`.
    """
    if abs(photo.width - photo.height) > max(1, 0.004 * photo.width):
        return "busy"
    radiance = photo.overview(256)[0]
    size = min(radiance.shape[-2:])
    radiance = radiance[..., :size, :size]
    radius = disc_coordinates(size)[0]
    within = radiance[0][:, radius < 1]
    level = float(within.mean())
    if float(within.std(1).max()) <= 0.01 * level and radiance.std((2, 3)).max() <= 0.01 * level:
        return "busy"  # a blank picture holds no ball
    outside = radius > 1.03 + 8 / size
    backdrop = radiance[0][:, outside].median(1).values.view(1, 3, 1, 1)
    ringing = 2e-3 if photo.limited else 0  # of a JPEG
    differs = ((radiance - backdrop).abs() > 0.04 * backdrop + 2e-3 * level + ringing).any(1, keepdim=True).float()
    if differs[0, 0, outside].mean() < 0.03:
        angle = torch.arange(180)[None] * (math.pi / 90)
        reach = size / 2 - 1.2
        rim = sample(differs, size / 2 + reach * angle.cos(), size / 2 + reach * angle.sin())
        reached = float((rim > 0.5).float().mean())
        return "touched" if reached > 0.3 else "grazed" if reached > 0.06 else "flat"
    logs = (radiance[0].mean(0) + 0.05 * level).log()
    bend = (logs[2:, 1:-1] + logs[:-2, 1:-1] + logs[1:-1, 2:] + logs[1:-1, :-2] - 4 * logs[1:-1, 1:-1]).abs()
    return "smooth" if bend[outside[1:-1, 1:-1]].median() < 0.006 else "busy"
