"""The networks' weights: half-precision safetensors, each with its recipe in its metadata."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TypeVar

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn

from ..errors import DeLightError

Network = TypeVar("Network", bound=nn.Module)


def shipped(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.safetensors")


@cache
def trained(name: str, build: Callable[[], Network], device: torch.device | None = None) -> Network:
    """A network with its shipped weights."""
    with torch.random.fork_rng(devices=[]):  # leave the caller's random numbers alone
        network = build()
    load_weights(network, shipped(name))
    return network.to(device).eval()


def load_weights(network: nn.Module, path: Path) -> None:
    try:
        network.load_state_dict(load_file(path))
    except (OSError, SafetensorError, RuntimeError) as error:
        raise DeLightError(f"the weights {path} are missing or damaged: install DeLight again") from error
