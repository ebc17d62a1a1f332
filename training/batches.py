"""The stream of batches that a run learns from."""

import itertools
import time
from collections import deque
from collections.abc import Iterator

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset, get_worker_info

from .config import TrainConfig
from .tasks.task import Batch, Source

_REUSE_AFTER = 40  # new batches


class _Batches(Dataset[tuple[Batch, float]]):
    """Batch n depends only on the seed, the process and n, so a resumed run sees what an unbroken one would."""

    def __init__(self, source: Source, size: int, seed: int, rank: int) -> None:
        self.source, self.size, self.key = source, size, (seed, rank)

    def __getitem__(self, step: int) -> tuple[Batch, float]:
        start = time.process_time()
        batch = self.source.batch(np.random.default_rng((*self.key, step)), self.size)
        return batch, time.process_time() - start if get_worker_info() else 0.0


def batches(
    source: Source, config: TrainConfig, rank: int, step: int, device: torch.device
) -> Iterator[tuple[Batch, float]]:
    """Each comes with the CPU seconds that it took a worker, which the trainer's own clock does not see."""
    data = _Batches(source, config.batch, config.seed, rank)
    made = iter(DataLoader(data, batch_size=None, sampler=itertools.count(step), num_workers=config.workers))
    return _reused(made, source, config.reuse, device)


def _reused(
    made: Iterator[tuple[Batch, float]], source: Source, uses: int, device: torch.device
) -> Iterator[tuple[Batch, float]]:
    """A batch comes back later, mirrored every other time."""
    kept: deque[Batch] = deque(maxlen=(uses - 1) * _REUSE_AFTER + 1)
    for batch, making in made:
        kept.append(on_device(batch, device))
        for use, old in enumerate(list(kept)[::-_REUSE_AFTER]):
            yield source.mirrored(old) if use % 2 else old, 0.0 if use else making


def on_device(batch: Batch, device: torch.device) -> Batch:
    return {name: part.to(device, non_blocking=True) for name, part in batch.items()}
