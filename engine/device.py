"""Where the networks run. Everything else is small or bound by memory, and stays on the CPU."""

import os

import torch

from .errors import DeLightError


def network_device() -> torch.device:
    name = os.environ.get("DELIGHT_DEVICE") or "cpu"
    if name != "cpu" and not (name in ("cuda", "mps") and getattr(torch, name).is_available()):
        raise DeLightError(f"this PyTorch has no {name} device: choose the CPU, or a Python whose PyTorch has one")
    return torch.device(name)


def has_bfloat16(device: torch.device) -> bool:
    """In hardware, where it is about twice as fast. Emulated, it is far slower than floats."""
    return device.type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())
