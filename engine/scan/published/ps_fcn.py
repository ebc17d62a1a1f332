"""PS-FCN and its variants: features of each picture, their maximum, and a regressor of normals."""

from dataclasses import dataclass
from functools import reduce

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...layers import Conv
from . import conv, deconv, leaky

TRAINING_LIGHTS = 12
_PIXELS_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class Variant:
    calibrated: bool = True  # each picture comes with its light's direction
    normalised: bool = False  # +N: each pixel is divided by its norm over the pictures
    deep: bool = False  # deep+mask: three more layers, and the mask as an input


class PsFcn(nn.Module):
    def __init__(self, variant: Variant) -> None:
        super().__init__()
        self.variant = variant
        inputs = 3 + 3 * variant.calibrated + variant.deep
        down = [conv(inputs, 64), conv(64, 128, 3, 2), conv(128, 128), conv(128, 256, 3, 2), conv(256, 256)]
        self.extractor = leaky(*down, *(conv(256, 256) for _ in range(variant.deep)), deconv(256, 128), conv(128, 128))
        self.regressor = leaky(*(conv(128, 128) for _ in range(2 + 2 * variant.deep)), deconv(128, 64))
        self.head = Conv(64, 3, gain=0.3)

    def forward(self, pictures: Tensor, lights: Tensor, mask: Tensor) -> Tensor:
        """Normals (B, 3, H, W), from pictures (B, L, 3, H, W), lights (B, L, 3) and masks (B, 1, H, W)."""
        batch, count, _, height, width = pictures.shape
        pictures = pictures * mask[:, None]
        if self.variant.normalised:
            norm = pictures.square().sum(1, keepdim=True).sqrt() + 1e-10
            pictures = pictures * (2 * (count / TRAINING_LIGHTS) ** 0.5 / norm)
        else:
            level = (pictures.sqrt().mean((1, 2, 3, 4)) / (mask.mean((1, 2, 3)) + 1e-6)).square() + 1e-10
            pictures = (pictures * (0.5 / level).view(-1, 1, 1, 1, 1)).clamp(max=4)

        def features(some: Tensor, directions: Tensor) -> Tensor:
            parts = [some] + [directions[..., None, None].expand_as(some)] * self.variant.calibrated
            parts += [mask[:, None].expand_as(some[:, :, :1])] * self.variant.deep
            x = F.pad(torch.cat(parts, 2).flatten(0, 1), (0, -width % 4, 0, -height % 4))
            x = self.extractor(x.contiguous(memory_format=torch.channels_last))
            return x.permute(0, 2, 3, 1).unflatten(0, (batch, -1)).amax(1)

        step = max(1, _PIXELS_AT_ONCE // (batch * height * width))
        fused = reduce(torch.maximum, map(features, pictures.split(step, 1), lights.split(step, 1)))
        normals = self.head(self.regressor(fused.permute(0, 3, 1, 2))).float()[..., :height, :width]
        return F.normalize(normals + normals.new_tensor([0, 0, 1]).view(3, 1, 1), dim=1)
