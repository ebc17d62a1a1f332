"""Surfaces under a moved light, for the tests."""

import math

import numpy as np
import torch
import torch.nn.functional as F
from balls import save


def plane(width, height):
    """x and y of each pixel, in widths of the picture from its centre."""
    x, y = (torch.arange(width) + 0.5 - width / 2) / width, (height / 2 - 0.5 - torch.arange(height)[:, None]) / width
    return torch.broadcast_tensors(x, y)


def bump(width=96, height=64):
    """Heights and normals of a flat sample with one hill, up and to the right."""
    x, y = plane(width, height)
    x, y = x - 0.2, y - 0.1
    heights = 0.06 * torch.exp(-(x**2 + y**2) / 0.012)
    return heights, F.normalize(torch.stack([x * heights / 0.006, y * heights / 0.006, torch.ones_like(x)]), dim=0)


def sphere(width=96, height=96, centre=0.0, radius=0.42):
    """Normals, 0 off the ball."""
    x, y = plane(width, height)
    x, y = (x - centre) / radius, y / radius
    return torch.stack([x, y, (1 - x**2 - y**2).clamp(min=0).sqrt()]) * (x**2 + y**2 < 1)


def rig(count=12):
    turns, heights = torch.arange(count) * 2.4, torch.linspace(0.95, 0.65, count)
    across = (1 - heights**2).sqrt()
    return torch.stack([across * turns.cos(), across * turns.sin(), heights], 1)


def shade(normals, light, colour=(0.5, 0.35, 0.2), shine=0.15, gloss=80):
    half = F.normalize(light + torch.tensor([0, 0, 1]), dim=0)
    colour = torch.as_tensor(colour)
    matte = (colour if colour.ndim == 3 else colour.view(3, 1, 1)) * torch.tensordot(light, normals, 1).clamp(min=0)
    return matte + shine * torch.tensordot(half, normals, 1).clamp(min=0) ** gloss


def shoot(folder, normals, lights=None, listed=True, kind="uint16", encode=False, **finish):
    """A folder of `shot N.png`, and its `lights.lp`."""
    lights = rig() if lights is None else lights
    folder.mkdir(parents=True)
    for index, light in enumerate(lights):
        save(folder / f"shot {index}.png", shade(normals, light, **finish), kind, encode)
    if listed:
        lines = ["shot {}.png {:.5f} {:.5f} {:.5f}".format(index, *light) for index, light in enumerate(lights)]
        (folder / "lights.lp").write_text("\n".join([str(len(lights)), *lines]))
    return folder


def normal_error(found, normals):
    inside = found.mask & (normals[2] > 0).numpy()
    cosines = (found.normal * normals.permute(1, 2, 0).numpy()).sum(2)[inside]
    return math.degrees(np.arccos(cosines.clip(-1, 1)).mean())


def light_error(found, lights):
    cosines = (torch.tensor([light.direction for light in found.result.lights]) * lights).sum(1)
    return math.degrees(cosines.clamp(-1, 1).acos().mean())
