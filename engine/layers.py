"""What the networks are built from. Convolutions store their weights as matrices, as the Muon optimiser needs."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Conv(nn.Module):
    """Padded so that only the stride changes the picture's size."""

    def __init__(
        self, inputs: int, outputs: int, size: int = 3, stride: int = 1, gain: float = 1.0, dilation: int = 1
    ) -> None:
        super().__init__()
        self.size, self.stride, self.dilation = size, stride, dilation
        fan_in = inputs * size * size
        self.weight = nn.Parameter(torch.empty(outputs, fan_in).normal_(std=gain / fan_in**0.5))
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, x: Tensor) -> Tensor:
        weight = self.weight.view(len(self.weight), self.size, self.size, -1).permute(0, 3, 1, 2)
        padding = self.dilation * ((self.size - self.stride + 1) // 2)
        return F.conv2d(x, weight, self.bias, self.stride, padding, self.dilation)


class Deconv(nn.Module):
    """A 4 x 4 transposed convolution, which doubles the picture's size."""

    def __init__(self, inputs: int, outputs: int, gain: float = 1.0) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(inputs, 16 * outputs).normal_(std=gain / (4 * inputs) ** 0.5))
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, x: Tensor) -> Tensor:
        return F.conv_transpose2d(x, self.weight.view(len(self.weight), 4, 4, -1).permute(0, 3, 1, 2), self.bias, 2, 1)


def rectified(*layers: nn.Module, leak: float = 0.0) -> nn.Sequential:
    """The layers in turn, each followed by a ReLU."""
    relu = nn.LeakyReLU(leak, inplace=True) if leak else nn.ReLU(inplace=True)
    return nn.Sequential(*(step for layer in layers for step in (layer, relu)))


def compress(values: Tensor) -> Tensor:
    """Linear near 0 and logarithmic beyond, for either sign."""
    return (2 * values.abs()).log1p().copysign(values)
