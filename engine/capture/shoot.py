"""From a user's files and options to the balls that they show."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import DeLightError, naming
from ..options import Options
from ..result import View, triple
from .ball import Ball, Lens
from .bracket import Merged, best_exposed, follow, merge
from .cutout import Cutout, cut_out
from .exif import focal_in_pixels
from .locate import Location, check_circle, is_matcap, locate
from .outlines import Outline
from .photo import Photo, read_mask, read_photo
from .shapes import cutout_of_shape, read_normals

Circle = tuple[float, float, float]


@dataclass(frozen=True)
class Subject:
    """One ball."""

    path: Path
    circle: Circle  # in that file's pixels
    cutout: Cutout
    view: View
    exposure: float | None  # by EXIF, of the cutout's values
    rendered: bool = False  # a matcap or a render, which is level


@dataclass
class Shoot:
    """The balls under one light."""

    subjects: list[Subject] = field(default_factory=list)
    bystanders: list[Subject] = field(default_factory=list)  # found in the frame, but not asked for
    searched: bool = False  # whether they were found in one frame, rather than given in an order
    assumptions: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def read_shoot(paths: list[Path], options: Options) -> Shoot:
    photos = [read_photo(path, options.color_space) for path in paths]
    shoot = Shoot(assumptions=list(dict.fromkeys(map(_colour_assumption, photos))))
    if options.normals:
        _add_shape(shoot, photos[0], options)
    elif options.bracket and len(photos) > 1:
        _add_brackets(shoot, photos, options)
    elif len(photos) == 1:
        _add_photo(shoot, photos[0], list(options.circles), options, every=options.together)
    else:
        if len(options.circles) not in (0, len(photos)):
            raise DeLightError(f"{len(photos)} files need {len(photos)} circles or none, not {len(options.circles)}")
        for index, photo in enumerate(photos):
            _add_photo(shoot, photo, list(options.circles[index : index + 1]), options, every=False)
        shoot.bystanders.clear()
    for group in (shoot.subjects, shoot.bystanders):
        group[:] = [replace(each, cutout=replace(each.cutout, roll=options.roll or 0.0)) for each in group]
    shoot.searched = not options.circles and len({subject.path for subject in shoot.subjects}) == 1
    if invalid := sum(subject.cutout.invalid for subject in shoot.subjects):
        shoot.assumptions.append(f"{invalid} NaN, infinite or negative pixels were left out.")
    shoot.assumptions = list(dict.fromkeys(shoot.assumptions))
    return shoot


def _add_photo(shoot: Shoot, photo: Photo, circles: list[Circle], options: Options, every: bool) -> None:
    with naming(photo.path):
        mask = _mask(photo, options)
        location = _location(photo, circles, mask)
        shoot.warnings += location.warnings
        for index, outline in enumerate(location.outlines):
            ball = _ball(shoot, photo, outline, location.rendered, options)
            cutout = cut_out(photo, ball, mask, photo.display_referred and not location.rendered)
            wanted = index == 0 or circles or (every and _companion(outline, location.outlines[0]))
            subject = Subject(
                photo.path,
                (ball.x, ball.y, ball.radius),
                cutout,
                _view(photo, ball),
                photo.exif.exposure,
                location.rendered,
            )
            (shoot.subjects if wanted else shoot.bystanders).append(subject)


def _add_brackets(shoot: Shoot, photos: list[Photo], options: Options) -> None:
    """Without --together all the files show one ball. With it, those that do not start another bracket."""
    circles = list(options.circles)
    while photos:
        # Circles and a mask describe the first file. Otherwise the best exposed shows the outline best.
        anchor = photos[0] if circles or options.mask else best_exposed(photos)
        with naming(anchor.path):
            mask = _mask(anchor, options)
            location = _location(anchor, circles, mask)
            shoot.warnings += location.warnings
            first = location.outlines[0]
            frames, strangers = follow(photos, anchor, first)
            if strangers and not options.together:
                raise DeLightError(f"it does not show the same ball as {anchor.path.name}", strangers[0].path)
            # With several brackets, each takes one circle.
            outlines = [first] if strangers else location.outlines
            for outline in outlines:
                if outline is not first:
                    frames = follow(photos, anchor, outline)[0]
                ball = _ball(shoot, anchor, outline, location.rendered, options)
                merged = merge(frames, anchor, ball, mask)
                wanted = outline is first or circles or (options.together and _companion(outline, first))
                # A result gives its circle in the first file's pixels.
                photo, place = next(frame for each in photos for frame in frames if frame[0] is each)
                circle = place.outline.x, place.outline.y, place.outline.radius
                subject = Subject(
                    photo.path, circle, merged.cutout, _view(photo, ball), merged.exposure, location.rendered
                )
                (shoot.subjects if wanted else shoot.bystanders).append(subject)
                if wanted and len(frames) > 1:
                    _describe_bracket(shoot, merged)
        photos, circles = [photo for photo in photos if any(photo is each for each in strangers)], circles[1:]


def _add_shape(shoot: Shoot, photo: Photo, options: Options) -> None:
    assert options.normals
    with naming(photo.path):
        normals = read_normals(Path(options.normals), photo.width, photo.height)
        focal = options.focal_length and focal_in_pixels(options.focal_length, photo.width, photo.height)
        cutout = cutout_of_shape(photo, normals, _mask(photo, options), focal)
    circle = photo.width / 2, photo.height / 2, min(photo.width, photo.height) / 2
    shoot.subjects.append(Subject(photo.path, circle, cutout, _view(photo, Ball(*circle)), photo.exif.exposure))
    shoot.assumptions.append("The object was taken as being of one material, and as not shading itself.")


def _view(photo: Photo, ball: Ball) -> View:
    size = photo.width, photo.height
    if ball.lens is None:
        return View(size, None, (0, 0, 0))
    return View(
        size, round(ball.lens.focal / focal_in_pixels(1, *size), 3), triple(-ball.aim[:, 2] / math.sin(ball.spread))
    )


def _companion(outline: Outline, clearest: Outline) -> bool:
    return outline.score > 0.5 * clearest.score and 0.5 < outline.radius / clearest.radius < 2


def _mask(photo: Photo, options: Options) -> NDArray[np.bool_] | None:
    return read_mask(Path(options.mask), photo.width, photo.height) if options.mask else None


def _location(photo: Photo, circles: list[Circle], mask: NDArray[np.bool_] | None) -> Location:
    if not circles:
        return locate(photo, mask)
    outlines = [check_circle(photo, circle) for circle in circles]
    return Location(outlines, is_matcap(photo, outlines[0]))


def _ball(shoot: Shoot, photo: Photo, outline: Outline, rendered: bool, options: Options) -> Ball:
    focal, lens = options.focal_length, None
    if rendered and not focal:
        shoot.assumptions.append("The ball fills the picture, so it was taken as a matcap or a render.")
    elif focal := focal or photo.exif.uncropped_focal(photo.width, photo.height):
        lens = Lens(focal_in_pixels(focal, photo.width, photo.height), photo.width / 2, photo.height / 2)
        shoot.assumptions.append(f"The lens was {focal:g} mm (35 mm equivalent), and the picture its whole frame.")
    else:
        shoot.assumptions.append(
            "The focal length is unknown or the picture cropped, so the ball was taken as distant."
        )
    return Ball(outline.x, outline.y, outline.radius, lens)


def _colour_assumption(photo: Photo) -> str:
    reason = "" if photo.tagged else ", since the file does not say"
    return f"The colour space was taken as {photo.space.name}{reason}."


def _describe_bracket(shoot: Shoot, merged: Merged) -> None:
    response = merged.response
    stops = ", ".join(
        f"{photo.path.name} {np.log2(exposure):+.2f}"
        for (photo, _), exposure in zip(merged.frames, response.exposures, strict=True)
    )
    origin = "EXIF, checked against the pixels" if response.tagged else "the pixels"
    shoot.assumptions.append(f"Exposures in stops, from {origin}: {stops}.")
    if response.disputed:
        shoot.warnings.append("Some frames' EXIF exposure disagrees with their brightness, so the pixels were used.")
