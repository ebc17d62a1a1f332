"""DeLight-Net's protocol (section 4.1): decompose, change the light or the material, render, and compare."""

import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from delight_engine import Phong, Principled, decompose
from delight_engine.capture.formats import decode
from delight_engine.capture.shoot import read_shoot
from delight_engine.decompose.published.reflectance_map import to_ldr
from delight_engine.drawing import picture, write
from delight_engine.options import Options
from delight_engine.png import write_codes
from delight_engine.shading.directions import camera_to_world, cell_directions, mean
from delight_engine.shading.disc import ball_picture
from delight_engine.shading.kernel import build_kernel, convolve
from delight_engine.shading.renderer import shader_of
from delight_engine.shading.resample import shrink, turn

from ..data.finishes import Material
from ..data.materials import load_merl, random_principled
from ..data.panoramas import load_panoramas
from .errors import RINGS, best_scale, log_error
from .optimisers import Rival, lombardi_nishino, mitsuba
from .scenes import SIZE, noisy_picture, polar_light, save_hdr
from .similarity import dssim
from .table import print_table

TASKS = ("point light", "mirror", "re-synthesis", "new material", "new light")
RIVALS: dict[str, Rival] = {
    "priors": partial(lombardi_nishino, priors=True),
    "no-priors": partial(lombardi_nishino, priors=False),
    "mitsuba": mitsuba,
}
_PUBLISHED, _VARIANTS, _TILE = ("indep", "indep-ldr", "joint", "greedy"), 3, 128


@dataclass(frozen=True)
class Case:
    light: Tensor  # polar, with mean 1
    material: Material
    picture: Tensor  # (3, size, size)
    other_lights: list[Tensor]
    other_materials: list[Material]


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
            for index, case in enumerate(_cases(panoramas, merl, split, count, kind, Path(folder))):
                truth = _tasks(case, case.light, case.material)
                rows += [truth] * (index == 0)
                for depth, method in _runs(methods, rivals):
                    path, exposure = _saved(Path(folder, "probe"), case.picture, depth)
                    start = time.perf_counter()
                    light, materials = _decomposed(path, method)
                    seconds = time.perf_counter() - start
                    for label, values in materials.items():
                        renders = _tasks(case, light / exposure, as_material(values))
                        errors[depth, label].append([*task_errors(renders, truth), seconds])
                        rows += [renders] * (index == 0 and depth == "HDR" and label == method)
            _print(f"{count} {kind} probes, {split}", errors)
    _draw(rows, ["reference", *(method for depth, method in _runs(methods, rivals) if depth == "HDR")], sheet)


def as_material(values: Phong | Principled) -> Material:
    return lambda light: shader_of(values, light.shape[-2]).render(light)


def _runs(methods: list[str], rivals: list[str]) -> list[tuple[str, str]]:
    hdr = [("HDR", method) for method in (*methods, *rivals) if method != "indep-ldr"]
    return hdr + [("LDR", method) for method in methods if not rivals]


def _cases(panoramas: Path, merl: Path, split: str, count: int, kind: str, folder: Path) -> Iterator[Case]:
    """Unseen places and materials, seen from any heading and within 10 degrees of level."""
    places, measured = load_panoramas(panoramas, split, 256), load_merl(merl, "test" if split == "test" else "train")
    rng, materials = np.random.default_rng(0), np.random.default_rng(1)
    order = rng.permutation(len(measured))

    def of_merl(index: int) -> Material:
        brdf = measured[order[index % len(order)]]
        if kind == "phong":
            return as_material(brdf.phong)
        kernel = build_kernel(brdf, RINGS)
        return lambda light: convolve(
            kernel if light.shape[-2] == RINGS else build_kernel(brdf, light.shape[-2]), light
        ).clamp(min=0)

    for index in range(count):
        place, pose = places[index % len(places)], (rng.uniform(-10, 10), 0, rng.uniform(0, 360))
        light = turn(place.radiance, camera_to_world(*pose), 128)
        if kind == "cycles":
            values = Principled.from_values(random_principled(materials).tolist())
            material, shown = (
                as_material(values),
                _by_cycles(values, turn(place.radiance, camera_to_world(-90, 0, pose[2]), 256), pose[0], folder),
            )
        else:
            material = of_merl(index)
            shown = noisy_picture(material(light), index)[0]
        lights = [
            turn(places[at].radiance, camera_to_world(0, 0, rng.uniform(0, 360)), RINGS)
            for at in rng.integers(len(places), size=_VARIANTS)
        ]
        yield Case(
            shrink(light, RINGS),
            material,
            shown,
            lights,
            [of_merl(at) for at in rng.integers(len(order), size=_VARIANTS)],
        )


def _by_cycles(material: Principled, light: Tensor, pitch: float, folder: Path) -> Tensor:
    from .. import cycles

    cycles.set_material(cycles.ball_scene(pitch), material)
    cycles.set_light(save_hdr(folder / "light", light[0]))
    return cycles.render(SIZE // 2, 64)[:3]


def _saved(stem: Path, pixels: Tensor, depth: str) -> tuple[Path, float]:
    """The file, and the exposure that it has. LDR is section 3.3's, in a linear PNG whose white is where it clips."""
    if depth == "HDR":
        return save_hdr(stem, pixels), 1.0
    steps = to_ldr(pixels[None])[0]
    codes = (steps / steps.max() * 65535).round().permute(1, 2, 0).numpy().astype(np.uint16)
    write_codes(stem.with_suffix(".png"), codes)
    return stem.with_suffix(".png"), 1 / float(steps.max())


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


def _tasks(case: Case, light: Tensor, material: Material) -> list[Tensor]:
    """Each task's balls (B, 3, RINGS, 2 * RINGS)."""
    point = (
        (torch.tensordot(torch.tensor([0.4, 0.5, 0.768]), cell_directions(RINGS), 1) > 0.998)
        .float()
        .expand(1, 3, -1, -1)
    )
    new_materials = torch.cat([other(light) for other in case.other_materials])
    return [
        material(point / mean(point)),
        light,
        material(light),
        new_materials,
        torch.cat(list(map(material, case.other_lights))),
    ]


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
