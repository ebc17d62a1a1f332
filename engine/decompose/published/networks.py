"""The paper's material and illumination CNNs (section 3.4)."""

from functools import partial

import torch
from torch import Tensor, nn

from ...layers import Conv, Deconv, rectified
from ...materials import MAX_GLOSS

_conv, _deconv = partial(Conv, gain=1.4), partial(Deconv, gain=1.4)
_DARK = 0.01  # added to a colour before its logarithm


class DeLightNet(nn.Module):
    """Both CNNs. With `joint` they share their first two layers."""

    def __init__(self, joint: bool = False) -> None:
        super().__init__()
        self.light_stem = _stem()
        self.material_stem = self.light_stem if joint else _stem()

        self.to_32 = rectified(_conv(32, 48, 3, 2), _conv(48, 48))
        # Dilation lets each of the middle's 16 x 16 cells see the whole ball.
        self.to_16 = rectified(_conv(48, 96, 3, 2), *(_conv(96, 96, dilation=reach) for reach in (2, 4, 1)))
        self.from_16, self.at_32 = rectified(_deconv(96, 48)), rectified(_conv(96, 48))
        self.from_32, self.at_64 = rectified(_deconv(48, 16)), rectified(_conv(48, 32))
        self.light_head = Conv(32, 3, gain=0.3)

        shrinking = (_conv(a, b, 3, 2) for a, b in ((32, 48), (48, 64), (64, 96), (96, 96)))
        self.material_features = rectified(*shrinking)
        self.material_dense = rectified(nn.Linear(96 * 16, 256), nn.Linear(256, 256))
        self.material_head = nn.Linear(256, 7)

    def forward(self, log_map: Tensor) -> tuple[Tensor, Tensor]:
        """A reflectance map (B, 3, 128, 128) to the light (B, 3, 64, 64), both as logarithms, and `phong_codes`."""
        log_map = log_map.contiguous(memory_format=torch.channels_last)
        fine = self.light_stem(log_map)
        middle = self.to_32(fine)
        x = self.at_32(torch.cat([self.from_16(self.to_16(middle)), middle], 1))
        light = self.light_head(self.at_64(torch.cat([self.from_32(x), fine], 1)))
        x = self.material_features(fine if self.material_stem is self.light_stem else self.material_stem(log_map))
        return light.float(), self.material_head(self.material_dense(x.flatten(1))).float()


def _stem() -> nn.Sequential:
    return rectified(_conv(3, 32, 4, 2), _conv(32, 32))


def phong_codes(values: Tensor) -> Tensor:
    """Seven Phong values (B, 7) as the network regresses them: logarithms, each spread over a few units."""
    return torch.cat([(values[:, :6] + _DARK).log() + 2, values[:, 6:].log() / 2 - 2.5], 1)


def phong_values(codes: Tensor) -> Tensor:
    colours, gloss = (codes[:, :6] - 2).exp() - _DARK, (2 * codes[:, 6:] + 5).exp()
    return torch.cat([colours.clamp(min=0), gloss.clamp(1, MAX_GLOSS)], 1)
