"""Random tensors."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor


def uniform(low: float, high: float, *shape: int) -> Tensor:
    return torch.empty(shape).uniform_(low, high)


def log_uniform(low: float, high: float, *shape: int) -> Tensor:
    return uniform(math.log(low), math.log(high), *shape).exp()


def chance(probability: float, *shape: int) -> Tensor:
    return torch.rand(shape) < probability


def clouds(cells: int, size: int, channels: int = 1) -> Tensor:
    """Smooth noise of about unit strength: (channels, size, size)."""
    return F.interpolate(torch.randn(1, channels, cells, cells), size, mode="bicubic")[0]
