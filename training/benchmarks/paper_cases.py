"""The probes of DeLight-Net's protocol, and the balls that its five tasks ask for."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from delight_engine import Phong, Principled
from delight_engine.decompose.published.reflectance_map import to_ldr
from delight_engine.png import write_codes
from delight_engine.shading.directions import camera_to_world, cell_directions, mean
from delight_engine.shading.kernel import build_kernel, convolve
from delight_engine.shading.renderer import shader_of
from delight_engine.shading.resample import shrink, turn

from ..data.finishes import Material
from ..data.materials import load_merl, random_principled
from ..data.panoramas import load_panoramas
from .errors import RINGS
from .scenes import SIZE, noisy_picture, save_hdr

_VARIANTS = 3  # new lights, and new materials, for each probe


@dataclass(frozen=True)
class Case:
    light: Tensor  # polar, with mean 1
    material: Material
    picture: Tensor  # (3, size, size)
    other_lights: list[Tensor]
    other_materials: list[Material]


def as_material(values: Phong | Principled) -> Material:
    return lambda light: shader_of(values, light.shape[-2]).render(light)


def cases(panoramas: Path, merl: Path, split: str, count: int, kind: str, folder: Path) -> Iterator[Case]:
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
            world = turn(place.radiance, camera_to_world(-90, 0, pose[2]), 256)
            material, shown = as_material(values), _by_cycles(values, world, pose[0], folder)
        else:
            material = of_merl(index)
            shown = noisy_picture(material(light), index)[0]
        lights = [
            turn(places[at].radiance, camera_to_world(0, 0, rng.uniform(0, 360)), RINGS)
            for at in rng.integers(len(places), size=_VARIANTS)
        ]
        others = [of_merl(at) for at in rng.integers(len(order), size=_VARIANTS)]
        yield Case(shrink(light, RINGS), material, shown, lights, others)


def _by_cycles(material: Principled, light: Tensor, pitch: float, folder: Path) -> Tensor:
    from .. import cycles

    cycles.set_material(cycles.ball_scene(pitch), material)
    cycles.set_light(save_hdr(folder / "light", light[0]))
    return cycles.render(SIZE // 2, 64)[:3]


def saved(stem: Path, pixels: Tensor, depth: str) -> tuple[Path, float]:
    """The file, and the exposure that it has. LDR is section 3.3's, in a linear PNG whose white is where it clips."""
    if depth == "HDR":
        return save_hdr(stem, pixels), 1.0
    steps = to_ldr(pixels[None])[0]
    codes = (steps / steps.max() * 65535).round().permute(1, 2, 0).numpy().astype(np.uint16)
    write_codes(stem.with_suffix(".png"), codes)
    return stem.with_suffix(".png"), 1 / float(steps.max())


def task_balls(case: Case, light: Tensor, material: Material) -> list[Tensor]:
    """Each task's balls (B, 3, RINGS, 2 * RINGS)."""
    spot = torch.tensordot(torch.tensor([0.4, 0.5, 0.768]), cell_directions(RINGS), 1) > 0.998
    point = spot.float().expand(1, 3, -1, -1)
    new_materials = torch.cat([other(light) for other in case.other_materials])
    return [
        material(point / mean(point)),
        light,
        material(light),
        new_materials,
        torch.cat(list(map(material, case.other_lights))),
    ]
