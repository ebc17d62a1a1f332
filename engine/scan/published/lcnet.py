"""LCNet, which classifies each picture's light, and its two variants that regress it."""

import math
from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from . import conv, leaky

SIZE = 128
BINS = (36, 36, 20)  # of azimuth, elevation and intensity
_LOWEST, _RANGE = torch.tensor([-math.pi / 2, -math.pi / 2, 0.2]), torch.tensor([math.pi, math.pi, 1.8])

Output = Literal["classes", "regressed", "coupled"]


class LcNet(nn.Module):
    def __init__(self, output: Output = "classes") -> None:
        super().__init__()
        self.output = output
        layers = ((4, 64, 2), (64, 128, 2), (128, 128, 1), (128, 128, 2), (128, 128, 1), (128, 256, 2), (256, 256, 1))
        self.extractor = leaky(*(conv(inputs, outputs, 3, stride) for inputs, outputs, stride in layers))
        self.classifier = leaky(conv(512, 256), *(conv(256, 256, 3, 2) for _ in range(3)))
        sizes = {"classes": BINS, "regressed": (3, 1), "coupled": (3,)}[output]
        self.heads = nn.ModuleList(nn.Sequential(leaky(nn.Linear(256, 64)), nn.Linear(64, size)) for size in sizes)

    def forward(self, pictures: Tensor, mask: Tensor) -> list[Tensor]:
        """Each head's answer (B, L, C), from pictures (B, L, 3, SIZE, SIZE) and masks (B, SIZE, SIZE)."""
        mask = mask[:, None, None].expand_as(pictures[:, :, :1])
        pictures = pictures * mask
        level = (pictures.sqrt().mean((1, 2, 3, 4), keepdim=True) / mask.mean((1, 2, 3, 4), keepdim=True)).square()
        x = torch.cat([(pictures * (0.7 / (level + 1e-10))).clamp(max=4), mask], 2).flatten(0, 1)
        x = self.extractor(x.contiguous(memory_format=torch.channels_last)).unflatten(0, pictures.shape[:2])
        x = self.classifier(torch.cat([x, x.amax(1, keepdim=True).expand_as(x)], 2).flatten(0, 1))
        return [head(x.view(*pictures.shape[:2], -1)).float() for head in self.heads]

    def lights(self, answers: list[Tensor]) -> tuple[Tensor, Tensor]:
        """Directions (B, L, 3) and intensities (B, L)."""
        if self.output == "classes":
            centres = torch.stack([(answer.argmax(-1) + 0.5) / answer.shape[-1] for answer in answers], -1)
            azimuth, elevation, intensity = (_LOWEST.to(centres) + _RANGE.to(centres) * centres).unbind(-1)
            direction = [elevation.cos() * azimuth.sin(), elevation.sin(), elevation.cos() * azimuth.cos()]
            return torch.stack(direction, -1), intensity
        vector = answers[0] + answers[0].new_tensor([0, 0, 1])
        return F.normalize(vector, dim=-1), vector.norm(dim=-1) if self.output == "coupled" else 1 + answers[1][..., 0]


def classes_of(directions: Tensor, intensities: Tensor) -> Tensor:
    """The bins (B, L, 3) in which these lights fall."""
    x, y, z = directions.unbind(-1)
    shares = (torch.stack([torch.atan2(x, z), y.asin(), intensities], -1) - _LOWEST.to(x)) / _RANGE.to(x)
    return (shares.clamp(0, 0.9999) * x.new_tensor(BINS)).long()
