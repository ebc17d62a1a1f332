"""Least squares for a few dozen unknowns."""

from collections.abc import Callable

import torch
from torch import Tensor

_NUDGE = 0.01  # of each unknown's spread


def minimise(
    residuals: Callable[[Tensor], Tensor], start: Tensor, spread: Tensor, steps: int = 10, resume: Tensor | None = None
) -> tuple[Tensor, float]:
    """The unknowns (N,) and their cost, by Levenberg-Marquardt with all the finite differences in one batch.

    `residuals` maps (B, N) to (B, M), in standard deviations. A Gaussian prior holds each unknown near its start.
    The search begins there, or at `resume`.
    """
    identity = torch.eye(len(start))
    dampings = torch.tensor([0.0, 1e-3, 0.03, 1.0])[:, None, None]
    z, cost = torch.zeros_like(start) if resume is None else (resume - start) / spread, torch.inf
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


def non_negative(rows: Tensor, wanted: Tensor) -> Tensor:
    """Lawson and Hanson's active-set method, on the normal equations."""
    normal, pull = rows.double().T @ rows.double(), rows.double().T @ wanted.double()
    x, free = torch.zeros_like(pull), torch.zeros_like(pull, dtype=torch.bool)
    for _ in range(4 * len(x)):
        slope = torch.where(free, 0, pull - normal @ x)
        if not slope.max() > 1e-9 * pull.max():
            break
        free[slope.argmax()] = True
        while free.any():
            goal = torch.zeros_like(x)
            goal[free] = torch.linalg.solve(normal[free][:, free], pull[free])
            blocked = free & (goal <= 0)
            if not blocked.any():
                x = goal
                break
            shares = torch.where(blocked, x / (x - goal + 1e-300), 2)
            x = torch.lerp(x, goal, shares.min())
            free[shares.argmin()] = False
    return x.clamp(min=0).float()
