"""The one path from files to a decomposition. The command line, the API and the add-on all come through here."""

from pathlib import Path

import torch
from torch import Tensor

from .capture.probe import Probe
from .capture.shoot import Shoot, Subject, read_shoot
from .decompose.balls import estimate_each, known_material
from .decompose.diagnosis import warnings_for
from .decompose.estimate import Estimate
from .decompose.known_light import under_known_light
from .decompose.lamps import take_lamps
from .decompose.material_fit import phong_of
from .decompose.panorama import Environment, as_environment, panorama
from .decompose.refine import misfit
from .decompose.together import leader, reconcile
from .decomposition import Decomposition
from .errors import naming
from .lighting import read_light
from .options import Options, Report
from .result import BallResult, Result
from .shading.directions import camera_to_world, pitch_and_roll
from .shading.resample import block_means
from .sheet import draw_sheet


@torch.no_grad()
def run(paths: list[Path], options: Options, report: Report) -> Decomposition:
    known = [known_material(name) for name in options.materials]
    light = read_light(Path(options.light)) if options.light else None
    report(0.1, "Finding the ball")
    shoot = read_shoot(paths, options)
    with naming(paths[0]):
        report(0.4, "Separating light and material")
        estimates = estimate_each(shoot, known, options.method)
        lead = leader(estimates)
        pitch, roll = _pose(shoot.subjects[lead], estimates[lead], options)
        camera = camera_to_world(pitch, roll)
        cameras = [camera @ subject.cutout.ball.aim for subject in shoot.subjects]

        if light is None:
            estimates = _under_one_light(shoot, estimates, cameras, lead)
            report(0.7, "Building the map")
            environment = panorama(estimates[lead], shoot.subjects[lead].cutout, cameras[lead])
        else:
            estimates, environment, gain = under_known_light(estimates, cameras, light)
            if gain != 1:
                shoot.assumptions.append(f"The light was scaled by {gain:.4g} to match the picture's exposure.")

        if options.exposure and light is None:
            environment = _at_exposure(shoot, environment, shoot.subjects[lead].exposure, options.exposure)

        report(0.9, "Drawing the sheet")
        reduced = _reduced(environment)
        fits = [(each.probe, each.shader().render(each.light)) for each in estimates]
        balls = [_ball_result(*each) for each in zip(shoot.subjects, estimates, fits, strict=True)]
        for index, (subject, estimate, (_, render)) in enumerate(zip(shoot.subjects, estimates, fits, strict=True)):
            shoot.warnings += warnings_for(subject, estimate, render, index == lead and light is None)
        result = Result(
            method=options.method,
            balls=balls,
            pitch=pitch,
            roll=roll,
            view=shoot.subjects[0].view,
            lights=[] if estimates[lead].sunless and light is None else take_lamps(reduced.clone()),
            other_circles=[_rounded(subject.circle) for subject in shoot.bystanders],
            assumptions=shoot.assumptions,
            warnings=list(dict.fromkeys(shoot.warnings)),
        )
        return Decomposition(result, environment, draw_sheet(result, fits, reduced, cameras[lead]))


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


def _at_exposure(shoot: Shoot, environment: Environment, own: float | None, wanted: float) -> Environment:
    if own is None:
        shoot.warnings.append(
            "These pictures have no EXIF exposure, so their brightness is unrelated to other set-ups'."
        )
        return environment
    shoot.assumptions.append(f"The map was scaled by {wanted / own:.4g} to the exposure of the first set-up.")
    return as_environment(torch.from_numpy(environment).permute(2, 0, 1)[None].float() * (wanted / own))


def _ball_result(subject: Subject, estimate: Estimate, fit: tuple[Probe, Tensor]) -> BallResult:
    return BallResult(
        file=subject.path.name,
        circle=_rounded(subject.circle),
        principled=estimate.principled,
        phong=phong_of(estimate),
        closer="phong" if estimate.phong_like else "principled",
        fit_error=round(misfit(*fit), 4),
    )


def _rounded(circle: tuple[float, float, float]) -> tuple[float, float, float]:
    return round(circle[0], 2), round(circle[1], 2), round(circle[2], 2)


def _reduced(environment: Environment) -> Tensor:
    """The map with about 512 rows, a band at a time: as floats, the whole of it could be 400 MB."""
    step = max(step for step in range(1, max(1, len(environment) // 512) + 1) if len(environment) % step == 0)
    bands = torch.from_numpy(environment).permute(2, 0, 1)[None].split(16 * step, 2)
    return torch.cat([block_means(band.float().contiguous(), step, step) for band in bands], 2)
