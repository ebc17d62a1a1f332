"""What several pictures add under a sun: a full bracket of a chrome ball, and the on-set pair of chrome and grey."""

import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from torch import Tensor

from delight_engine import Principled, decompose
from delight_engine.shading.directions import camera_to_world
from delight_engine.shading.renderer import shader_of
from delight_engine.shading.resample import shrink, turn

from ..data.panoramas import load_panoramas
from .errors import RINGS, relighting_errors
from .relighting import grey_world_unwrap
from .scenes import clipping, noisy_picture, polar_light, save_jpeg
from .table import print_table


def captures(panoramas: Path, split: str, turns: int = 2) -> None:
    """Every picture is an sRGB JPEG without EXIF, and neither material is named."""
    rng, errors = np.random.default_rng(0), defaultdict(list)
    sunny = [place for place in load_panoramas(panoramas, split, 256) if place.kind in ("sun", "any")]
    with tempfile.TemporaryDirectory() as name:
        for place in sunny * turns:
            light = turn(place.radiance, camera_to_world(rng.uniform(-30, 0), 0, rng.uniform(0, 360)), 128)
            truth, folder = shrink(light, RINGS), Path(name)
            chrome, inside = _picture(Principled((rng.uniform(0.6, 0.9),) * 3, 1, 0), light)
            grey, _ = _picture(Principled((0.18,) * 3, 0, rng.uniform(0.5, 0.9), rng.uniform(0, 0.5)), light)
            clipped = clipping(chrome, inside, 0.03)
            single = save_jpeg(folder / "chrome", clipped)
            pair = [single, save_jpeg(folder / "grey", grey / grey.max() * rng.uniform(0.3, 0.9))]
            # Two stops apart, down to where the sun is no longer clipped.
            steps = range(-1, int(clipped.max().log2() / 2) + 3)
            bracket = [save_jpeg(folder / f"frame{step}", clipped / 4**step) for step in steps]

            errors["unwrap of the chrome JPEG"].append(relighting_errors(grey_world_unwrap(single), truth))
            for label, found in (
                ("chrome JPEG", decompose(single)),
                ("chrome and grey, --together", decompose(pair, together=True)),
                ("--bracket", decompose(bracket, bracket=True)),
            ):
                errors[label].append(relighting_errors(polar_light(found.result, found.environment), truth))
    rows = {
        label: {name: float(np.mean([row[name] for row in each])) for name in each[0]}
        | {"worst matte": max(row["matte"] for row in each)}
        for label, each in errors.items()
    }
    print_table(f"{len(sunny) * turns} sunny scenes, {split}", rows)


def _picture(material: Principled, light: Tensor) -> tuple[Tensor, Tensor]:
    return noisy_picture(shader_of(material, 128).render(light), 0)
