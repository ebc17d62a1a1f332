"""Following a ball from one exposure to the next, when the camera moved or the crop changed."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from .outlines import Outline
from .photo import Photo, box_around
from .probe import sample


@dataclass(frozen=True)
class Placement:
    """Where a ball is in one frame, and by how many radians that frame is turned."""

    outline: Outline
    turn: float = 0.0
    likeness: float = 1.0  # its correlation with the frame that it was aligned to

    def pixels(self, u: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
        """Points given in radii from the centre, with v downwards."""
        return _moved(self, torch.zeros(4), u, v)


def align(fixed: Photo, place: Placement, moving: Photo, starts: list[Outline], rigid: bool = False) -> Placement:
    """The placement in `moving` that looks most like `place` in `fixed`, searched from each start.

    `rigid` only shifts, for a frame in which a lamp is all that shows.
    """
    coarse = [_search(fixed, place, moving, Placement(start, place.turn), 24, 3.0, rigid) for start in starts]
    best = max(coarse, key=lambda placement: placement.likeness)
    fine = best
    for radius in (64, 200):
        if radius < 2.5 * best.outline.radius:
            fine = _search(fixed, place, moving, fine, radius, 1.0, rigid)
    return Placement(fine.outline, fine.turn, best.likeness)


def _search(
    fixed: Photo, place: Placement, moving: Photo, start: Placement, radius: int, reach: float, rigid: bool
) -> Placement:
    # A spiral of points over the ball and its outline. The background further out moves differently.
    order = torch.arange(3000.0)[None]
    distance, angle = 1.04 * ((order + 0.5) / 3000).sqrt(), order * 2.399963
    u, v = distance * angle.cos(), distance * angle.sin()
    target, target_weight = _Texture(fixed, place.outline, radius).at(*place.pixels(u, v))
    texture = _Texture(moving, start.outline, radius)

    def likeness(moves: Tensor, within: float = 2.0) -> Tensor:
        values, weight = texture.at(*_moved(start, moves.T[..., None], u, v))
        weight = weight * target_weight * (distance < within)
        energies = (weight * values.square()).sum(1) * (weight * target.square()).sum(1)
        return (weight * values * target).sum(1) / (energies.sqrt() + 1e-9)

    shifts = torch.linspace(-reach, reach, 7)
    rounds = [F.pad(torch.cartesian_prod(shifts, shifts), (0, 2))]
    rounds += [torch.cartesian_prod(*[torch.tensor([0.0, -1, 1])] * 4) * size for size in (0.6, 0.6, 0.3, 0.15, 0.07)]
    move = torch.zeros(4)
    for tries in rounds:
        moves = move + tries * torch.tensor([1, 1, not rigid, not rigid]) / radius
        # A plain ball says nothing of its turn, so moving has a small price.
        move = moves[(likeness(moves) - 1e-3 * (moves * radius).norm(dim=1)).argmax()]
    (dx, dy, growth, turn), old = move.tolist(), start.outline
    outline = Outline(old.x + dx * old.radius, old.y + dy * old.radius, old.radius * (1 + growth))
    # Any two balls share their outline, so only the inside says whether this is the same one.
    return Placement(outline, start.turn + turn, float(likeness(move[None], 0.8)))


def _moved(place: Placement, move: Tensor, u: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
    dx, dy, growth, turn = move
    c, s = (1 + growth) * (turn + place.turn).cos(), (1 + growth) * (turn + place.turn).sin()
    ball = place.outline
    return ball.x + ball.radius * (dx + c * u - s * v), ball.y + ball.radius * (dy + s * u + c * v)


class _Texture:
    """Local contrast around a ball, which exposure does not change, and where it can be trusted."""

    def __init__(self, photo: Photo, ball: Outline, radius: int) -> None:
        self.box, self.step = box_around(ball.x, ball.y, 1.3 * ball.radius, ball.radius / radius)
        radiance, seen = photo.preview(self.box, self.step)
        grey = radiance.mean(1, keepdim=True)
        floor = 1e-3 if photo.limited else 0.01 * float(grey.mean()) + 1e-20
        weight = (seen > 0.99) * grey / (grey + 2 * floor)
        logs = (grey + floor).log()
        around = F.avg_pool2d(torch.cat([logs * seen, seen], 1), 7, 1, 3)
        contrast = torch.tanh(3 * (logs - around[:, :1] / around[:, 1:].clamp(min=1e-6)))
        if photo.limited:
            weight = weight * (radiance.amin(1, keepdim=True) < 0.95)
        self.layers = torch.cat([contrast * (seen > 0.99), weight], 1)

    def at(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        contrast, weight = sample(self.layers, (x - self.box.left) / self.step, (y - self.box.top) / self.step)[0]
        return contrast, weight
