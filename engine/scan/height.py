"""Heights from normals: weighted least squares by conjugate gradients, from coarse to fine."""

import torch
import torch.nn.functional as F
from torch import Tensor

_COARSEST = 24
_WORK = 3e7  # pixels times steps, at each scale


def integrate(normals: Tensor) -> Tensor:
    """Heights (H, W) in pixels, from normals (3, H, W) that are 0 outside the object."""
    size = normals.shape[1:]
    if min(size) > _COARSEST:
        coarse = integrate(F.avg_pool2d(normals, 2, ceil_mode=True))
        height = F.interpolate(coarse[None, None], scale_factor=2, mode="bilinear")[0, 0, : size[0], : size[1]].mul_(2)
    else:
        height = torch.zeros(size)
    # Along each axis, nz times the step should be -nx or ny. Steep and missing places so count least.
    weights, residual = [], torch.zeros(size)
    for axis, component, sign in ((1, 0, -1), (0, 1, 1)):
        (z0, z1), (a, b) = _ends(normals[2], axis), _ends(normals[component], axis)
        facing = torch.minimum(z0, z1).clamp_(min=0)
        weights.append((z0 + z1).mul_(facing).add_(1e-4))
        _spread(residual, (a + b).mul_(facing).mul_(sign), axis)

    def laplacian(field: Tensor) -> Tensor:
        result = torch.zeros(size)
        for axis, weight in zip((1, 0), weights, strict=True):
            _spread(result, field.diff(dim=axis).mul_(weight), axis)
        return result

    scaling = torch.full(size, 1e-6)
    for axis, weight in zip((1, 0), weights, strict=True):
        for end in _ends(scaling, axis):
            end += weight
    scaling.reciprocal_()
    residual -= laplacian(height)
    direction = residual * scaling
    energy = floor = residual.flatten() @ direction.flatten()
    for _ in range(min(300, max(10, int(_WORK / height.numel())))):
        if not energy > 1e-10 * floor + 1e-20:
            break
        change = laplacian(direction)
        step = float(energy / (direction.flatten() @ change.flatten()))
        height.add_(direction, alpha=step)
        torch.mul(residual.sub_(change, alpha=step), scaling, out=change)
        energy, before = residual.flatten() @ change.flatten(), energy
        direction.mul_(energy / before).add_(change)
    return height


def _ends(field: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    length = field.shape[axis] - 1
    return field.narrow(axis, 0, length), field.narrow(axis, 1, length)


def _spread(total: Tensor, steps: Tensor, axis: int) -> None:
    """Add the transpose of a difference."""
    before, after = _ends(total, axis)
    before -= steps
    after += steps
