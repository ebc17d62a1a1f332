"""A first guess at unknown lights, from thumbnails of all the pictures at once."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..layers import Conv, rectified
from .lambert import typical

SIZE = 48


class _Stage(nn.Module):
    """Halve each picture's features, and tell each what all of them show, which is the object's shape."""

    def __init__(self, inputs: int, width: int, size: int = 3) -> None:
        super().__init__()
        self.down = rectified(Conv(inputs, width, size, 2, gain=1.4))
        self.shared = nn.Sequential(Conv(2 * width, width, gain=1.4), nn.ReLU(), Conv(width, width, gain=0.5))
        self.first, self.second = Conv(width, width, gain=1.2), Conv(width, width, 1, gain=0.5)

    def forward(self, x: Tensor, lights: int) -> Tensor:
        x = self.down(x)
        sets = x.permute(0, 2, 3, 1).unflatten(0, (-1, lights))
        shared = self.shared(torch.cat([sets.mean(1), sets.amax(1)], -1).permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        own = self.first(x).permute(0, 2, 3, 1).unflatten(0, (-1, lights))
        # A light is told by how shading and shape go together, which is a product.
        mixed = (own + shared[:, None]).relu() * (1 + shared.flip(-1).tanh()[:, None])
        return x + self.second(mixed.flatten(0, 1).permute(0, 3, 1, 2))


class LightNet(nn.Module):
    def __init__(self, widths: tuple[int, ...] = (32, 64, 96), memory: int = 192) -> None:
        super().__init__()
        self.stages = nn.ModuleList([_Stage(4, widths[0], 4), _Stage(*widths[:2]), _Stage(*widths[1:])])
        self.gather = nn.Linear(sum(widths) + 2 * widths[-1] + 1, memory)
        self.compare = nn.ModuleList(
            nn.TransformerEncoderLayer(memory, 4, 2 * memory, 0.0, batch_first=True, norm_first=True) for _ in range(2)
        )
        self.head = nn.Linear(memory, 4)
        self.head.weight.data.mul_(0.1)

    def forward(self, pictures: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Directions (B, L, 3) and log intensities (B, L), from pictures (B, L, 3, S, S) and masks (B, S, S)."""
        batch, lights = pictures.shape[:2]
        mask = mask[:, None]
        area = mask.mean((2, 3), keepdim=True)
        grey = pictures.mean(2) * mask
        levels = (grey.sqrt().mean((2, 3), keepdim=True) / area).square() + 1e-12
        grey, palest = grey / levels, pictures.amin(2) * mask / levels
        usual = typical(grey.transpose(0, 1))[:, None] + 0.02
        channels = [grey.sqrt().clamp(max=4) - mask, (grey / usual).clamp(max=4) - mask, (palest / usual).log1p(), mask]
        x = torch.stack(torch.broadcast_tensors(*channels), -1).flatten(0, 1).permute(0, 3, 1, 2)
        summaries, area = [], area.repeat_interleave(lights, 0).flatten(1)
        for stage in self.stages:
            x = stage(x, lights)
            summaries.append(x.mean((2, 3)))
        log_levels = levels.log().flatten(1)
        log_levels = log_levels - log_levels.mean(1, keepdim=True)
        peaks = F.max_pool2d(x, x.shape[-1]).flatten(1)
        summary = torch.cat([*summaries, 0.5 * summaries[-1] / area, 0.3 * peaks, log_levels.view(-1, 1)], 1)
        tokens = self.gather(summary).view(batch, lights, -1).float()
        for layer in self.compare:
            tokens = layer(tokens)
        with torch.autocast(x.device.type, enabled=False):
            answer = self.head(tokens.float())
        direction = F.normalize(answer[..., :3] + answer.new_tensor([0, 0, 1]), dim=-1)
        log_intensity = answer[..., 3] + 0.5 * log_levels
        return direction, log_intensity - log_intensity.mean(1, keepdim=True)
