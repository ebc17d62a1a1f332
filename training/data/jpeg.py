"""What JPEG compression loses, for a batch of pictures on any device."""

import io
import math
from functools import cache

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

_TO_YCBCR = torch.tensor([[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]])


def through_jpeg(encoded: Tensor, quality: int) -> Tensor:
    """Pictures (B, 3, H, W) from 0 to 1, whose sides are multiples of 16, with colour kept at half the size."""
    luma, chroma = torch.einsum("ij,bjhw->bihw", _TO_YCBCR.to(encoded), encoded - 128 / 255).split([1, 2], 1)
    fine, coarse = _steps(quality).to(encoded)
    chroma = F.interpolate(_rounded(F.avg_pool2d(chroma, 2), coarse), scale_factor=2.0, mode="bilinear")
    planes = torch.cat([_rounded(luma, fine), chroma], 1)
    return (torch.einsum("ij,bjhw->bihw", _TO_YCBCR.inverse().to(encoded), planes) + 128 / 255).clamp(0, 1)


def _rounded(planes: Tensor, steps: Tensor) -> Tensor:
    """Round each 8 x 8 block's cosine transform to these steps."""
    basis = F.normalize(torch.cos(torch.arange(8)[:, None] * (torch.arange(8) + 0.5) * (math.pi / 8)), dim=1)
    basis = torch.kron(basis, basis).to(planes)
    blocks = F.pixel_unshuffle(planes[:, :, None], 8).movedim(2, -1)
    return F.pixel_shuffle((((blocks @ basis.T) / steps).round() * steps @ basis).movedim(-1, 2), 8)[:, :, 0]


@cache
def _steps(quality: int) -> Tensor:
    """libjpeg's two tables: (2, 64)."""
    file = io.BytesIO()
    Image.new("RGB", (8, 8)).save(file, "JPEG", quality=quality)
    return torch.tensor(list(Image.open(file).quantization.values())) / 255  # type: ignore[attr-defined]
