"""A batch of random materials of every kind, with what is true of each."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor

from delight_engine.materials import Phong
from delight_engine.shading.kernel import build_kernel, convolve

from .dice import Dice
from .finishes import Material, plain, translucent, varnished
from .materials import Measured, random_principled
from .phong_balls import phong_balls, random_phong

_MEASURED_SHARE = 0.4
_PHONG_SHARE = 0.17
_KNOWN_SHARE = 0.12

Values = NDArray[np.float64]
Maker = Callable[[Dice, Values], Material]  # from the recipes of all the balls of one kind


@dataclass(frozen=True)
class Balls:
    """NaN marks what a ball does not have."""

    render: Material
    values: Values  # (B, 6), Principled
    known: Values  # (B, 6): those, where the user would name them
    phong: Values  # (B, 7), of Phong renders


class BallSource:
    def __init__(self, measured: list[Measured]) -> None:
        self.measured = measured
        self.kernels: dict[tuple[int, int], Tensor] = {}

    def draw(self, dice: Dice) -> Balls:
        """The balls come sorted by kind, so that each kind renders at once."""
        kinds: dict[Maker, list[tuple[Values, Values]]] = defaultdict(list)
        for _ in range(dice.count):
            maker, recipe, truth = self._one(dice.rng)
            kinds[maker].append((recipe, truth))
        counts = [len(balls) for balls in kinds.values()]
        materials = [
            maker(replace(dice, count=len(balls)), np.array([recipe for recipe, _ in balls]))
            for maker, balls in kinds.items()
        ]

        def render(light: Tensor) -> Tensor:
            return torch.cat([material(part) for material, part in zip(materials, light.split(counts), strict=True)])

        return Balls(render, *np.hsplit(np.array([truth for balls in kinds.values() for _, truth in balls]), [6, 12]))

    def _one(self, rng: Generator) -> tuple[Maker, Values, Values]:
        """A kind, a recipe for it, and one row of `Balls`' three arrays."""
        truth = np.full(19, np.nan)
        if self.measured and rng.random() < _PHONG_SHARE:  # as in matcaps and older renders, with no Fresnel
            truth[12:] = random_phong(rng, self.measured)
            truth[3:5] = Phong.from_values(truth[12:].tolist()).as_principled().values()[3:5]
            return _phong, truth[12:], truth
        if self.measured and rng.random() < _MEASURED_SHARE:
            index = rng.integers(len(self.measured))
            truth[3:5] = self.measured[index].metallic, self.measured[index].roughness
            # 67 colours are few, so the channels are often in another order.
            order = rng.permutation(3) if truth[3] != 1 and rng.random() < 0.4 else np.arange(3)
            return self._measured, np.array([index, *order]), truth

        values, finish = random_principled(rng).numpy(), rng.random()
        if finish > 0.85 and values[4] > 0.2:
            return _varnished, values, truth
        truth[:6] = values
        if finish < _KNOWN_SHARE:
            truth[6:12] = values
        return _translucent if finish > 0.8 and values[3] == 0 else _plain, values, truth

    def _measured(self, dice: Dice, recipes: Values) -> Material:
        def kernel(index: int, light: Tensor) -> Tensor:
            key = index, light.shape[-2]
            if key not in self.kernels:
                self.kernels[key] = build_kernel(self.measured[index], light.shape[-2])[0].to(light.device)
            return self.kernels[key]

        def render(light: Tensor) -> Tensor:
            kernels = torch.stack([kernel(index, light) for index in recipes[:, 0].tolist()])
            order = dice.put(recipes[:, 1:], torch.long)[..., None, None].expand_as(light)
            return torch.empty_like(light).scatter_(1, order, convolve(kernels, light.gather(1, order))).clamp(min=0)

        return render


def _phong(dice: Dice, values: Values) -> Material:
    return partial(phong_balls, dice.put(values))


def _plain(dice: Dice, values: Values) -> Material:
    return plain(dice.put(values))


def _varnished(dice: Dice, values: Values) -> Material:
    return varnished(dice, dice.put(values))


def _translucent(dice: Dice, values: Values) -> Material:
    return translucent(dice, dice.put(values))
