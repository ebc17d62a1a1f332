"""Seeded files of any size to time the product on. They come from noise, so nothing was tuned to them."""

import math
import os
from functools import cache
from pathlib import Path

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from delight_engine import Principled
from delight_engine.capture.srgb import encode_srgb
from delight_engine.drawing import as_image
from delight_engine.lighting import draw_ball
from delight_engine.materials import CHROME
from delight_engine.shading.directions import camera_to_world

from .scenes import save_hdr


def probe(stem: Path, material: Principled) -> Path:
    """A 256-pixel HDR ball."""
    picture, coverage = draw_ball(material, _light(), camera_to_world(), 256)
    return save_hdr(stem, (picture * coverage)[0])


def photo(path: Path, megapixels: float, material: Principled = CHROME, exposure: float = 1) -> Path:
    """A 3:2 JPEG of a ball that nearly fills the frame's height."""
    width, height = _size(megapixels)
    colour, coverage = draw_ball(material, exposure * _light(), camera_to_world(), min(height, 1400))
    size = round(0.94 * height)
    ball = as_image(torch.cat([encode_srgb(colour[0]), coverage])).resize((size, size))
    frame = Image.new("RGB", (width, height), (70, 80, 90))
    frame.paste(ball, ((width - size) // 3, (height - size) // 2), ball)
    frame.save(path, quality=92)
    return path


def capture(folder: Path, megapixels: float, count: int) -> Path:
    """JPEGs of a rough flat sample under a moved light, with their `lights.lp`."""
    folder.mkdir()
    relief, lines = _noise(600, 900, (16, 64, 256))[0], [str(count)]
    normals = F.normalize(torch.cat([0.15 * relief[:2], torch.ones_like(relief[2:])]), dim=0)
    for index in range(count):
        light = F.normalize(torch.tensor([math.cos(2.4 * index), math.sin(2.4 * index), 0.7 + index % 3]), dim=0)
        values = 0.4 * (0.1 * relief).exp() * torch.tensordot(light, normals, 1).clamp(min=0)
        as_image(encode_srgb(values)).resize(_size(megapixels)).save(folder / f"{index}.jpg", quality=92)
        lines.append("{}.jpg {:.5f} {:.5f} {:.5f}".format(index, *light))
    (folder / "lights.lp").write_text("\n".join(lines))
    return folder


def copies(file: Path, folder: Path, count: int) -> Path:
    folder.mkdir()
    for index in range(count):
        os.link(file, folder / f"{index}{file.suffix}")
    return folder


@cache
def _light() -> Tensor:
    return 0.2 * (0.3 * _noise(1024, 2048, (4, 16, 64, 512))).exp()


def _noise(height: int, width: int, octaves: tuple[int, ...]) -> Tensor:
    """With detail at every scale, so that it compresses like a photograph."""
    generator = torch.Generator().manual_seed(0)
    layers = (torch.randn(1, 3, rows, 2 * rows, generator=generator) for rows in octaves)
    return torch.stack([F.interpolate(layer, (height, width), mode="bicubic") for layer in layers]).sum(0)


def _size(megapixels: float) -> tuple[int, int]:
    unit = round(math.sqrt(megapixels * 1e6 / 6))
    return 3 * unit, 2 * unit
