"""DeLight-Net's Table 2: the light of a real grey ball, against that of the chrome ball beside it."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from delight_engine import decompose
from delight_engine.capture.shoot import read_shoot
from delight_engine.options import Options
from delight_engine.shading.kernel import build_kernel, convolve

from ..data.materials import load_merl
from .errors import RINGS
from .paper import task_errors
from .scenes import polar_light
from .table import print_table

_COLUMNS = ("mirror, log-MSE", "MERL, log-MSE", "mirror, DSSIM", "MERL, DSSIM")

Pair = tuple[Path, Path, dict[str, Any], dict[str, Any]]  # grey and chrome, and the options for each


@torch.no_grad()
def pairs(data: Path, methods: list[str]) -> None:
    """The reference is the chrome ball as it was photographed, which no method has touched."""
    kernels = [build_kernel(brdf, RINGS) for brdf in load_merl(data / "merl", "test")[::3]]

    def tasks(light: Tensor) -> list[Tensor]:
        return [light, torch.cat([convolve(kernel, light).clamp(min=0) for kernel in kernels])]

    for name, group in real_pairs(data).items():
        errors = defaultdict(list)
        for grey, chrome, grey_options, chrome_options in group:
            truth = tasks(read_shoot([chrome], Options(**chrome_options)).subjects[0].cutout.probe(RINGS).radiance)
            for method in methods:
                found = decompose(grey, method=method, **grey_options)
                errors[method].append(task_errors(tasks(polar_light(found.result, found.environment)), truth))
        rows = {method: dict(zip(_COLUMNS, np.mean(each, 0), strict=True)) for method, each in errors.items()}
        print_table(f"{name}, {len(group)} pairs", rows)


def real_pairs(data: Path) -> dict[str, list[Pair]]:
    room, lamp = data / "photos" / "room_grey_chrome", data / "photos" / "lamp_grey_chrome"
    grey, chrome = ({"mask": lamp / f"{ball}.mask.png", "color_space": "linear"} for ball in ("gray", "chrome"))
    return {
        room.name: [(g, g.with_name(g.name.replace("gray", "chrome")), {}, {}) for g in sorted(room.glob("*gray*"))],
        lamp.name: [(lamp / f"gray.{n}.png", lamp / f"chrome.{n}.png", grey, chrome) for n in range(12)],
    }
