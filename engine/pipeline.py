"""The one path from files to a decomposition. The command line, the API and the add-on all come through here."""

import hashlib
import math
import os
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from .capture.probe import Probe
from .capture.shoot import Shoot, Subject, read_shoot
from .decompose.diagnosis import warnings_for
from .decompose.estimate import Estimate
from .decompose.lamps import find_lamps
from .decompose.material_fit import fit_principled, phong_of
from .decompose.panorama import Environment, panorama
from .decompose.refine import misfit
from .decompose.together import leader, reconcile
from .decomposition import Decomposition
from .errors import DeLightError, naming
from .lighting import read_light
from .materials import KNOWN_BALLS, Principled
from .options import FilePath, Options
from .result import BallResult, Result, read_result
from .shading.directions import camera_to_world, pitch_and_roll
from .shading.resample import turn
from .sheet import draw_sheet

Report = Callable[[float, str], None]  # the share done, and what is being done


@torch.no_grad()
def run(paths: list[Path], options: Options, report: Report) -> Decomposition:
    known = [_known_material(name) for name in options.materials]
    light = read_light(Path(options.light)) if options.light else None
    report(0.1, "Finding the ball")
    shoot = read_shoot(paths, options)
    with naming(paths[0]):
        report(0.4, "Separating light and material")
        estimates = _estimate_each(shoot, known, options.method)
        lead = leader(estimates)
        pitch, roll = _pose(shoot.subjects[lead], estimates[lead], options)
        camera = camera_to_world(pitch, roll)
        cameras = [camera @ subject.cutout.ball.aim for subject in shoot.subjects]

        if light is None:
            estimates = _under_one_light(shoot, estimates, cameras, lead)
            report(0.7, "Building the map")
            environment = panorama(estimates[lead], shoot.subjects[lead].cutout, cameras[lead])
        else:
            estimates, environment = _under_known_light(shoot, estimates, cameras, light)

        report(0.9, "Drawing the sheet")
        fits = [(each.probe, each.shader().render(each.light)) for each in estimates]
        balls = [_ball_result(*each) for each in zip(shoot.subjects, estimates, fits, strict=True)]
        for index, (subject, estimate, ball) in enumerate(zip(shoot.subjects, estimates, balls, strict=True)):
            shoot.warnings += warnings_for(subject, estimate, ball.fit_error, index == lead and light is None)
        result = Result(
            method=options.method,
            source=hashlib.sha256(b"\0".join(os.fsencode(path.resolve()) for path in paths)).hexdigest()[:16],
            balls=balls,
            pitch=pitch,
            roll=roll,
            lights=find_lamps(estimates[lead].light, cameras[lead]),
            other_circles=[_rounded(subject.circle) for subject in shoot.bystanders],
            assumptions=shoot.assumptions,
            warnings=list(dict.fromkeys(shoot.warnings)),
        )
        return Decomposition(result, environment, draw_sheet(result, fits, _reduced(environment), cameras[lead]))


def _known_material(name: FilePath) -> Principled:
    """A named ball fixes its colour and kind. Its finish, which differs from ball to ball, is still measured."""
    label = str(name).lower().replace("gray", "grey")
    if label in KNOWN_BALLS:
        return replace(KNOWN_BALLS[label], roughness=math.nan, specular_level=math.nan)
    return read_result(Path(name)).principled


def _estimate_each(shoot: Shoot, known: list[Principled], method: str) -> list[Estimate]:
    """Estimate every ball asked for. A chrome and a grey ball in one frame belong together, asked for or not."""
    estimate = import_module(f".decompose.{method}", __package__).estimate
    if len(known) > len(shoot.subjects) + len(shoot.bystanders):
        raise DeLightError(
            f"{len(known)} materials were given for {len(shoot.subjects) + len(shoot.bystanders)} ball(s)"
        )
    while len(known) > len(shoot.subjects):
        shoot.subjects.append(shoot.bystanders.pop(0))
    estimates = []
    for index, subject in enumerate(shoot.subjects):
        with naming(subject.path):
            estimates.append(estimate(subject.cutout, known[index] if index < len(known) else None))

    if len(estimates) == 1 and (kind := _reference(estimates[0])):
        for index, subject in enumerate(shoot.bystanders[:2]):
            similar = 0.6 < subject.circle[2] / shoot.subjects[0].circle[2] < 1.6
            if similar and _reference(partner := estimate(subject.cutout, None)) not in (None, kind):
                place = 1 if kind == "chrome" or known else 0
                shoot.subjects.insert(place, shoot.bystanders.pop(index))
                estimates.insert(place, partner)
                shoot.assumptions.append("A chrome and a grey ball were found, and solved together.")
                break
    if shoot.bystanders:
        circles = "; ".join("{:.0f} {:.0f} {:.0f}".format(*subject.circle) for subject in shoot.bystanders)
        shoot.assumptions.append(f"The clearest ball was taken. For another, give --circle: {circles}.")
    return estimates


def _reference(estimate: Estimate) -> str | None:
    return Principled.from_values(estimate.material[0].tolist()).reference()


def _pose(subject: Subject, estimate: Estimate, options: Options) -> tuple[float, float]:
    pitch, roll = (0.0, 0.0) if subject.rendered else pitch_and_roll(subject.cutout.ball.aim @ estimate.up)
    return (
        round(pitch, 1) if options.pitch is None else options.pitch,
        round(roll, 1) if options.roll is None else options.roll,
    )


def _under_one_light(shoot: Shoot, estimates: list[Estimate], cameras: list[Tensor], lead: int) -> list[Estimate]:
    if len(estimates) == 1:
        return estimates
    frames = [cameras[lead].T @ camera for camera in cameras]
    return reconcile(estimates, frames, lead, [subject.path == shoot.subjects[lead].path for subject in shoot.subjects])


def _under_known_light(
    shoot: Shoot, estimates: list[Estimate], cameras: list[Tensor], light: Tensor
) -> tuple[list[Estimate], Environment]:
    """Fit only the materials. The map is scaled if no material could look so under it as it is."""
    fitted, gains = [], []
    for estimate, camera in zip(estimates, cameras, strict=True):
        polar = turn(light, camera, estimate.probe.rings)
        exact = fit_principled(replace(estimate, light=polar, pinned=False), 1e-4)
        ratio = estimate.light.mean() / polar.mean()
        scaled = fit_principled(replace(estimate, light=polar * ratio, pinned=False), 1.0)
        errors = [misfit(each.probe, each.shader().render(each.light)) for each in (exact, scaled)]
        implausible = abs(math.log2(ratio)) > 3.5 or errors[1] < 0.7 * errors[0] - 0.01
        fitted.append(scaled if implausible else exact)
        gains.append(float(scaled.light.mean() / polar.mean()) if implausible else 1.0)
    if gains[0] != 1:
        shoot.assumptions.append(f"The light was scaled by {gains[0]:.4g} to match the picture's exposure.")
    environment = (light[0] * gains[0]).permute(1, 2, 0)
    return fitted, (environment.half() if environment.half().isfinite().all() else environment).contiguous().numpy()


def _ball_result(subject: Subject, estimate: Estimate, fit: tuple[Probe, Tensor]) -> BallResult:
    principled = Principled.from_values(estimate.material[0].tolist())
    return BallResult(
        subject.path.name, _rounded(subject.circle), principled, phong_of(estimate), round(misfit(*fit), 4)
    )


def _rounded(circle: tuple[float, float, float]) -> tuple[float, float, float]:
    return round(circle[0], 2), round(circle[1], 2), round(circle[2], 2)


def _reduced(environment: Environment) -> Tensor:
    """The map with about 512 rows, a band at a time: as floats, the whole of it could be 400 MB."""
    step = max(1, len(environment) // 512)
    bands = torch.from_numpy(environment).permute(2, 0, 1)[None].split(16 * step, 2)
    reduced = torch.cat([F.avg_pool2d(band.float(), step, ceil_mode=True) for band in bands], 2)
    return reduced.contiguous()
