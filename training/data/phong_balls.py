"""The paper's training data (section 3.3): Phong fits of MERL under random lights, as HDR or LDR reflectance maps."""

from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from delight_engine.decompose.published.reflectance_map import LIGHT_SIZE, RINGS, SIZE, to_ldr
from delight_engine.materials import MAX_GLOSS
from delight_engine.shading.directions import camera_to_world
from delight_engine.shading.disc import ball_picture
from delight_engine.shading.renderer import phong_shader

from .lights import random_light, random_pose
from .materials import Measured, load_merl
from .panoramas import load_panoramas


class PhongSource:
    """The lights are those of the default method, so that the comparison is between methods and not their data."""

    def __init__(self, panoramas: Path, merl: Path, split: str, ldr: bool) -> None:
        self.panoramas, self.ldr = load_panoramas(panoramas, split, rows=2 * RINGS), ldr
        self.measured = load_merl(merl, "train")

    def batch(self, rng: Generator, size: int) -> dict[str, Tensor]:
        lights = [random_light(rng, self.panoramas, camera_to_world(*random_pose(rng)), RINGS) for _ in range(size)]
        phong = torch.stack([random_phong(rng, self.measured) for _ in lights])
        balls = torch.cat([phong_ball(values, light) for values, light in zip(phong, lights, strict=True)])
        noise = rng.standard_normal(balls.shape, np.float32) * rng.uniform(0, 0.01, (size, 1, 1, 1)).astype(np.float32)
        maps = ball_picture(balls * (1 + torch.from_numpy(noise)), SIZE)[0]
        light = ball_picture(torch.cat(lights), LIGHT_SIZE)[0]
        return {"map": to_ldr(maps) if self.ldr else maps, "light": light, "phong": phong}


def random_phong(rng: Generator, measured: list[Measured]) -> Tensor:
    """A measured material's fit, shaken a little so that 67 of them are not learnt by heart: (7,)."""
    values = np.array(measured[rng.integers(len(measured))].phong.values())
    colours = values[:6].reshape(2, 3) * np.exp(rng.normal(0, 0.12, (2, 1)) + rng.normal(0, 0.03, 3))
    if rng.random() < 0.3:
        colours = colours[:, rng.permutation(3)]
    # Thirds of an octave are whole steps of the kernels, and few enough to keep.
    octaves = round(3 * np.log2(np.clip(values[6] * np.exp(rng.normal(0, 0.3)), 1, MAX_GLOSS))) / 3
    return torch.tensor([*colours.flatten(), 2**octaves]).float()


def phong_ball(values: Tensor, light: Tensor) -> Tensor:
    return phong_shader(values[None], light.shape[-2]).render(light)
