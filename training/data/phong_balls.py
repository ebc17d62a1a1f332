"""The paper's training data (section 3.3): Phong fits of MERL under random lights, as HDR or LDR reflectance maps."""

from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor

from delight_engine.decompose.published.reflectance_map import LIGHT_SIZE, RINGS, SIZE, to_ldr
from delight_engine.materials import MAX_GLOSS
from delight_engine.shading.disc import ball_picture
from delight_engine.shading.renderer import phong_shader

from .dice import Dice
from .lights import random_cameras, random_lights
from .materials import Measured, load_merl
from .panoramas import stack_panoramas


class PhongSource:
    """The lights are those of the default method, so that the comparison is between methods and not their data."""

    def __init__(self, panoramas: Path, merl: Path, split: str, ldr: bool, device: torch.device) -> None:
        self.panoramas, self.ldr = stack_panoramas(panoramas, split, rows=2 * RINGS).to(device), ldr
        self.measured = load_merl(merl, "train")

    def batch(self, rng: Generator, size: int) -> dict[str, Tensor]:
        dice = Dice(rng, size, self.panoramas.device)
        lights = random_lights(dice, self.panoramas, random_cameras(dice), RINGS)
        phong = dice.put([random_phong(rng, self.measured) for _ in range(size)])
        balls = phong_balls(phong, lights)
        maps = ball_picture(balls * (1 + dice.noise(*balls.shape[1:]) * dice.uniform(0, 0.01)), SIZE)[0]
        return {"map": to_ldr(maps) if self.ldr else maps, "light": ball_picture(lights, LIGHT_SIZE)[0], "phong": phong}

    def mirrored(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        return batch | {name: batch[name].flip(-1) for name in ("map", "light")}


def random_phong(rng: Generator, measured: list[Measured]) -> NDArray[np.float64]:
    """A measured material's fit, shaken a little so that 67 of them are not learnt by heart: (7,)."""
    values = np.array(measured[rng.integers(len(measured))].phong.values())
    colours = values[:6].reshape(2, 3) * np.exp(rng.normal(0, 0.12, (2, 1)) + rng.normal(0, 0.03, 3))
    if rng.random() < 0.3:
        colours = colours[:, rng.permutation(3)]
    # Thirds of an octave are whole steps of the kernels, and few enough to keep.
    octaves = round(3 * np.log2(np.clip(values[6] * np.exp(rng.normal(0, 0.3)), 1, MAX_GLOSS))) / 3
    return np.array([*colours.flatten(), 2**octaves])


def phong_balls(values: Tensor, lights: Tensor) -> Tensor:
    return phong_shader(values, lights.shape[-2]).render(lights)
