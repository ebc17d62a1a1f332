"""Lights and pictures of balls for the tests."""

from functools import cache

import numpy as np
import OpenImageIO as oiio
import torch
import torch.nn.functional as F

from delight_engine import Principled
from delight_engine.capture.srgb import encode_srgb
from delight_engine.lighting import draw_ball, read_light
from delight_engine.shading.directions import camera_to_world, cell_directions, mean
from delight_engine.shading.resample import shrink, turn
from delight_training.benchmarks.errors import RINGS, relighting_errors
from delight_training.benchmarks.scenes import polar_light

CHROME = Principled((0.7, 0.7, 0.7), 1, 0)
GREY = Principled((0.18, 0.18, 0.18), 0, 0.7, 0.3)
RED_PAINT = Principled((0.6, 0.08, 0.05), 0, 0.2)


@cache
def room(name="courtyard"):
    """One of Blender's panoramas, with mean 1."""
    from delight_training.cycles import studio_light

    light = shrink(read_light(studio_light(name)), 256)
    return light / mean(light).mean()


def lamp(direction, degrees=3.0, rows=256):
    """A white disc with mean 1."""
    cosine = torch.tensordot(F.normalize(torch.tensor(direction).float(), dim=0), cell_directions(rows), 1)
    disc = (cosine > np.cos(np.radians(degrees))).float().expand(1, 3, -1, -1)
    return disc / mean(disc)


def picture(material, light, size=160, pitch=0.0):
    """Premultiplied RGBA (4, size, size) of a ball that fills the frame."""
    colour, coverage = draw_ball(material, light, camera_to_world(pitch), size)
    return torch.cat([colour[0] * coverage, coverage])


def on_backdrop(width, height, *placed):
    """RGB of balls, each (picture, left, top), before a blotchy wall."""
    noise = torch.randn(1, 3, height // 12, width // 12, generator=torch.Generator().manual_seed(1))
    frame = 0.25 * F.interpolate(0.1 * noise + 0.4 * noise[:, :1], (height, width), mode="bicubic")[0].exp()
    for ball, left, top in placed:
        window = frame[:, top : top + ball.shape[1], left : left + ball.shape[2]]
        window.copy_(ball[:3] + (1 - ball[3]) * window)
    return frame


def save(path, pixels, kind=None, encode=None, channels=None, **tags):
    """Write (C, H, W). Integer files are sRGB-encoded unless `encode` is False."""
    kind = kind or ("float" if path.suffix in (".exr", ".hdr") else "uint8")
    if kind.startswith("uint") if encode is None else encode:
        pixels = torch.cat([encode_srgb(pixels[:3]), pixels[3:]])
    image = oiio.ImageBuf(pixels.permute(1, 2, 0).contiguous().numpy())
    image.specmod().attribute("oiio:UnassociatedAlpha", 1)
    if path.suffix in (".jpg", ".webp"):
        image.specmod().attribute("compression", "jpeg:97" if path.suffix == ".jpg" else "webp:99")
    if channels:
        image.specmod().channelnames = channels
    for name, value in tags.items():
        image.specmod().attribute(name, *value if isinstance(value, list) else [value])
    assert image.write(str(path), kind), image.geterror()
    return path


def errors(found, light, pitch=0.0):
    """A decomposition's relighting errors."""
    return relighting_errors(polar_light(found.result, found.environment), turn(light, camera_to_world(pitch), RINGS))


def as_map(environment):
    return torch.from_numpy(environment).permute(2, 0, 1)[None].float()


def relative_l1(a, b):
    return float((a - b).abs().sum() / b.abs().sum())
