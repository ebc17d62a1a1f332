"""Where the sun is found in a clipped JPEG of any ball, and whether an overcast sky gives a lamp."""

import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch

from delight_engine import decompose
from delight_engine.decompose.lamps import take_lamps

from .errors import degrees_between
from .scenes import SIZE, clipping, noisy_picture, save_jpeg, scenes
from .table import print_table

_STRONG = 0.25  # of all the light


def lamps(panoramas: Path, merl: Path | None, split: str, count: int) -> None:
    """The sun is the true map's own strongest lamp. A sun that is not found counts as 180 degrees off."""
    angles: dict[str, list[float]] = defaultdict(list)
    false_lamps: dict[str, list[bool]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for index, scene in enumerate(scenes(panoramas, merl, split, count, kinds=("sun", "overcast", "any"))):
            path = save_jpeg(Path(folder, "probe"), clipping(*noisy_picture(scene.ball, index), 0.03))
            found = decompose(path, circles=[(SIZE / 2,) * 3], pitch=0, roll=0).result.lights
            truth = take_lamps(scene.light.clone())
            if not truth:
                false_lamps["overcast" if scene.light_kind == "overcast" else "other"].append(bool(found))
            elif scene.light_kind != "overcast":
                x, y, z = found[0].direction if found else (0, 0, 0)
                angle = degrees_between(torch.tensor([x, z, -y]), torch.tensor(truth[0].direction)) if found else 180
                strong = truth[0].strength > _STRONG * 4 * np.pi
                for group in ("all", *(("strong", f"strong, {scene.material_kind}") if strong else ("weak",))):
                    angles[group].append(angle)
    rows = {
        group: {
            "median": np.median(each),
            "worst": max(each),
            "share within 10": np.mean(np.less(each, 10)),
            "probes": len(each),
        }
        for group, each in sorted(angles.items())
    }
    print_table("the sun, degrees", rows)
    sunless = {kind: {"gave a lamp": sum(each), "probes": len(each)} for kind, each in false_lamps.items()}
    print_table("skies without a sun", sunless)
