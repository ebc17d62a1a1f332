"""An object of one material, with known normals, as the ball that it stands for."""

import math
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from ..errors import DeLightError, naming
from .ball import Ball, Lens
from .color import white_code
from .cutout import Cutout
from .formats import decode
from .photo import Box, Photo
from .probe import sample

_MOST_PIXELS = 2e6


def read_normals(path: Path, width: int, height: int) -> NDArray[np.float32]:
    """(H, W, 3) with x right, y up and z to the camera, from `.npy` or a picture of the same shape."""
    with naming(path):
        if path.suffix.lower() == ".npy":
            try:
                codes = np.load(path, mmap_mode="r", allow_pickle=False)
            except (ValueError, EOFError) as error:
                raise DeLightError("it is not a NumPy array of numbers") from error
        else:
            codes = decode(path).codes
        if codes.shape[2:] != (3,) or not math.isclose(codes.shape[1] * height, codes.shape[0] * width, rel_tol=0.01):
            raise DeLightError(f"the normals' shape is {codes.shape}, but the picture's is {(height, width, 3)}")
        normals = np.nan_to_num(codes.astype(np.float32) / white_code(codes), posinf=0, neginf=0)
        return normals if normals.min() < -0.05 else 2 * normals - 1  # they were stored from 0 to 1


def cutout_of_shape(
    photo: Photo, normals: NDArray[np.float32], mask: NDArray[np.bool_] | None, focal: float | None
) -> Cutout:
    """Put each pixel where a ball has its normal. Orientations that the object lacks stay unseen.

    With a focal length in pixels, that ball is as near as the object.
    """
    stride = max(math.ceil((photo.width * photo.height / _MOST_PIXELS) ** 0.5), photo.width // normals.shape[1])
    region = photo.region(Box(0, 0, photo.width, photo.height), stride, mask)
    x, y = (
        (torch.arange(0, side, stride) + 0.5) * (own / side)
        for side, own in ((photo.width, normals.shape[1]), (photo.height, len(normals)))
    )
    layers = torch.from_numpy(normals).permute(2, 0, 1)[None]
    vectors = sample(layers, *torch.broadcast_tensors(x, y[:, None]))[0].permute(1, 2, 0)
    usable = region.seen[0, 0] & ((vectors.norm(dim=-1) - 1).abs() < 0.15) & (vectors[..., 2] > 0)
    usable = F.max_pool2d((~usable).float()[None], 3, 1, 1)[0] == 0  # the silhouette is mixed with the background
    count = int(usable.sum())
    if count < 200:
        raise DeLightError("almost no pixel has a unit normal that faces the camera (x right, y up, z to the camera)")

    size = min(256, max(32, round((count / 4) ** 0.5)))
    spread = min(0.5, math.atan(stride * math.sqrt(count / math.pi) / focal)) if focal else 0.0
    usable &= F.normalize(vectors, dim=-1)[..., 2] > math.sin(spread)
    x, y, z = F.normalize(vectors[usable], dim=1).T
    x, y = (value * math.cos(spread) / (1 - z * math.sin(spread)) for value in (x, y))
    ball = Ball(size / 2, size / 2, size / 2, Lens(size / 2 / math.tan(spread), size / 2, size / 2) if spread else None)
    column, row = (((value + 1) * (size / 2)).long().clamp(0, size - 1) for value in (x, -y))
    cell = row * size + column
    radiance, clipped = region.radiance[0][:, usable], region.clipped[0][:, usable].float()

    def gather(values: Tensor) -> Tensor:
        sums = torch.zeros(len(values), size * size).index_add_(1, cell, values).view(1, -1, size, size)
        return sums + 0.5 * F.avg_pool2d(sums, 3, 1, 1)  # neighbours fill the gaps between samples

    # Hollows are darkened or tinted by the object itself: count pixels less the further they are from their cell.
    logs = (radiance.mean(0, keepdim=True) + 0.01 * radiance.mean()).log()
    typical = (gather(logs) / gather(torch.ones_like(logs)).clamp(min=1e-6)).flatten()[cell]
    vote = 1 / (1 + ((typical - logs).clamp(min=0) / 0.3).square())
    sums = gather(torch.cat([radiance * vote, clipped * vote, vote]))
    means = sums[:, :6] / sums[:, 6:].clamp(min=1e-9)
    return Cutout(means[:, :3], means[:, 3:] > 0.3, sums[:, 6:] > 0, ball, photo.display_referred)
