"""Photometric stereo: DiLiGenT's table, the errors of estimated lights, and the error for each MERL material."""

import json
import shutil
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from safetensors import safe_open

from delight_engine.device import network_device
from delight_engine.options import ScanOptions
from delight_engine.scan import methods
from delight_engine.scan.lambert import unit
from delight_engine.scan.methods import Method, lcnet_lights, ps_fcn_maps
from delight_engine.scan.pipeline import Scan, run
from delight_engine.scan.stack import View
from delight_engine.shading.disc import disc_coordinates
from delight_engine.weights import load_weights, shipped

from ..data.materials import load_merl
from ..data.surfaces.reflectance import reflect_measured
from ..tasks import TASKS
from .table import print_table

_DRAWS = 10  # of ten random pictures
# A row's networks, of normals and of lights.
_KNOWN = {"PS-FCN": "ps-fcn", "PS-FCN+N": "ps-fcn-n"}
_UNKNOWN = {
    "UPS-FCN": ("ups-fcn", None),
    "UPS-FCN deep+mask": ("ups-fcn-deep", None),
    "LCNet + PS-FCN†": ("ps-fcn-dagger", "lcnet"),
    "LCNet + PS-FCN+N": ("ps-fcn-n", "lcnet"),
    "LCNet reg": (None, "lcnet-reg"),
    "LCNet reg-coupled": (None, "lcnet-reg-coupled"),
}

Row = tuple[Method, float]  # with its training, in thousands of steps


@torch.no_grad()
def photometric(diligent: Path, weights: Path | None, merl: Path | None, plot: Path) -> None:
    """Rows whose weights neither ship nor are in `weights` are left out."""
    objects = {path.name.removesuffix("PNG"): path for path in sorted(diligent.glob("*PNG"))}
    files = {
        path.stem: path for folder in (shipped("").parent, weights) if folder for path in folder.glob("*.safetensors")
    }
    known: dict[str, Row] = {"L2": (methods.l2, 0)}
    known |= {label: _published(files, name, None) for label, name in _KNOWN.items() if name in files}
    known["default"] = methods.default, _budget(files["scan-normals"])
    unknown = {label: _published(files, *names) for label, names in _UNKNOWN.items() if set(names) <= {*files, None}}
    unknown["default"] = methods.default, _budget(files["scan-normals"]) + _budget(files["scan-lights"])

    with tempfile.TemporaryDirectory() as scratch:
        rng = np.random.default_rng(0)
        few = {
            name: [_ten_of(path, Path(scratch, f"{name}{n}"), rng) for n in range(_DRAWS)]
            for name, path in objects.items()
        }
        for title, rows, captures, lights in (
            ("lights known, 96 images", known, {name: [path] for name, path in objects.items()}, None),
            ("lights known, 10 images", {k: row for k, row in known.items() if k != "PS-FCN"}, few, None),
            ("lights unknown, 96 images", unknown, {name: [path] for name, path in objects.items()}, "estimate"),
        ):
            print_table(title, {label: _measure(*row, objects, captures, lights) for label, row in rows.items()})
    if merl:
        _spheres({label: row[0] for label, row in known.items() if label != "PS-FCN"}, merl, plot)


def _published(files: dict[str, Path], normals: str | None, lights: str | None) -> Row:
    """Without a network of normals, least squares gives them. Without one of lights, they are only placeholders."""

    def load(name: str) -> Callable[[], Any]:
        network = TASKS[name].network()
        load_weights(network, files[name])
        return partial(lambda loaded: loaded, network.to(network_device()).eval())

    method = Method(partial(ps_fcn_maps, load(normals))) if normals else methods.l2
    calibrate = partial(lcnet_lights, load(lights)) if lights else _placeholders
    return replace(method, calibrate=calibrate), sum(_budget(files[name]) for name in (normals, lights) if name)


def _placeholders(view: View) -> tuple[torch.Tensor, torch.Tensor]:
    turns = torch.arange(len(view.clipped)) * 2.4
    return unit(torch.stack([turns.cos(), turns.sin(), torch.full_like(turns, 2)])), torch.ones(3, len(turns))


def _budget(path: Path) -> float:
    with safe_open(path, "pt") as file:
        return sum(run["steps_done"] / 1000 for run in json.loads(file.metadata()["recipe"]))


def _ten_of(source: Path, folder: Path, rng: np.random.Generator) -> Path:
    folder.mkdir()
    chosen = rng.choice(96, 10, replace=False)
    for name in ("filenames.txt", "light_directions.txt", "light_intensities.txt"):
        lines = (source / name).read_text().splitlines()
        (folder / name).write_text("\n".join(lines[index] for index in chosen))
    for name in (*(folder / "filenames.txt").read_text().split(), "mask.png"):
        shutil.copy(source / name, folder)
    return folder


def _measure(
    method: Method, budget: float, objects: dict[str, Path], captures: dict[str, list[Path]], lights: str | None
) -> dict[str, float]:
    """The published methods are told that the pictures are linear. The default has to find that out."""
    options = ScanOptions(lights=lights, color_space=None if method is methods.default else "linear")
    normals, misses, start = {}, [], time.process_time()
    for name, folders in captures.items():
        scans = [run([folder], options, lambda *_: None, method) for folder in folders]
        truth = np.load(objects[name] / "normal_gt.npy")
        normals[name] = float(np.mean([_degrees(each.normal[each.mask], truth[each.mask]) for each in scans]))
        misses += [_light_errors(scans[0], objects[name])] if lights and method.calibrate is not _placeholders else []
    seconds = (time.process_time() - start) / sum(map(len, captures.values()))
    row = normals | {"mean": float(np.mean(list(normals.values())))}
    row |= dict(zip(("light, degrees", "intensity"), np.mean(misses, 0), strict=True)) if misses else {}
    return row | {"training, thousand steps": budget, "CPU seconds": seconds}


def _degrees(a: NDArray[Any], b: NDArray[Any]) -> float:
    return float(np.degrees(np.arccos((a * b).sum(-1).clip(-1, 1))).mean())


def _light_errors(found: Scan, folder: Path) -> tuple[float, float]:
    """The mean angle, and the mean relative error of the intensities after one fitted scale."""
    names = (folder / "filenames.txt").read_text().split()
    used = [names.index(light.file) for light in found.result.lights]
    directions, truth = (np.loadtxt(folder / f"light_{name}.txt")[used] for name in ("directions", "intensities"))
    ours, truth = np.array([light.intensity for light in found.result.lights]).mean(1), truth.mean(1)
    intensity = np.abs(ours * (ours @ truth) / (ours @ ours) / truth - 1).mean()
    return _degrees(np.array([light.direction for light in found.result.lights]), directions), float(intensity)


def _spheres(rows: dict[str, Method], merl: Path, plot: Path, size: int = 32, count: int = 100) -> None:
    """The supplement's Figure 1: a sphere in each material, under 100 lights."""
    radius, phi = disc_coordinates(size)
    mask = (radius < 0.97).float()
    normals = torch.stack([radius * phi.cos(), radius * phi.sin(), (1 - radius.square()).clamp(min=0).sqrt()]) * mask
    turns, heights = torch.arange(count) * 2.39996, torch.linspace(0.995, 0.2, count)
    lights = torch.stack([(1 - heights**2).sqrt() * turns.cos(), (1 - heights**2).sqrt() * turns.sin(), heights])
    errors: dict[str, dict[str, float]] = {label: {} for label in rows}
    unseen = load_merl(merl, "test")
    for brdf in load_merl(merl, "train") + unseen:
        values = reflect_measured(brdf, normals.flatten(1)[:, None], lights[..., None]).unflatten(2, (size, size)) / 3
        view = View(values.clamp(max=1) * mask, (values > 1).any(0).float(), mask)
        for label, method in rows.items():
            found = method.maps(view, lights)[:3]
            errors[label][brdf.name] = _degrees(*(part[:, mask > 0].T.numpy() for part in (found, normals)))
    table = {
        label: {
            "all 100": float(np.mean(list(each.values()))),
            "33 unseen": float(np.mean([each[b.name] for b in unseen])),
        }
        for label, each in errors.items()
    }
    print_table("MERL spheres, degrees", table)
    _plot(errors, plot)


def _plot(errors: dict[str, dict[str, float]], path: Path) -> None:
    order = sorted(errors["L2"], key=errors["L2"].__getitem__)
    top, picture = 10 * (int(max(errors["L2"].values()) / 10) + 1), Image.new("RGB", (1260, 560), "white")
    pen = ImageDraw.Draw(picture)
    for degrees in range(0, top + 1, 10):
        pen.line([(45, 420 - 400 * degrees / top), (1250, 420 - 400 * degrees / top)], "#dddddd")
        pen.text((15, 414 - 400 * degrees / top), f"{degrees}°", "black")
    for index, ((label, each), colour) in enumerate(
        zip(errors.items(), ("#888888", "#d9730d", "#0b6bcb"), strict=False)
    ):
        pen.line([(55 + 12 * at, 420 - 400 * min(top, each[name]) / top) for at, name in enumerate(order)], colour, 2)
        pen.text((60, 26 + 18 * index), label, colour, font_size=14)
    for at, name in enumerate(order):
        word = Image.new("RGB", (130, 12), "white")
        ImageDraw.Draw(word).text((130, 0), name, "black", anchor="ra")
        picture.paste(word.rotate(90, expand=True), (49 + 12 * at, 425))
    picture.save(path)
