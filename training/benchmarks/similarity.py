"""Multi-scale structural similarity (Wang, Simoncelli and Bovik 2003), in colour."""

import torch
import torch.nn.functional as F
from torch import Tensor

from delight_engine.capture.srgb import encode_srgb

from ..data.camera import gaussian_blur

_SCALE_WEIGHTS = torch.tensor([0.0448, 0.2856, 0.3001, 0.2363, 0.1333])


def dssim(picture: Tensor, reference: Tensor, mask: Tensor) -> float:
    """(1 - MS-SSIM) / 2 over a mask, between square HDR pictures (1, 3, H, W), both tone-mapped as suits the second."""
    gain = 0.3 * mask.sum() / (reference.mean(1) * mask).sum()
    a, b = (encode_srgb(gain * each / (1 + gain * each)) * mask for each in (picture, reference))
    terms = []
    for scale in range(len(_SCALE_WEIGHTS)):
        mean_a, mean_b, aa, bb, ab = (gaussian_blur(each, 1.5) for each in (a, b, a * a, b * b, a * b))
        term = (2 * (ab - mean_a * mean_b) + 0.03**2) / (aa + bb - mean_a**2 - mean_b**2 + 0.03**2)
        if scale == len(_SCALE_WEIGHTS) - 1:
            term = term * (2 * mean_a * mean_b + 0.01**2) / (mean_a**2 + mean_b**2 + 0.01**2)
        terms.append(((term * mask).sum((0, 2, 3)) / mask.sum()).clamp(min=0))
        a, b, mask = (F.avg_pool2d(each, 2) for each in (a, b, mask))
    return float(1 - (torch.stack(terms) ** _SCALE_WEIGHTS[:, None]).prod(0).mean()) / 2
