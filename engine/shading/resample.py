"""Look-ups in maps, and changes of their size and frame that keep energy: one pixel of sun can be half the light."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from .directions import angles_of, cell_directions, cell_shares, mean, rotate


def look_up(maps: Tensor, theta: Tensor, phi: Tensor, mode: str = "bilinear") -> Tensor:
    """Interpolate maps (B, C, rows, columns) at angles (H, W) or (B, H, W), without a seam or a pinch."""
    rows, columns = maps.shape[-2:]
    over_top, over_bottom = (edge.flip(-2).roll(columns // 2, -1) for edge in (maps[..., :2, :], maps[..., -2:, :]))
    padded = torch.cat([over_top, maps, over_bottom], -2)
    padded = torch.cat([padded[..., -2:], padded, padded[..., :2]], -1)
    x = phi * (-columns / (columns + 4) / math.pi)
    y = (theta * (2 / math.pi) - 1) * (rows / (rows + 4))
    grid = torch.stack(torch.broadcast_tensors(x, y), -1).to(maps)
    return F.grid_sample(padded, grid.expand(len(maps), -1, -1, -1), mode, "border", align_corners=False)


def shrink(maps: Tensor, rows: int) -> Tensor:
    """Average maps (B, C, H, W) by solid angle, down to (B, C, rows, 2 * rows)."""
    height, width = maps.shape[-2:]
    shares = cell_shares(height).to(maps)
    if height % rows == 0 and width % (2 * rows) == 0:
        energy = block_means(maps * shares, height // rows, width // (2 * rows))
        return energy / shares.view(rows, -1).mean(1, keepdim=True)
    down = _overlaps(rows, height).to(maps) * shares.T
    across = _overlaps(2 * rows, width).to(maps)
    return (down / down.sum(1, keepdim=True)) @ maps @ (across / across.sum(1, keepdim=True)).T


def block_means(pictures: Tensor, height: int, width: int) -> Tensor:
    """Like `avg_pool2d` with blocks that divide the picture, and three times as fast on a CPU."""
    columns = pictures.unflatten(-2, (-1, height)).sum(-2).unflatten(-1, (-1, width))
    return columns @ pictures.new_full((width,), 1 / (height * width))


def enlarge(maps: Tensor, rows: int, mode: str = "bilinear") -> Tensor:
    """Interpolate maps up to (B, C, rows, 2 * rows)."""
    return look_up(maps, *angles_of(cell_directions(rows)), mode)


def turn(maps: Tensor, rotation: Tensor, rows: int) -> Tensor:
    """The same light in another frame, whose axes are the columns of `rotation`, with this many rows."""
    source = _widen_poles(shrink(maps, min(maps.shape[-2], 2 * rows)))
    fine = rows * math.ceil(2 * source.shape[-2] / rows)
    turned = shrink(look_up(source, *angles_of(rotate(rotation, cell_directions(fine)))), rows)
    return turned * (mean(maps) / mean(turned).clamp(min=1e-30))


def _overlaps(coarse: int, fine: int) -> Tensor:
    """Length shared by each pair of cells of two divisions of one interval: (coarse, fine)."""
    a, b = torch.linspace(0, 1, coarse + 1).double()[:, None], torch.linspace(0, 1, fine + 1).double()
    return (torch.minimum(a[1:], b[1:]) - torch.maximum(a[:-1], b[:-1])).clamp(min=0)


def _widen_poles(maps: Tensor) -> Tensor:
    """Spread the slivers near the poles sideways, so that no look-up can step over a sun there."""
    rows = maps.shape[-2]
    shares = cell_shares(rows)[:, 0]
    widened = maps.clone()
    widths = (shares.max() / shares / 2).floor().long() * 2 + 1
    for width in widths[widths > 1].unique().tolist():
        band = maps[..., widths == width, :]
        for _ in range(2):  # two boxes make a tent
            band = F.avg_pool2d(F.pad(band, (width // 2, width // 2, 0, 0), "circular"), (1, width), 1)
        widened[..., widths == width, :] = band
    return widened
