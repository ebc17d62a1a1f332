"""The three relighting errors and the re-synthesis error of any method, beside a mirror-ball unwrap."""

import math
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from delight_engine import Result, decompose
from delight_engine.capture.ball import Ball
from delight_engine.capture.photo import Box, read_photo
from delight_engine.capture.probe import sample
from delight_engine.shading.directions import cell_directions, mean
from delight_engine.shading.renderer import shader_of
from delight_engine.shading.resample import shrink

from .errors import RINGS, log_error, relighting_errors
from .scenes import SIZE, Scene, clipping, noisy_picture, polar_light, save_hdr, save_jpeg, scenes
from .table import print_table

_CLIPPED_SHARE = 0.03


def relighting(
    panoramas: Path, merl: Path | None, split: str, count: int, methods: list[str], jpeg: bool
) -> dict[str, dict[str, float]]:
    """Each probe goes through a file and the public API. Prints the tables, and returns the first."""
    errors: dict[str, list[dict[str, float]]] = defaultdict(list)
    kinds: dict[str, list[dict[str, float]]] = defaultdict(list)
    materials: dict[str, list[dict[str, float]]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for index, scene in enumerate(scenes(panoramas, merl, split, count)):
            picture, inside = noisy_picture(scene.ball, index)
            exposed = clipping(picture, inside, _CLIPPED_SHARE) if jpeg else picture
            path = (save_jpeg if jpeg else save_hdr)(Path(folder) / "probe", exposed)
            truth, exposure = shrink(scene.light, RINGS), float(exposed.sum() / picture.sum())
            errors["unwrap"].append(relighting_errors(grey_world_unwrap(path), truth))
            for method in methods:
                found = decompose(path, method=method, circles=[(SIZE / 2, SIZE / 2, SIZE / 2)])
                light = polar_light(found.result, found.environment) / exposure
                render = shader_of(found.result.principled, RINGS).render(light)
                row = relighting_errors(light, truth) | {
                    "re-synthesis": float(log_error(render, shrink(scene.ball, RINGS)))
                }
                errors[method].append(row)
                kinds[f"{method}: {scene.material_kind}"].append(row)
                kinds[f"{method}: light {scene.light_kind}"].append(row)
                materials[method].append(_material_errors(scene, found.result, light))

    means = {label: _means(rows) for label, rows in errors.items()}
    gains = {
        f"unwrap / {method}": {name: error / means[method][name] for name, error in means["unwrap"].items()}
        for method in methods
    }
    print_table(f"{count} {'JPEG' if jpeg else 'HDR'} probes, {split}", means | gains)
    print_table("by kind", {label: _means(rows) | {"probes": len(rows)} for label, rows in sorted(kinds.items())})
    print_table("material and level", {method: _summary(rows) for method, rows in materials.items()})
    return means


def grey_world_unwrap(path: Path) -> Tensor:
    """The ball read as a mirror, white balanced so that its mean is grey. It stays off the mixed rim pixels."""
    picture = read_photo(path).region(Box(0, 0, SIZE, SIZE)).radiance
    x, y = Ball(SIZE / 2, SIZE / 2, SIZE / 2).pixels(cell_directions(8 * RINGS))
    inward = ((SIZE / 2 - 1.5) / torch.hypot(x - SIZE / 2, y - SIZE / 2)).clamp(max=1)
    x, y = (SIZE / 2 + (value - SIZE / 2) * inward for value in (x, y))
    light = shrink(sample(picture, x, y), RINGS)
    return light / mean(light).clamp(min=1e-9)


def _material_errors(scene: Scene, result: Result, light: Tensor) -> dict[str, float]:
    """Only those that this scene has a true value for."""
    *base, metallic, roughness, _ = scene.material.tolist()
    found, tint = result.principled, (mean(light) / mean(scene.light)).log2()
    errors = {"light colour, stops": float((tint - tint.mean()).abs().mean())}
    if roughness <= 0.4:
        errors["roughness"] = abs(found.roughness - roughness)
    if metallic in (0, 1):
        errors["metal right"] = float(abs(found.metallic - metallic) < 0.5)
    if not math.isnan(base[0]):
        errors["Base Color"] = float(np.abs(np.subtract(found.base_color, base)).mean())
        if roughness <= 0.3:
            errors["level, stops"] = abs(float(tint.mean()))
    return errors


def _means(rows: list[dict[str, float]]) -> dict[str, float]:
    return {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}


def _summary(rows: list[dict[str, float]]) -> dict[str, float]:
    """Medians, except for the share of metals told right."""
    values = {
        name: [row[name] for row in rows if name in row] for name in sorted({name for row in rows for name in row})
    }
    return {name: float((np.mean if name == "metal right" else np.median)(each)) for name, each in values.items()}
