"""A camera's tone curve, as two numbers. With both at 0 it changes nothing.

It acts on values decoded from the file, 1 being white. *Contrast* is added to an exponent of 1. *Shoulder* is how
many stops the highlights are squeezed by.
"""

from torch import Tensor

MID_GREY = 0.18


def apply_tone(linear: Tensor, tone: Tensor) -> Tensor:
    """Scene values (B, C, H, W) to what a camera with this curve (B, 2) stores. Mid grey stays."""
    exponent, squeeze = _shape(tone)
    lifted = (linear.clamp(min=0) / MID_GREY) ** exponent * _unsqueeze(linear.new_tensor(MID_GREY), squeeze)
    return (lifted / (squeeze + (1 - squeeze) * lifted)).clamp(max=1)


def undo_tone(stored: Tensor, tone: Tensor) -> Tensor:
    """The inverse of `apply_tone`. Values above white, which a wide gamut gives, go on in proportion."""
    exponent, squeeze = _shape(tone)
    lifted = _unsqueeze(stored.clamp(0, 1), squeeze) * stored.clamp(min=1)
    return MID_GREY * (lifted / _unsqueeze(stored.new_tensor(MID_GREY), squeeze)) ** (1 / exponent)


def _shape(tone: Tensor) -> tuple[Tensor, Tensor]:
    contrast, shoulder = tone[..., None, None].split(1, 1)
    return 1 + contrast, 2**-shoulder


def _unsqueeze(stored: Tensor, squeeze: Tensor) -> Tensor:
    return stored * squeeze / (1 - (1 - squeeze) * stored)
