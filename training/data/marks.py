"""What hides parts of a ball: marks on it, and masks over it. `xy` (B, 2, size, size) is each pixel's place on it."""

import torch
import torch.nn.functional as F
from torch import Tensor

from .dice import Dice
from .lights import random_tint


def marked(dice: Dice, layers: Tensor, lit: Tensor, xy: Tensor, metal: Tensor) -> Tensor:
    """Add a speck, a stand, a label or a pattern all over to a picture, and to its fourth layer, the blemish."""
    size, kind = xy.shape[-1], dice.uniform(0, 1)
    paint = dice.either(1 / 3, dice.uniform(0, 0.8), dice.choice(0.03, 0.8)) * random_tint(dice, 0.15)
    label = (kind >= 0.17) & (kind < 0.55) & (metal == 0)
    radius = torch.where(label, dice.uniform(0.2, 0.5), dice.log_uniform(0.03, 0.25))
    blob = _blob(dice, xy, radius, torch.where(label, 1.5, dice.choice(1.5, 8)))
    pattern = ((dice.uniform(0.1, 0.3) - clouds(dice, size, 20).abs()) * 15).clamp(0, 1)
    ink = dice.either(0.7, ((0.2 - clouds(dice, size, 24).abs()) * 15).clamp(0, 1) * label, 0)
    mark = torch.cat([lit * paint * (1 - 0.97 * ink), torch.ones_like(blob)], 1)
    return torch.lerp(layers, mark, torch.where(kind < 0.17, pattern, blob))


def random_mask(dice: Dice, xy: Tensor) -> Tensor:
    """Stands and fingers painted out, a frame that cuts the ball, or a rim that was not seen."""

    def painted(dice: Dice, mask: Tensor, xy: Tensor) -> Tensor:
        for probability in (1, 0.67, 0.33):
            blob = _blob(dice, xy, dice.uniform(0.08, 0.5), dice.choice(1.5, 8))
            mask = mask * (1 - dice.either(probability, blob, 0))
        return mask

    x, y = xy.split(1, 1)
    turn, frame = dice.uniform(0, 7), dice.either(0.04, dice.uniform(0.5, 0.95), 2)
    rim = dice.either(0.18, dice.either(0.8, dice.uniform(0.88, 0.99), dice.uniform(0.7, 0.88)), 2)
    mask = (x * turn.cos() + y * turn.sin() < frame) & (torch.hypot(x, y) < rim)
    return dice.for_some(dice.chance(0.15), painted, mask.float(), xy)


def clouds(dice: Dice, size: int, most_cells: int) -> Tensor:
    cells = int(dice.rng.integers(8, most_cells))
    return F.interpolate(dice.noise(1, cells, cells), size, mode="bicubic")


def _blob(dice: Dice, xy: Tensor, radius: Tensor, thinnest: Tensor) -> Tensor:
    away, towards, turn = dice.uniform(0, 1.1).sqrt(), dice.uniform(0, 7), dice.uniform(0, 7)
    x, y = xy[:, :1] - away * towards.cos(), xy[:, 1:] - away * towards.sin()
    along, across = x * turn.cos() + y * turn.sin(), y * turn.cos() - x * turn.sin()
    distance = torch.hypot(along, across * (1 + (thinnest - 1) * dice.uniform(0, 1)))
    return ((radius - distance) * xy.shape[-1] / 2 + 0.5).clamp(0, 1)
