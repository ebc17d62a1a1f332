"""A small U-Net with a global path, shaped for speed on a CPU: no normalisation, and nothing at full resolution."""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..layers import Conv


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = Conv(width, width, gain=1.4), Conv(width, width, gain=0.3)

    def forward(self, x: Tensor) -> Tensor:
        out: Tensor = x + self.second(F.relu(self.first(x), inplace=True))
        return out


class UNet(nn.Module):
    """Features (B, widths[0], size, size) and a vector (B, memory), both updated."""

    def __init__(self, widths: tuple[int, ...], size: int, memory: int) -> None:
        super().__init__()
        pairs = list(pairwise(widths))
        self.encoders = nn.ModuleList(Block(fine) for fine, _ in pairs)
        self.downs = nn.ModuleList(Conv(fine, coarse, 2, 2) for fine, coarse in pairs)
        self.bottom = Block(widths[-1])
        self.ups = nn.ModuleList(Conv(coarse, fine, 1, gain=0.5) for fine, coarse in pairs)
        self.decoders = nn.ModuleList(Block(fine) for fine, _ in pairs)

        self.squeeze = Conv(widths[-1], 32, 1)
        cells = (size >> len(pairs)) ** 2
        self.gather = nn.Linear(32 * cells + sum(widths) + sum(widths[1:]), memory)
        self.think = nn.Sequential(
            nn.LayerNorm(memory), nn.Linear(memory, memory), nn.SiLU(), nn.Linear(memory, memory)
        )
        self.norm = nn.LayerNorm(memory)
        self.scatter = nn.Linear(memory, 32 * cells)
        self.expand = Conv(32, widths[-1], 1)
        self.shifts = nn.ModuleList(nn.Linear(memory, fine) for fine, _ in pairs)

    def forward(self, x: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        skips = []
        for encoder, down in zip(self.encoders, self.downs, strict=True):
            skips.append(encoder(x))
            x = down(skips[-1])
        x = self.bottom(x)

        # Means say what is typical of the ball; maxima find its one highlight.
        layout = self.squeeze(x)
        means = [level.mean((2, 3)) for level in (*skips, x)]
        peaks = [F.max_pool2d(level, level.shape[-1]).flatten(1) for level in (*skips[1:], x)]
        summary = torch.cat([layout.flatten(1), *means, *peaks], 1)
        memory = memory + self.gather(F.layer_norm(summary, summary.shape[1:]))
        memory = memory + self.think(memory)
        context = self.norm(memory)
        x = x + self.expand(self.scatter(context).view(layout.shape).contiguous(memory_format=torch.channels_last))

        for index in reversed(range(len(skips))):
            coarse = self.ups[index](x) + self.shifts[index](context)[..., None, None]
            x = self.decoders[index](skips[index] + F.interpolate(coarse, scale_factor=2.0))
        return x, memory
