"""Keeping a GPU busy. A step is thousands of small kernels, which Python cannot launch as fast as they run."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils.weak import WeakTensorKeyDictionary

from .tasks.task import Batch


class KeptConstants(TorchFunctionMode):
    """Send each of the engine's `constant.to(like)` and `like.new_tensor(...)` to the GPU only once.

    Every such copy waits for the GPU, and a CUDA graph may hold none.
    """

    def __init__(self) -> None:
        super().__init__()
        self.by_value: dict[tuple[object, ...], Tensor] = {}
        self.by_tensor = WeakTensorKeyDictionary()  # spares the large ones a reading

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is Tensor.new_tensor and not args[0].is_cpu:
            return self.kept(torch.tensor(args[1]), args[0])
        if func is Tensor.to and args[0].is_cpu and isinstance(args[-1], Tensor) and not args[-1].is_cpu:
            return self.kept(*args)
        return func(*args, **(kwargs or {}))

    def kept(self, constant: Tensor, like: Tensor) -> Tensor:
        copies: dict[torch.dtype, Tensor] = self.by_tensor.setdefault(constant, {})
        if like.dtype not in copies:
            key = like.dtype, constant.dtype, constant.shape, constant.numpy().tobytes()
            if key not in self.by_value:
                self.by_value[key] = constant.to(like)
            copies[like.dtype] = self.by_value[key]
        return copies[like.dtype]


class Replayed:
    """A step that is recorded as a CUDA graph for each shape of batch. It must never wait for the GPU."""

    def __init__(self, step: Callable[[Batch], Batch]) -> None:
        self.step, self.stream, self.memory = step, torch.cuda.Stream(), torch.cuda.graph_pool_handle()
        self.graphs: dict[tuple[torch.Size, ...], tuple[torch.cuda.CUDAGraph, Batch, Batch]] = {}

    def __call__(self, batch: Batch) -> Batch:
        shapes = tuple(part.shape for part in batch.values())
        if shapes not in self.graphs:
            inputs, graph = {name: part.clone() for name, part in batch.items()}, torch.cuda.CUDAGraph()
            torch.cuda.synchronize()
            with torch.cuda.stream(self.stream):
                first = self.step(inputs)  # fills the caches, which recording cannot
            with torch.cuda.graph(graph, self.memory, self.stream):
                self.graphs[shapes] = graph, inputs, self.step(inputs)
            return first
        graph, inputs, outputs = self.graphs[shapes]
        for name, part in batch.items():
            inputs[name].copy_(part)
        graph.replay()
        return {name: part.clone() for name, part in outputs.items()}
