"""Batches for the photometric stereo networks."""

from collections.abc import Callable
from pathlib import Path

import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from ..materials import Measured, load_merl
from .chance import chance, log_uniform, uniform
from .pictures import draw
from .pixels import random_pixels
from .rigs import mismeasured, random_lights, record
from .shapes import random_shape

Batch = dict[str, Tensor]
Maker = Callable[[Generator, int, list[Measured]], Batch]

_LIGHT_COUNTS = (3, 4, 6, 8, 10, 10, 12, 16, 24, 32, 48, 64, 96, 96, 128)
_PATCH = 22


class SurfaceSource:
    """Never uses MERL's test materials. Validation differs from training by its seeds alone."""

    def __init__(self, merl: Path | None, make: Maker) -> None:
        self.measured, self.make = load_merl(merl, "train") if merl else [], make

    def batch(self, rng: Generator, size: int) -> Batch:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(int(rng.integers(2**62)))
            return self.make(rng, size, self.measured)

    def mirrored(self, batch: Batch) -> Batch:
        """Pictures are flipped, and vectors lose the sign of their x."""
        turned = {name: part.flip(-1) if _is_picture(name, batch) else part.clone() for name, part in batch.items()}
        for name, part in turned.items():
            if name.endswith(("normal", "lights")):
                axis = 0 if _is_loose(name, batch) else 1 if name.endswith("normal") else -1
                part.select(axis, 0).neg_()
        return turned


def _is_loose(name: str, batch: Batch) -> bool:
    return "values" in batch and not name.startswith("patch")


def _is_picture(name: str, batch: Batch) -> bool:
    return not _is_loose(name, batch) and not name.endswith(("lights", "intensities"))


def pixels_and_patches(rng: Generator, size: int, measured: list[Measured]) -> Batch:
    """Loose pixels and a few patches under one number of lights. `size` scales the work, not the count."""
    lights = int(rng.choice(_LIGHT_COUNTS))
    pixels = 6000 * size // (lights + 20)
    loose = random_pixels(lights, pixels * 2 // 3, measured)
    patches = [scene(lights, 64, _PATCH, measured) for _ in range(max(1, round(pixels / 2.5 / _PATCH**2)))]
    return loose | {f"patch {name}": torch.stack([patch[name] for patch in patches]) for name in patches[0]}


def scenes(lights: tuple[int, ...], size: int, crop: int, pictures_each: int) -> Maker:
    """Whole scenes, or crops of them. The batch's size is in units of `pictures_each` pictures."""

    def make(rng: Generator, batch: int, measured: list[Measured]) -> Batch:
        count = int(rng.choice(lights))
        made = [scene(count, size, crop, measured) for _ in range(max(1, round(batch * pictures_each / count)))]
        return {name: torch.stack([each[name] for each in made]) for name in made[0]}

    return make


def scene(count: int, size: int, crop: int, measured: list[Measured]) -> Batch:
    """Pictures (L, 3, crop, crop) with the lights' intensities divided out, and all that is known of them."""
    shape, lights = random_shape(size), random_lights(count, 1)
    centre = int(torch.multinomial(shape.mask.flatten(), 1))
    top, left = (min(max(0, at - crop // 2), size - crop) for at in divmod(centre, size))
    window = slice(top, top + crop), slice(left, left + crop)
    values, mask = draw(shape, window, lights, measured), shape.mask[window]
    if chance(0.5):  # a lens is never quite sharp
        values = torch.lerp(
            values, F.avg_pool2d(values.view(3, count, crop, crop), 3, 1, 1).flatten(2), uniform(0, 0.6)
        )
    inside = mask.flatten() > 0
    pictures, clipped = torch.zeros_like(values), torch.zeros_like(values[0])
    pictures[..., inside], clipped[:, inside] = record(values[..., inside], 1, spoil=crop < size)
    return {
        "pictures": pictures.transpose(0, 1).unflatten(2, (crop, crop)),
        "clipped": clipped.unflatten(1, (crop, crop)),
        "lights": mismeasured(lights)[..., 0].T,
        "intensities": uniform(0.2, 2, count) if chance(0.4) else (torch.randn(count) * log_uniform(0.01, 0.3)).exp(),
        "normal": shape.normal[:, *window],
        "mask": mask,
    }
