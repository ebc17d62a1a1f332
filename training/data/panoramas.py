"""A folder of equirectangular HDR panoramas, split by place."""

import csv
import zlib
from dataclasses import dataclass
from pathlib import Path

import OpenImageIO as oiio
import torch
from torch import Tensor

from delight_engine.errors import DeLightError
from delight_engine.shading.directions import mean
from delight_engine.shading.resample import shrink

SPLITS = ("train", "validation", "test")


@dataclass(frozen=True)
class Panorama:
    name: str
    kind: str
    radiance: Tensor  # (1, 3, rows, 2 * rows), with mean 1


def load_panoramas(folder: Path, split: str, rows: int) -> list[Panorama]:
    """One split. An `index.csv` (slug, split, kind) decides it; else the first word of each name does."""
    files = {path.stem: path for path in sorted(folder.glob("*")) if path.suffix.lower() in (".exr", ".hdr")}
    if (folder / "index.csv").exists():
        with (folder / "index.csv").open(newline="", encoding="utf-8-sig") as file:
            entries = list(csv.DictReader(file))
    else:
        entries = [{"slug": name, "split": _split_of(name)} for name in files]
    panoramas = [
        Panorama(entry["slug"], entry.get("kind", "any"), _read(files[entry["slug"]], rows))
        for entry in entries
        if entry["split"] == split
    ]
    if not panoramas:
        raise DeLightError(f"{folder} has no .exr or .hdr panorama in the {split} split")
    return panoramas


def stack_panoramas(folder: Path, split: str, rows: int) -> Tensor:
    """One split, all at one size: (N, 3, rows, 2 * rows)."""
    return torch.cat([shrink(place.radiance, rows) for place in load_panoramas(folder, split, rows)])


def _split_of(name: str) -> str:
    return {0: "test", 1: "validation"}.get(zlib.crc32(name.split("_")[0].encode()) % 10, "train")


def _read(path: Path, rows: int) -> Tensor:
    pixels = torch.from_numpy(oiio.ImageBuf(str(path)).get_pixels(oiio.FLOAT))
    radiance = pixels[..., :3].permute(2, 0, 1)[None].nan_to_num(0, 0, 0).clamp(min=0)
    radiance = shrink(radiance, min(rows, radiance.shape[-2]))
    return (radiance / mean(radiance).mean()).contiguous()
