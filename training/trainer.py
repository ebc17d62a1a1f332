"""The one trainer. It runs alone, or as several processes under torchrun."""

import os
import time
from collections import defaultdict
from contextlib import nullcontext
from functools import partial

import numpy as np
import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from torch.utils.tensorboard import SummaryWriter

from delight_engine.weights import load_weights

from .batches import batches, on_device
from .checkpoint import Progress, export_weights, resume, save_checkpoint
from .config import TrainConfig
from .graphs import KeptConstants, Replayed
from .optimiser import Optimiser
from .tasks import TASKS
from .tasks.task import Batch, Supply

_LOG_STEPS = 50


def train(config: TrainConfig) -> None:
    """Train until the budget is spent. Running the same command again resumes."""
    cuda = torch.cuda.is_available()
    device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0))) if cuda else torch.device("cpu")
    if cuda:
        torch.cuda.set_device(device)
        torch.backends.cudnn.benchmark = True
        torch.backends.cuda.preferred_linalg_library("cusolver")  # MAGMA cannot be recorded in a graph
    if dist.is_torchelastic_launched():
        dist.init_process_group("nccl" if cuda else "gloo")
    try:
        _Run(config, device).train()
    finally:
        if dist.is_initialized():
            dist.destroy_process_group()


class _Run:
    def __init__(self, config: TrainConfig, device: torch.device) -> None:
        self.config, self.device, self.task = config, device, TASKS[config.task]
        self.rank, self.processes = (dist.get_rank(), dist.get_world_size()) if dist.is_initialized() else (0, 1)
        self.supply = Supply(config.panoramas, config.merl, torch.device("cpu") if config.workers else device)
        torch.manual_seed(config.seed)
        self.network = self.task.network()
        if config.from_weights:
            load_weights(self.network, config.from_weights)
        self.network.to(device)
        self.optimiser = Optimiser(self.network, config, device)
        self.progress = resume(config.out, self.network, self.optimiser)
        if self.rank == 0:
            source = self.task.source(self.supply, "validation")
            self.validation = [source.batch(np.random.default_rng(n), 16) for n in range(config.validation_batches)]
            self.curves = SummaryWriter(config.out, purge_step=self.progress.step)

    def train(self) -> None:
        config, progress = self.config, self.progress
        model = DistributedDataParallel(self.network) if self.processes > 1 else self.network
        if self.rank == 0 and config.from_weights and progress.step == 0:
            self.save()  # the weights to beat
        stream = batches(self.task.source(self.supply, "train"), config, self.rank, progress.step, self.device)
        step = partial(self.step, model)
        learn = Replayed(step) if self.device.type == "cuda" and self.processes == 1 else step
        constants = KeptConstants() if self.device.type == "cuda" else nullcontext()
        saved, totals = progress.seconds, defaultdict(list)
        while self.share_done() < 1:
            wall, cpu = time.monotonic(), time.process_time()
            rate = config.learning_rate * self.optimiser.schedule(progress.step, self.share_done())
            with constants:
                batch, making = next(stream)
                for name, value in learn(batch).items():
                    totals[name].append(value)
            self.advance(progress, time.monotonic() - wall, time.process_time() - cpu + making)
            if progress.step % _LOG_STEPS == 0:
                self.log(
                    "train",
                    {name: torch.stack(values).mean().item() for name, values in totals.items()} | {"rate": rate},
                )
                totals.clear()
            if progress.seconds - saved > 60 * config.save_minutes or self.share_done() >= 1:
                saved = progress.seconds
                self.save()

    def share_done(self) -> float:
        if self.config.steps:
            return self.progress.step / self.config.steps
        return self.progress.seconds / (60 * self.config.minutes)

    def step(self, model: nn.Module, batch: Batch) -> Batch:
        losses = self.task.losses(model, batch, self.config.bf16)
        model.zero_grad()
        losses["loss"].backward()
        self.optimiser.step()
        return {name: value.detach() for name, value in losses.items()}

    def advance(self, progress: Progress, wall: float, cpu: float) -> None:
        """Move every process on by the same time, so that they agree on the rate and on when to stop."""
        spent = torch.tensor([wall / self.processes, cpu], device=self.device if self.processes > 1 else None)
        if self.processes > 1:
            dist.all_reduce(spent)
        progress.step += 1
        progress.seconds += spent[0].item()
        progress.cpu_seconds += spent[1].item()

    @torch.no_grad()
    def save(self) -> None:
        if self.rank != 0:
            return
        results = [
            self.task.losses(self.network, on_device(batch, self.device), self.config.bf16) for batch in self.validation
        ]
        scores = {name: float(np.mean([result[name].item() for result in results])) for name in results[0]}
        self.log("validation", scores)
        if scores["loss"] < self.progress.best:
            self.progress.best = scores["loss"]
            export_weights(self.network, self.config, self.progress, self.processes, scores)
        save_checkpoint(self.config.out, self.network, self.optimiser, self.progress)

    def log(self, split: str, scores: dict[str, float]) -> None:
        if self.rank != 0:
            return
        for name, score in scores.items():
            self.curves.add_scalar(f"{split}/{name}", score, self.progress.step)
        self.curves.flush()
        figures = " ".join(f"{name} {score:.3g}" for name, score in scores.items())
        print(f"{min(1, self.share_done()):4.0%} step {self.progress.step} {split}: {figures}", flush=True)
