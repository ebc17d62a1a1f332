"""The kernels of the three lobes. They are built at whole steps of width, kept, and blended in between."""

import math
from collections.abc import Callable
from functools import cache, lru_cache, partial

import torch
from torch import Tensor

from ..materials import MAX_GLOSS
from . import brdf
from .kernel import build_kernel

_ROUGHNESS_STEPS = 100
_STEPS_AN_OCTAVE = 9  # of gloss

Build = Callable[[int, int, float], Tensor]  # from a step, the rings and the spread


@lru_cache(maxsize=8)
def lambert_kernel(rings: int, spread: float = 0.0) -> Tensor:
    return build_kernel(brdf.lambert, rings, spread)


def ggx_kernel(roughness: Tensor, rings: int, spread: float = 0.0) -> Tensor:
    """One kernel for each roughness (B,)."""
    return _blended(_ggx_step, roughness.clamp(0, 1) * _ROUGHNESS_STEPS, rings, spread)


def phong_kernel(gloss: Tensor, rings: int, spread: float = 0.0) -> Tensor:
    """One kernel for each gloss (B,)."""
    return _blended(_phong_step, gloss.clamp(min=1).log2() * _STEPS_AN_OCTAVE, rings, spread)


def whole_gloss(gloss: float) -> float:
    """The nearest gloss that needs one kernel and not two."""
    return float(2 ** (round(math.log2(gloss) * _STEPS_AN_OCTAVE) / _STEPS_AN_OCTAVE))


def _blended(build: Build, position: Tensor, rings: int, spread: float) -> Tensor:
    kept = _small if rings <= 96 else _large
    lower = (position.detach() + 1e-4).floor()
    blend = (position - lower).view(-1, 1, 1, 1, 1)

    if not position.is_cpu and torch.is_grad_enabled():  # training, which must never wait for its GPU
        table = _table(build, rings, spread, position.device)
        index = lower.nan_to_num(0).long().clamp(0, len(table) - 2)
        return torch.lerp(table[index], table[index + 1], blend)

    def stacked(shift: int) -> Tensor:
        kernels = [kept(build, int(step) + shift, rings, spread) for step in lower.tolist()]
        return (torch.cat(kernels) if len(kernels) > 1 else kernels[0]).to(position)

    if not blend.requires_grad and blend.abs().max() < 1e-4:
        return stacked(0)
    return torch.lerp(stacked(0), stacked(1), blend)


def _ggx_step(step: int, rings: int, spread: float) -> Tensor:
    return build_kernel(partial(brdf.ggx, roughness=step / _ROUGHNESS_STEPS), rings, spread)


def _phong_step(step: int, rings: int, spread: float) -> Tensor:
    kernel = build_kernel(partial(brdf.phong, gloss=2 ** (step / _STEPS_AN_OCTAVE)), rings, spread)
    # At the very rim a sharp lobe is a ridge that the quadrature overestimates. It cannot exceed 1.
    return kernel / kernel[:, :, :1].sum(-1, keepdim=True).clamp(min=1)


@cache
def _table(build: Build, rings: int, spread: float, device: torch.device) -> Tensor:
    last = _ROUGHNESS_STEPS if build is _ggx_step else int(math.log2(MAX_GLOSS) * _STEPS_AN_OCTAVE)
    return torch.cat([build(step, rings, spread) for step in range(last + 2)]).to(device)


def _built(build: Build, step: int, rings: int, spread: float) -> Tensor:
    return build(step, rings, spread)


# A kernel's size is the cube of its rings: training keeps every small one, a click only the last few large ones.
_small, _large = lru_cache(maxsize=400)(_built), lru_cache(maxsize=14)(_built)
