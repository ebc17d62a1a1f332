"""Levenberg-Marquardt for a few dozen unknowns, with all the finite differences rendered in one batch."""

from collections.abc import Callable

import torch
from torch import Tensor

_NUDGE = 0.01  # of each unknown's spread


def minimise(
    residuals: Callable[[Tensor], Tensor], start: Tensor, spread: Tensor, steps: int = 10
) -> tuple[Tensor, float]:
    """The unknowns (N,) and their cost.

    `residuals` maps (B, N) to (B, M), in standard deviations. A Gaussian prior holds each unknown near its start.
    """
    identity = torch.eye(len(start))
    dampings = torch.tensor([0.0, 1e-3, 0.03, 1.0])[:, None, None]
    z, cost = torch.zeros_like(start), torch.inf
    for _ in range(steps):
        values = residuals(start + spread * torch.cat([z[None], z + _NUDGE * identity]))
        jacobian = ((values[1:] - values[0]) / _NUDGE).double()
        normal, gradient = jacobian @ jacobian.T + identity, jacobian @ values[0].double() + z
        moves = torch.linalg.solve(normal + dampings * normal.diag().diag(), gradient.expand(len(dampings), -1)).float()
        tries = torch.cat([z[None], z - moves.clamp(-1.5, 1.5)])
        costs = (residuals(start + spread * tries).square().sum(1) + tries.square().sum(1)).nan_to_num(torch.inf)
        z, cost = tries[costs.argmin()], float(costs.min())
        if cost > 0.998 * costs[0]:
            break
    return start + spread * z, cost
