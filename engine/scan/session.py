"""From a user's folder to pictures, a mask and lights that belong together."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..capture.outlines import Outline
from ..capture.photo import read_mask
from ..errors import DeLightError, naming
from ..options import ScanOptions
from ..pictures import pictures_in
from . import checks
from .calibrate import factorise
from .chrome import find_chrome, highlights, outlines_in
from .encoding import decoded
from .lambert import typical, unit
from .light_files import Listing, find_light_file, read_light_file
from .methods import Method
from .silhouette import find_mask
from .stack import Stack, load_stack, thumbnails

ESTIMATED = ("estimate", "inverted")
_CELLS = 6000
_FLATTEST = 0.02  # the lights' least singular value, over their largest


@dataclass
class Session:
    stack: Stack
    mask: NDArray[np.bool_]
    directions: Tensor = field(init=False)  # (3, L)
    intensities: Tensor = field(init=False)  # (3, L)
    level: float = 1.0  # the pictures' mean, with the intensities divided out
    fit_error: float = 0.0
    left_out: list[str] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def read_session(
    folder: Path, options: ScanOptions, method: Method, scratch: Path, report: Callable[[float], None]
) -> Session:
    paths, masks = pictures_in(folder)
    choice = "estimate" if method.ignores_lights else options.lights or (not options.circle and _found_lights(folder))
    source = Path(choice) if choice and choice not in ESTIMATED else None
    listing = read_light_file(source, paths) if source and not source.is_dir() else None
    if listing:
        _check_spread(unit(torch.tensor(listing.directions).T))
    stack = load_stack(listing.paths if listing else paths, options.color_space, scratch / "object", report)
    given = _given_mask(stack, [Path(options.mask)] if options.mask else masks)
    session = Session(stack, np.ones((stack.height, stack.width), bool) if given is None else given)
    if given is None:
        found = find_mask(stack)
        session.mask = session.mask if found is None else found
        told = "the subject was taken to fill the frame" if found is None else "one was found from the dark surround"
        session.assumptions.append(f"There is no mask, so {told}.")

    directions = None
    if source and listing:
        directions = unit(torch.tensor(listing.directions).T)
        session.assumptions.append(f"The lights were read from {source.name}.")
        session.warnings += filter(None, [listing.warning])
    elif source:
        directions = _from_chrome_folder(session, source, options, scratch / "chrome")
    elif choice not in ESTIMATED:
        directions = _from_chrome_in_frame(session, options)
    _settle_lights(session, directions, listing, method)
    if options.lights == "inverted":
        session.directions[:2] *= -1
    return session


def _found_lights(folder: Path) -> Path | None:
    return find_light_file(folder) or (folder / "chrome" if (folder / "chrome").is_dir() else None)


def _given_mask(stack: Stack, masks: list[Path]) -> NDArray[np.bool_] | None:
    if len(masks) > 1:
        raise DeLightError(f"it has several masks ({', '.join(mask.name for mask in masks[:3])}): choose with --mask")
    return read_mask(masks[0], stack.width, stack.height) if masks else stack.opaque


def _from_chrome_folder(session: Session, folder: Path, options: ScanOptions, scratch: Path) -> Tensor:
    with naming(folder):
        paths, masks = pictures_in(folder)
        if len(paths) != len(session.stack.frames):
            raise DeLightError(
                f"it has {len(paths)} pictures of the ball, but there are {len(session.stack.frames)} of the object"
            )
        stack = load_stack(paths, options.color_space, scratch, lambda share: None)
        ball = Outline(*options.circle) if options.circle else outlines_in(stack, _given_mask(stack, masks))[0]
        return _from_ball(session, ball, *highlights(stack, ball), f"the chrome ball in {folder.name}")


def _from_chrome_in_frame(session: Session, options: ScanOptions) -> Tensor | None:
    ball = Outline(*options.circle) if options.circle else find_chrome(session.stack)
    if ball is None:
        return None
    rows, columns = np.ogrid[: session.stack.height, : session.stack.width]
    rest = session.mask & (np.abs(columns + 0.5 - ball.x) ** 2 > (1.05 * ball.radius) ** 2 - (rows + 0.5 - ball.y) ** 2)
    if rest.sum() > 0.1 * session.mask.sum():  # or else the ball is the subject
        session.mask = rest
    return _from_ball(session, ball, *highlights(session.stack, ball), "the shiny ball in the frame")


def _from_ball(session: Session, ball: Outline, directions: Tensor, clear: Tensor, what: str) -> Tensor:
    place = f"{ball.x:.0f} {ball.y:.0f} {ball.radius:.0f}"
    if clear.float().mean() < 0.5:
        raise DeLightError(f"the circle {place} shows no clear highlight in most pictures: give the ball with --circle")
    session.assumptions.append(f"The lights were measured on {what}, at {place}.")
    return directions


def _settle_lights(session: Session, directions: Tensor | None, listing: Listing | None, method: Method) -> None:
    known = torch.tensor(listing.intensities).T if listing and listing.intensities else None
    if directions is not None:
        _check_spread(directions)
    session.stack, told = decoded(session.stack, session.mask, directions, known, method)
    session.assumptions.append(told)
    view = thumbnails(session.stack, session.mask, min(_CELLS, 800_000 // len(session.stack.frames)))
    values, usable = checks.samples(view)
    if directions is None:
        directions, known = method.calibrate(view)
        session.assumptions.append("The lights were estimated from the pictures.")
        _check_estimated(session, values, directions)
    elif known is None:
        known = checks.strengths(values, usable, directions) if method.corrects_frames else torch.ones_like(directions)
        told = "taken as equal" if bool((known == 1).all()) else "measured on the subject"
        session.assumptions.append(f"The lights' intensities were {told}.")
    assert known is not None
    bad, gain = checks.spoilt(values / known[..., None], usable, directions)
    if not method.corrects_frames:
        bad, gain = torch.zeros_like(bad), torch.ones_like(gain)
    names = [path.name for path in session.stack.paths]
    session.left_out = [name for name, out in zip(names, bad, strict=True) if out]
    if bad.any():
        count = f"{len(session.left_out)} of {len(names)}"
        session.warnings.append(f"{count} pictures did not agree with the rest. Left out: {_few(session.left_out)}.")
    if (gain != 1).any():
        off = [name for name, each in zip(names, gain, strict=True) if each != 1]
        session.assumptions.append(f"The exposure of {_few(off)} was corrected.")
    session.stack = session.stack.only((~bad).nonzero()[:, 0].tolist())
    session.directions, session.intensities = directions[:, ~bad], (known * gain)[:, ~bad]

    grey, usable = (values[:, ~bad] / session.intensities[..., None]).mean(0), usable[~bad]
    session.level = float(grey.mean()) + 1e-30
    session.fit_error = float(checks.misfits(grey, checks.matte_fit(grey, usable, session.directions)[0]).median())
    if session.fit_error > 0.12 and session.fit_error > 3 * factorise(grey, usable, session.directions)[2]:
        session.warnings.append(
            "The lights do not explain the pictures. Check their order and axes, or try --lights estimate."
        )
    if usable.mean() < 0.8:
        session.warnings.append("Much of the subject is clipped to white, which flattens its normals. Expose darker.")


def _check_spread(directions: Tensor) -> None:
    spread = torch.linalg.svdvals(directions)
    if directions.shape[1] >= 3 and spread[2] < _FLATTEST * spread[0]:
        raise DeLightError(
            "the lights all lie in one plane, which cannot give normals: light it from above or below too"
        )


def _check_estimated(session: Session, values: Tensor, directions: Tensor) -> None:
    grey = values.mean(0)
    relative = grey / typical(grey.T)[:, None]
    relative = relative / typical(relative)
    plain = (relative.amin(0) > 0.2) & (relative.amax(0) < 2.5)  # free of shadows and highlights, which add rank
    spread = torch.linalg.svdvals(relative[:, plain] if plain.sum() > 50 else relative)
    if len(spread) < 3 or not spread[2] > 0.12 * spread[1] + 1e-4 * spread[0]:
        raise DeLightError(
            "the pictures hardly differ, or their lights all lie in one plane: move the light all around"
        )
    _check_spread(directions)
    if session.mask.mean() > 0.95:
        session.warnings.append(
            "Without an outline, pictures alone cannot tell bumps from dents, nor how deep they are. Check the height "
            "map: --lights inverted swaps them, and a chrome ball settles it."
        )


def _few(names: list[str]) -> str:
    return ", ".join(names[:8]) + (" and others" if len(names) > 8 else "")
