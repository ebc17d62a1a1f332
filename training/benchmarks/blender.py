"""Against Cycles, on Blender's own panoramas: the sphere renderer, the button's round trip, and finding the ball."""

import math
import os
import tempfile
from pathlib import Path

import numpy as np
import torch

from delight_engine import Principled, decompose, render
from delight_engine.exr import write_exr

from .scenes import save_jpeg
from .table import print_table

_LIGHTS = ("city", "courtyard", "forest", "interior", "night", "studio", "sunrise", "sunset")
_MATERIALS = {
    "chrome": Principled((0.8, 0.8, 0.8), 1, 0.02),
    "red gloss": Principled((0.6, 0.05, 0.03), 0, 0.1),
    "gold": Principled((1.0, 0.77, 0.34), 1, 0.2),
    "blue plastic": Principled((0.05, 0.2, 0.6), 0, 0.3),
    "rough copper": Principled((0.95, 0.64, 0.54), 1, 0.45),
    "grey": Principled((0.18, 0.18, 0.18), 0, 0.8),
}


def blender(count: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        os.environ["BLENDER_USER_RESOURCES"] = name
        from ..extension import build_zip, install

        install(build_zip(Path(name)))
        pairs = [(list(_MATERIALS)[n % len(_MATERIALS)], _LIGHTS[(n + n // 24) % len(_LIGHTS)]) for n in range(count)]
        trips = {
            f"{material}, {light}": _round_trip(Path(name), _MATERIALS[material], light) for material, light in pairs
        }
        sets = {
            f"{material}, {light}": _on_set(Path(name), _MATERIALS[material], light, n)
            for n, (material, light) in enumerate(pairs)
        }
    for title, rows in (("relative L1 against Cycles", trips), ("cluttered JPEGs", sets)):
        columns = {column for row in rows.values() for column in row}
        means = {column: float(np.mean([row[column] for row in rows.values() if column in row])) for column in columns}
        print_table(title, rows | {"mean": means})


def _round_trip(folder: Path, material: Principled, light: str) -> dict[str, float]:
    import bpy

    from .. import cycles

    ball = cycles.ball_scene()
    cycles.set_light(cycles.studio_light(light))
    cycles.set_material(ball, material)
    probe = cycles.render(128, 96)
    errors = {}
    if material.roughness >= 0.2:
        ours = torch.from_numpy(render(material, cycles.studio_light(light), size=32)).permute(2, 0, 1)
        errors["sphere renderer"] = cycles.relative_l1(ours, cycles.render(32, 2048))
    write_exr(folder / "probe.exr", probe.permute(1, 2, 0).numpy())
    cycles.ball_scene()
    bpy.ops.delight.decompose_probe(filepath=str(folder / "probe.exr"))
    return {"button": cycles.relative_l1(cycles.render(128, 96), probe)} | errors


def _on_set(folder: Path, material: Principled, light: str, seed: int) -> dict[str, float]:
    """A ball on a stand among clutter, off centre and from above."""
    from .. import cycles

    rng = np.random.default_rng(seed)
    pitch, focal = rng.uniform(-40, -5), rng.uniform(28, 70)
    x, y, radius = cycles.cluttered_scene(rng, material, light, pitch, focal, 480, 320)
    picture = cycles.render(480, 12, 320)[:3]
    path = save_jpeg(folder / "set", picture / picture.mean(0).quantile(0.97) * 0.8)
    result = decompose(path, focal_length=focal).result
    found_x, found_y, found_radius = result.circle
    return {
        "centre, radii": math.hypot(found_x - x, found_y - y) / radius,
        "radius, radii": abs(found_radius - radius) / radius,
        "pitch, degrees": abs(result.pitch - pitch),
    }
