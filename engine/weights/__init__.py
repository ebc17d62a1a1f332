"""The networks' weights: half-precision safetensors, each with its recipe in its metadata."""

from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn

from ..errors import DeLightError


def shipped(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.safetensors")


def load_weights(network: nn.Module, path: Path) -> None:
    try:
        network.load_state_dict(load_file(path))
    except (OSError, SafetensorError, RuntimeError) as error:
        raise DeLightError(f"the weights {path} are missing or damaged: install DeLight again") from error
