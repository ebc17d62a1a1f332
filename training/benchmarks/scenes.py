"""Seeded probes with known light, saved as the files that a user would give."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from delight_engine import Result
from delight_engine.capture.srgb import encode_srgb
from delight_engine.drawing import as_image
from delight_engine.exr import write_exr
from delight_engine.shading.directions import camera_to_world
from delight_engine.shading.disc import ball_picture
from delight_engine.shading.kernel import build_kernel, convolve
from delight_engine.shading.renderer import principled_shader
from delight_engine.shading.resample import turn

from ..data.lights import random_pose
from ..data.materials import load_merl, random_principled
from ..data.panoramas import load_panoramas
from .errors import RINGS

SIZE = 256
_RENDER_RINGS = 128
_NOISE = 0.01


@dataclass(frozen=True)
class Scene:
    panorama: str
    light_kind: str
    material_name: str
    material: Tensor  # (6,), NaN where a measured material has no such value
    pitch: float
    light: Tensor  # polar, with mean 1
    ball: Tensor  # polar

    @property
    def material_kind(self) -> str:
        finish = "glossy" if self.material[4] <= 0.3 else "rough"
        return f"{finish} {'metal' if self.material[3] > 0.5 else 'non-metal'}"


def scenes(
    panoramas: Path, merl: Path | None, split: str, count: int, seed: int = 0, kinds: tuple[str, ...] = ()
) -> Iterator[Scene]:
    """The split's panoramas in turn. With MERL, two probes in three are measured materials and the third Principled.

    MERL has no validation split, so validation uses its training materials.
    """
    places = [each for each in load_panoramas(panoramas, split, 2 * _RENDER_RINGS) if each.kind in kinds or not kinds]
    measured = load_merl(merl, "test" if split == "test" else "train") if merl else []
    rng = np.random.default_rng(seed)
    order = rng.permutation(len(measured))
    for index in range(count):
        place, (pitch, roll) = places[index % len(places)], random_pose(rng)
        light = turn(place.radiance, camera_to_world(pitch, roll, rng.uniform(0, 360)), _RENDER_RINGS)
        if measured and rng.random() < 2 / 3:
            brdf, order = measured[order[0]], np.roll(order, -1)
            name, material = brdf.name, torch.tensor([*[torch.nan] * 3, brdf.metallic, brdf.roughness, torch.nan])
            ball = convolve(build_kernel(brdf, _RENDER_RINGS), light).clamp(min=0)
        else:
            name, material = "principled", random_principled(rng)
            ball = principled_shader(material[None], _RENDER_RINGS).render(light)
        yield Scene(place.name, place.kind, name, material, pitch, light, ball)


def noisy_picture(ball: Tensor, seed: int) -> tuple[Tensor, Tensor]:
    """The ball on black, with 1% noise: (3, SIZE, SIZE), and where it is."""
    picture, coverage = ball_picture(ball, SIZE)
    noise = torch.randn(picture.shape, generator=torch.Generator().manual_seed(seed))
    return (picture * coverage * (1 + _NOISE * noise))[0], coverage[0] > 0.5


def save_hdr(path: Path, picture: Tensor) -> Path:
    write_exr(path.with_suffix(".exr"), picture.permute(1, 2, 0).numpy())
    return path.with_suffix(".exr")


def save_jpeg(path: Path, picture: Tensor) -> Path:
    as_image(encode_srgb(picture)).save(path.with_suffix(".jpg"), quality=92)
    return path.with_suffix(".jpg")


def clipping(picture: Tensor, inside: Tensor, share: float) -> Tensor:
    """The picture at the exposure that clips this share of the ball."""
    return picture / picture.amax(0)[inside].quantile(1 - share)


def polar_light(result: Result, environment: NDArray[np.float16 | np.float32]) -> Tensor:
    """A result's map, back in its camera's frame."""
    level = torch.from_numpy(environment).permute(2, 0, 1)[None].float()
    return turn(level, camera_to_world(result.pitch, result.roll), RINGS)
