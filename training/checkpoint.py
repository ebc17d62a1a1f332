"""What a run leaves on disk: a checkpoint to resume from, and the best weights with their recipe."""

import json
import math
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import nn

from .config import TrainConfig
from .optimiser import Optimiser


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0  # summed over the training processes and their workers
    best: float = math.inf


def save_checkpoint(folder: Path, network: nn.Module, optimiser: Optimiser, progress: Progress) -> None:
    state = {
        "network": network.state_dict(),
        "optimisers": [part.state_dict() for part in optimiser.parts],
        "progress": asdict(progress),
    }
    torch.save(state, folder / "checkpoint.partial")
    (folder / "checkpoint.partial").replace(folder / "checkpoint.pt")


def resume(folder: Path, network: nn.Module, optimiser: Optimiser) -> Progress:
    """Restore the run in this folder, if there is one."""
    if not (folder / "checkpoint.pt").exists():
        return Progress()
    state = torch.load(folder / "checkpoint.pt", "cpu", weights_only=True)
    network.load_state_dict(state["network"])
    for part, saved in zip(optimiser.parts, state["optimisers"], strict=True):
        part.load_state_dict(saved)
    return Progress(**state["progress"])


def export_weights(
    network: nn.Module, config: TrainConfig, progress: Progress, processes: int, scores: dict[str, float]
) -> None:
    """Write `<task>.safetensors`. Its recipe lists every run that led to it, and no folder."""
    run: dict[str, object] = {
        name: value for name, value in asdict(config).items() if isinstance(value, int | float | str)
    }
    run |= {
        "merl": config.merl is not None,
        "processes": processes,
        "steps_done": progress.step,
        "core_minutes": round(progress.cpu_seconds / 60, 1),
        "minutes_done": round(progress.seconds / 60, 1),
        "gpu": torch.cuda.get_device_name() if next(network.parameters()).is_cuda else None,
        "validation": {name: round(score, 4) for name, score in scores.items()},
    }
    earlier = []
    if config.from_weights:
        with safe_open(config.from_weights, "pt") as file:
            earlier = json.loads(file.metadata()["recipe"])
    tensors = {name: tensor.detach().cpu().half().contiguous() for name, tensor in network.state_dict().items()}
    save_file(tensors, config.out / "weights.partial", {"recipe": json.dumps([*earlier, run])})
    (config.out / "weights.partial").replace(config.out / f"{config.task}.safetensors")
