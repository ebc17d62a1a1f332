"""DeLight-Net's protocol (section 4.1): decompose, change the light or the material, render, and compare."""

import tempfile
import time
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from delight_engine import Phong, Principled, decompose
from delight_engine.capture.formats import decode
from delight_engine.capture.shoot import read_shoot
from delight_engine.drawing import picture, write
from delight_engine.options import Options
from delight_engine.shading.directions import mean
from delight_engine.shading.disc import ball_picture

from .errors import best_scale, log_error
from .optimisers import Rival, lombardi_nishino, mitsuba
from .paper_cases import as_material, cases, saved, task_balls
from .scenes import polar_light
from .similarity import dssim
from .table import print_table

TASKS = ("point light", "mirror", "re-synthesis", "new material", "new light")
RIVALS: dict[str, Rival] = {
    "priors": partial(lombardi_nishino, priors=True),
    "no-priors": partial(lombardi_nishino, priors=False),
    "mitsuba": mitsuba,
}
_PUBLISHED = ("indep", "indep-ldr", "joint", "greedy")
_TILE = 128


@torch.no_grad()
def paper(
    panoramas: Path,
    merl: Path,
    split: str,
    count: int,
    data: list[str],
    methods: list[str],
    rivals: list[str],
    sheet: Path,
) -> None:
    """With rivals, which are slow, only HDR input is run."""
    rows: list[list[Tensor]] = []
    with tempfile.TemporaryDirectory() as folder:
        for kind in data:
            errors: dict[tuple[str, str], list[list[float]]] = defaultdict(list)
            for index, case in enumerate(cases(panoramas, merl, split, count, kind, Path(folder))):
                truth = task_balls(case, case.light, case.material)
                rows += [truth] * (index == 0)
                for depth, method in _runs(methods, rivals):
                    path, exposure = saved(Path(folder, "probe"), case.picture, depth)
                    start = time.perf_counter()
                    light, materials = _decomposed(path, method)
                    seconds = time.perf_counter() - start
                    for label, values in materials.items():
                        renders = task_balls(case, light / exposure, as_material(values))
                        errors[depth, label].append([*task_errors(renders, truth), seconds])
                        rows += [renders] * (index == 0 and depth == "HDR" and label == method)
            _print(f"{count} {kind} probes, {split}", errors)
    _draw(rows, ["reference", *(method for depth, method in _runs(methods, rivals) if depth == "HDR")], sheet)


def _runs(methods: list[str], rivals: list[str]) -> list[tuple[str, str]]:
    hdr = [("HDR", method) for method in (*methods, *rivals) if method != "indep-ldr"]
    return hdr + [("LDR", method) for method in methods if not rivals]


def _decomposed(path: Path, method: str) -> tuple[Tensor, dict[str, Phong | Principled]]:
    """The light, and the material of each of the method's rows: the one that its result calls closer comes first."""
    if method in RIVALS:
        probe = read_shoot([path], Options(circles=[_circle(path)])).subjects[0].cutout.probe(64)
        light, values = RIVALS[method](probe)
        return light, {method: values}
    found = decompose(path, method=method, color_space="linear", pitch=0, roll=0, circles=[_circle(path)])
    ball = found.result.balls[0]
    materials = {method: getattr(ball, ball.closer)}
    if method == "default":
        materials["default, Phong values only"] = ball.phong
    return polar_light(found.result, found.environment), materials


def _circle(path: Path) -> tuple[float, float, float]:
    return (len(decode(path).codes) / 2,) * 3


def task_errors(renders: list[Tensor], truths: list[Tensor]) -> list[float]:
    """Log-MSE for each task, then DSSIM. Light and material share an unknown scale, so each task gets one."""
    squares, structural = [], []
    for render, truth in zip(renders, truths, strict=True):
        level = mean(truth).mean((1, 2, 3), keepdim=True)
        render, truth = render / level, truth / level
        render = render * best_scale(render, truth)
        squares.append(float(log_error(render, truth).mean()))
        pictures, mask = ball_picture(torch.cat([render[:1], truth[:1]]), _TILE)
        structural.append(dssim(pictures[:1], pictures[1:], mask[None]))
    return squares + structural


def _print(title: str, errors: dict[tuple[str, str], list[list[float]]]) -> None:
    means = {key: np.mean(each, 0) for key, each in errors.items()}
    for measure, columns in (("log-MSE", slice(0, 5)), ("DSSIM", slice(5, 10))):
        table = {" ".join(key): each[columns] for key, each in means.items()}
        for depth in ("HDR", "LDR"):
            yardsticks = [means[depth, method][columns] for method in _PUBLISHED if (depth, method) in means]
            if yardsticks and (depth, "default") in means:
                table[f"{depth} best published / default"] = np.min(yardsticks, 0) / means[depth, "default"][columns]
        rows = {
            label: dict(zip(TASKS, each, strict=True)) | {"geometric mean": np.exp(np.log(each).mean())}
            for label, each in table.items()
        }
        for key, each in errors.items() if measure == "log-MSE" else ():
            rows[" ".join(key)]["seconds"] = np.median([row[-1] for row in each])
        print_table(f"{measure}, {title}", rows)


def _draw(rows: list[list[Tensor]], labels: list[str], path: Path) -> None:
    """Like the paper's Figure 6: each data set's first probe, by every method, in every task."""
    sheet = Image.new("RGB", (150 + _TILE * len(TASKS) * (len(rows) // len(labels)), 24 + _TILE * len(labels)))
    for index, renders in enumerate(rows):
        block, row = divmod(index, len(labels))
        write(sheet, 6, 24 + _TILE * row + _TILE // 2, labels[row])
        for column, render in enumerate(renders):
            left = 150 + _TILE * (len(TASKS) * block + column)
            colour, mask = ball_picture(render[:1] * (0.3 / mean(render[:1]).mean()), _TILE)
            sheet.paste(picture(colour * mask), (left, 24 + _TILE * row))
            if row == 0:
                write(sheet, left + 12, 4, TASKS[column])
    sheet.save(path)
