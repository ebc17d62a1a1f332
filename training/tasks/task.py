"""What the trainer needs to know about a network."""

from pathlib import Path
from typing import Protocol

from numpy.random import Generator
from torch import Tensor, nn

Batch = dict[str, Tensor]


class Source(Protocol):
    def batch(self, rng: Generator, size: int) -> Batch: ...


class Task(Protocol):
    """A module with these functions is a task."""

    def network(self) -> nn.Module: ...

    def source(self, panoramas: Path, merl: Path | None, split: str) -> Source: ...

    def losses(self, network: nn.Module, batch: Batch, bf16: bool) -> dict[str, Tensor]:
        """`loss` is minimised and chooses the best weights; the other entries are only logged."""
        ...
