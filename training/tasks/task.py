"""What the trainer needs to know about a network."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import torch
from numpy.random import Generator
from torch import Tensor, nn

from delight_engine.errors import DeLightError

Batch = dict[str, Tensor]


@dataclass(frozen=True)
class Supply:
    """The data that the user gave, and where examples are made from it."""

    panoramas: Path | None
    merl: Path | None
    device: torch.device = torch.device("cpu")  # noqa: RUF009

    def need(self, name: str) -> Path:
        if (folder := getattr(self, name)) is None:
            raise DeLightError(f"this network needs --{name}")
        return Path(folder)


class Source(Protocol):
    def batch(self, rng: Generator, size: int) -> Batch: ...

    def mirrored(self, batch: Batch) -> Batch:
        """The same examples, with left and right swapped."""
        ...


class Task(Protocol):
    """A module or an object with these functions is a task."""

    def network(self) -> nn.Module: ...

    def source(self, supply: Supply, split: str) -> Source: ...

    def losses(self, network: nn.Module, batch: Batch, bf16: bool) -> dict[str, Tensor]:
        """`loss` is minimised and chooses the best weights; the other entries are only logged."""
        ...
