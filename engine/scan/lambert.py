"""Least squares for a matte surface, whose grey value is its scaled normal dotted with its light."""

import torch
from torch import Tensor


def dot(a: Tensor, b: Tensor) -> Tensor:
    """Of vectors (3, ...). Unlike a sum of products, it never holds three times its answer."""
    return torch.addcmul(torch.addcmul(a[0] * b[0], a[1], b[1]), a[2], b[2])


def unit(vectors: Tensor) -> Tensor:
    return vectors * (dot(vectors, vectors) + 1e-20).rsqrt()


def halfway(lights: Tensor) -> Tensor:
    """The normals that mirror these lights into the camera."""
    return unit(torch.cat([lights[:2], lights[2:] + 1]))


def solve(grey: Tensor, lights: Tensor, weight: Tensor) -> Tensor:
    """Scaled normals (3, P), from values and weights (L, P) and lights (3, L, P or 1).

    The problem is symmetric, so with lights and pixels swapped this gives scaled lights from normals.
    """
    rows, pull = _summed(lights[:, None] * lights, weight), _summed(lights, weight * grey)
    ridge = 1e-5 * (rows[0, 0] + rows[1, 1] + rows[2, 2]) + 1e-9
    a, b, c = rows + ridge * torch.eye(3).to(rows)[..., None]
    adjugate = torch.stack([torch.linalg.cross(*pair, dim=0) for pair in ((b, c), (c, a), (a, b))], 1)
    return dot(adjugate, pull[:, None]) / dot(a, adjugate[:, 0])


def _summed(terms: Tensor, weight: Tensor) -> Tensor:
    """Over the lights. With the same lights for every pixel, that is one matrix product."""
    return terms[..., 0] @ weight if terms.shape[-1] == 1 else (terms * weight).sum(-2)


def typical(grey: Tensor) -> Tensor:
    """Each pixel's mean over the lights, which a highlight does not dominate: (P,)."""
    level = grey.mean(0)
    for _ in range(2):
        level = torch.minimum(grey, 2.5 * level).mean(0)
    return level + 1e-12


def robust_fit(grey: Tensor, lights: Tensor, usable: Tensor, rounds: int) -> tuple[Tensor, Tensor]:
    """`solve`, with shadows and highlights weighted down. Gives the weights too."""
    level = typical(grey)
    relative = grey / level
    weight = prior = (usable + 0.02) * (relative + 0.01) / ((relative + 0.3) * (1 + (relative / 3).square().square()))
    for _ in range(rounds):
        residual = relative - dot(solve(relative, lights, weight)[:, None], lights).clamp(min=0)
        weight = prior / (1 + (residual / 0.1).square()).sqrt()
    return solve(relative, lights, weight) * level, weight


def albedo(values: Tensor, shading: Tensor, weight: Tensor) -> Tensor:
    """The colours (3, P) that best scale a shading (L, P) to values (3, L, P)."""
    return (values * (weight * shading)).sum(1) / ((weight * shading.square()).sum(0) + 1e-3 * weight.sum(0) + 1e-12)
