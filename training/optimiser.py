"""Muon for the hidden weight matrices and AdamW for the rest, under one schedule."""

import torch
from torch import Tensor, nn

from .config import TrainConfig

_WARM_UP_STEPS = 60
_DECAY_SHARE = 0.7
_ADAMW_SHARE = 0.12  # AdamW moves the output layers, where a larger step shakes the colour of the whole light
_STREAMS = 8  # Muon takes one small matrix at a time, and a GPU has room for many


class Optimiser:
    """Its step reads no number from the host, so that a CUDA graph can hold it."""

    def __init__(self, network: nn.Module, config: TrainConfig, device: torch.device) -> None:
        self.parameters, rate = list(network.parameters()), config.learning_rate
        matrices: list[Tensor] = []
        others: list[Tensor] = []
        for name, parameter in network.named_parameters():
            hidden = parameter.ndim == 2 and min(parameter.shape) >= 32 and "head" not in name
            (matrices if hidden else others).append(parameter)
        self.parts: list[torch.optim.Optimizer] = [
            torch.optim.Muon(matrices[start::_STREAMS], rate, config.weight_decay, adjust_lr_fn="match_rms_adamw")
            for start in range(min(_STREAMS, len(matrices)))
        ]
        adamw = {"weight_decay": 0.0, "fused": True, "capturable": device.type == "cuda"}
        self.parts.append(torch.optim.AdamW(others, rate * _ADAMW_SHARE, (0.9, 0.99), **adamw))  # type: ignore[arg-type]
        self.backend = torch.get_device_module(device)
        self.streams = [self.backend.Stream() for _ in self.parts]
        self.withheld = torch.zeros((), device=device)  # the share of the peak rate that is not taken

    def schedule(self, step: int, progress: float) -> float:
        """Warm up, hold, then fall in a straight line as `progress` nears 1. Gives the share of the peak rate."""
        share = min(1, (step + 1) / _WARM_UP_STEPS) * max(0.01, min(1, (1 - progress) / _DECAY_SHARE))
        self.withheld.fill_(1 - share)
        return share

    @torch.no_grad()
    def step(self) -> None:
        """Step at the peak rate and go part of the way back, which equals a step at a lower one."""
        nn.utils.clip_grad_norm_(self.parameters, 2.0)
        main = self.backend.current_stream()
        for part, stream in zip(self.parts, self.streams, strict=True):
            stream.wait_stream(main)
            with self.backend.stream(stream):
                before = {
                    weight: weight.clone() for weight in part.param_groups[0]["params"] if weight.grad is not None
                }
                for weight in before:
                    weight.grad.nan_to_num_(0.0)  # a batch that overflows teaches nothing
                part.step()
                for weight, old in before.items():
                    weight.lerp_(old, self.withheld)
        for stream in self.streams:
            main.wait_stream(stream)
