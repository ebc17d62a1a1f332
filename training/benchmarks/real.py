"""Real photographs, judged against a chrome ball, calibrated lamps or the other half of a bracket."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from delight_engine import decompose
from delight_engine.capture.bracket import brightness
from delight_engine.capture.photo import read_photo

from .errors import degrees_between, main_direction, relighting_errors
from .pairs import real_pairs
from .scenes import polar_light
from .table import print_table


def real(data: Path) -> None:
    """`data` holds `photos/` and `multilight/`."""
    angles = {
        f"{name}, grey against chrome": [_apart(_light(grey, **a), _light(chrome, **b)) for grey, chrome, a, b in group]
        for name, group in real_pairs(data).items()
    }
    angles["DiLiGenT ball, against its lamps"] = _diligent(data / "multilight" / "diligent" / "ballPNG")
    rows = {
        name: {"median": float(np.median(each)), "worst": max(each), "count": len(each)}
        for name, each in angles.items()
    }
    print_table("light direction, degrees", rows)

    halves = {}
    for folder in sorted((data / "photos").glob("bracket_*")):
        frames = sorted(folder.iterdir(), key=lambda path: brightness(read_photo(path)))
        halves[folder.name] = relighting_errors(*(_light(frames[start::2], bracket=True) for start in (0, 1)))
    print_table("between alternate frames", halves)


def _light(files: Path | list[Path], **options: Any) -> Tensor:
    found = decompose(files, **options)
    return polar_light(found.result, found.environment)


def _apart(a: Tensor, b: Tensor) -> float:
    return degrees_between(main_direction(a), main_direction(b))


def _diligent(folder: Path) -> list[float]:
    """Every eighth lamp, against the strongest entry of `lights`, or the map's first moment if there is none."""
    names = (folder / "filenames.txt").read_text().split()
    lamps = torch.from_numpy(np.loadtxt(folder / "light_directions.txt")).float()
    angles = []
    for name, lamp in zip(names[::8], lamps[::8], strict=True):
        found = decompose(folder / name, mask=folder / "mask.png", color_space="linear", pitch=0, roll=0)
        if found.result.lights:
            x, y, z = found.result.lights[0].direction
            angles.append(degrees_between(torch.tensor([x, z, -y]), lamp))
        else:
            angles.append(degrees_between(main_direction(polar_light(found.result, found.environment)), lamp))
    return angles
