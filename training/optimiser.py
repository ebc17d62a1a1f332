"""Muon for the hidden weight matrices and AdamW for the rest, under one schedule."""

import torch
from torch import nn
from torch.optim import Optimizer

from .config import TrainConfig

_WARM_UP_STEPS = 60
_DECAY_SHARE = 0.7
_ADAMW_SHARE = 0.12  # AdamW moves the output layers, where a larger step shakes the colour of the whole light


def make_optimisers(network: nn.Module, config: TrainConfig) -> list[Optimizer]:
    hidden = {
        name
        for name, parameter in network.named_parameters()
        if parameter.ndim == 2 and min(parameter.shape) >= 32 and "head" not in name
    }
    matrices = [parameter for name, parameter in network.named_parameters() if name in hidden]
    others = [parameter for name, parameter in network.named_parameters() if name not in hidden]
    return [
        torch.optim.Muon(matrices, weight_decay=config.weight_decay, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, betas=(0.9, 0.99), weight_decay=0.0, fused=True),
    ]


def set_learning_rate(optimisers: list[Optimizer], peak: float, step: int, progress: float) -> float:
    """Warm up, hold, then fall in a straight line as `progress` nears 1."""
    rate = peak * min(1, (step + 1) / _WARM_UP_STEPS) * max(0.01, min(1, (1 - progress) / _DECAY_SHARE))
    for optimiser, share in zip(optimisers, (1, _ADAMW_SHARE), strict=True):
        for group in optimiser.param_groups:
            group["lr"] = rate * share
    return rate
