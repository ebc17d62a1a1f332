"""The one trainer. It runs alone, or as several processes under torchrun."""

import itertools
import os
import time
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, Dataset, get_worker_info
from torch.utils.tensorboard import SummaryWriter

from delight_engine.weights import load_weights

from .checkpoint import Progress, export_weights, resume, save_checkpoint
from .config import TrainConfig
from .optimiser import make_optimisers, set_learning_rate
from .tasks import TASKS
from .tasks.task import Batch, Folders, Source

_LOG_STEPS = 50


class _Batches(Dataset[tuple[Batch, float]]):
    """Batch n depends only on the seed, the process and n, so a resumed run sees what an unbroken one would."""

    def __init__(self, source: Source, size: int, seed: int, rank: int) -> None:
        self.source, self.size, self.key = source, size, (seed, rank)

    def __getitem__(self, step: int) -> tuple[Batch, float]:
        """Also the CPU seconds that it took a worker, which the trainer's own clock does not see."""
        start = time.process_time()
        batch = self.source.batch(np.random.default_rng((*self.key, step)), self.size)
        return batch, time.process_time() - start if get_worker_info() else 0.0


def train(config: TrainConfig) -> None:
    """Train until the budget is spent. Running the same command again resumes."""
    cuda = torch.cuda.is_available()
    device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0))) if cuda else torch.device("cpu")
    if cuda:
        torch.cuda.set_device(device)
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
        self.folders = Folders(config.panoramas, config.merl)
        torch.manual_seed(config.seed)
        self.network = self.task.network()
        if config.from_weights:
            load_weights(self.network, config.from_weights)
        self.network.to(device)
        self.optimisers = make_optimisers(self.network, config)
        self.progress = resume(config.out, self.network, self.optimisers)
        if self.rank == 0:
            source = self.task.source(self.folders, "validation")
            self.validation = [source.batch(np.random.default_rng(n), 16) for n in range(config.validation_batches)]
            self.curves = SummaryWriter(config.out, purge_step=self.progress.step)

    def train(self) -> None:
        config, progress = self.config, self.progress
        model = DistributedDataParallel(self.network) if self.processes > 1 else self.network
        if self.rank == 0 and config.from_weights and progress.step == 0:
            self.save()  # the weights to beat
        batches, totals = self.batches(), defaultdict(list)
        saved = progress.seconds
        while self.share_done() < 1:
            wall, cpu = time.monotonic(), time.process_time()
            rate = set_learning_rate(self.optimisers, config.learning_rate, progress.step, self.share_done())
            batch, making = next(batches)
            for name, value in self.step(model, batch).items():
                totals[name].append(value)
            self.advance(progress, time.monotonic() - wall, time.process_time() - cpu + making)
            if progress.step % _LOG_STEPS == 0:
                self.log("train", {name: float(np.mean(values)) for name, values in totals.items()} | {"rate": rate})
                totals.clear()
            if progress.seconds - saved > 60 * config.save_minutes or self.share_done() >= 1:
                saved = progress.seconds
                self.save()

    def batches(self) -> Iterator[tuple[Batch, float]]:
        config = self.config
        data = _Batches(self.task.source(self.folders, "train"), config.batch, config.seed, self.rank)
        steps = itertools.count(self.progress.step)
        return iter(DataLoader(data, batch_size=None, sampler=steps, num_workers=config.workers))

    def share_done(self) -> float:
        if self.config.steps:
            return self.progress.step / self.config.steps
        return self.progress.seconds / (60 * self.config.minutes)

    def step(self, model: nn.Module, batch: Batch) -> dict[str, float]:
        losses = self.losses(model, batch)
        model.zero_grad()
        losses["loss"].backward()
        if nn.utils.clip_grad_norm_(model.parameters(), 2.0).isfinite():
            for optimiser in self.optimisers:
                optimiser.step()
        return {name: value.item() for name, value in losses.items()}

    def losses(self, model: nn.Module, batch: Batch) -> Batch:
        return self.task.losses(model, {name: part.to(self.device) for name, part in batch.items()}, self.config.bf16)

    def advance(self, progress: Progress, wall: float, cpu: float) -> None:
        """Move every process on by the same time, so that they agree on the rate and on when to stop."""
        spent = torch.tensor([wall / self.processes, cpu], device=self.device)
        if self.processes > 1:
            dist.all_reduce(spent)
        progress.step += 1
        progress.seconds += spent[0].item()
        progress.cpu_seconds += spent[1].item()

    @torch.no_grad()
    def save(self) -> None:
        if self.rank != 0:
            return
        results = [self.losses(self.network, batch) for batch in self.validation]
        scores = {name: float(np.mean([result[name].item() for result in results])) for name in results[0]}
        self.log("validation", scores)
        if scores["loss"] < self.progress.best:
            self.progress.best = scores["loss"]
            export_weights(self.network, self.config, self.progress, self.processes, scores)
        save_checkpoint(self.config.out, self.network, self.optimisers, self.progress)

    def log(self, split: str, scores: dict[str, float]) -> None:
        if self.rank != 0:
            return
        for name, score in scores.items():
            self.curves.add_scalar(f"{split}/{name}", score, self.progress.step)
        self.curves.flush()
        figures = " ".join(f"{name} {score:.3g}" for name, score in scores.items())
        print(f"{min(1, self.share_done()):4.0%} step {self.progress.step} {split}: {figures}", flush=True)
