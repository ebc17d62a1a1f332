"""Random numbers for a whole batch of examples."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

Chosen = NDArray[np.bool_]


@dataclass(frozen=True)
class Dice:
    """Draws are (count, channels, 1, 1), on the device. They are made on the host, so no choice waits for a GPU."""

    rng: Generator
    count: int
    device: torch.device

    def put(self, values: ArrayLike, dtype: torch.dtype = torch.float32) -> Tensor:
        return torch.tensor(np.asarray(values), dtype=dtype).to(self.device, non_blocking=True)

    def each(self, values: ArrayLike) -> Tensor:
        """A number or a colour for each example, as a draw."""
        return self.put(values).view(self.count, -1, 1, 1)

    def uniform(self, low: float, high: float, channels: int = 1) -> Tensor:
        return self.each(self.rng.uniform(low, high, (self.count, channels)))

    def log_uniform(self, low: float, high: float) -> Tensor:
        return self.each(np.exp(self.rng.uniform(np.log(low), np.log(high), self.count)))

    def normal(self, mean: float, deviation: float, channels: int = 1) -> Tensor:
        return self.each(self.rng.normal(mean, deviation, (self.count, channels)))

    def choice(self, *values: float, odds: tuple[float, ...] | None = None) -> Tensor:
        return self.each(self.rng.choice(values, self.count, p=odds))

    def chance(self, probability: ArrayLike) -> Chosen:
        return np.less(self.rng.random(self.count), probability)

    def either(self, probability: float, first: Tensor, second: Tensor | float) -> Tensor:
        return torch.where(self.each(self.chance(probability)) > 0, first, second)

    def noise(self, *shape: int) -> Tensor:
        generator = torch.Generator(self.device).manual_seed(int(self.rng.integers(2**62)))
        return torch.randn(self.count, *shape, generator=generator, device=self.device)

    def pick(self, things: Tensor) -> Tensor:
        """One of `things` for each example."""
        return things[self.put(self.rng.integers(len(things), size=self.count), torch.long)]

    def for_some(self, chosen: Chosen, change: Callable[..., Tensor], values: Tensor, *others: Tensor) -> Tensor:
        """The values, with `change(dice, values, *others)` made to the chosen examples alone."""
        if not chosen.any():
            return values
        rows = self.put(chosen.nonzero()[0], torch.long)
        changed = change(replace(self, count=len(rows)), *(part[rows] for part in (values, *others)))
        return values.index_copy(0, rows, changed)
