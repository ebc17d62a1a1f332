"""Where a ball is in a picture, and which pixel mirrors which direction."""

import math
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from ..shading.directions import rotate
from ..shading.perspective import incidence_angle, ray_angle


@dataclass(frozen=True)
class Lens:
    """A pinhole, in pixels."""

    focal: float
    centre_x: float
    centre_y: float


@dataclass(frozen=True)
class Ball:
    """A circle in pixels from the picture's top left corner. Without a lens the ball is taken as distant.

    Under a lens an off-centre ball is an ellipse: the circle has its centre and the mean of its two radii.
    """

    x: float
    y: float
    radius: float
    lens: Lens | None = None

    @property
    def spread(self) -> float:
        """The ball's angular radius, in radians."""
        return self._cone[1]

    @property
    def reach(self) -> float:
        """The ellipse's longer radius, in pixels."""
        return self.radius * 2 / (1 + math.cos(self._cone[0] + self.spread)) if self.lens else self.radius

    @cached_property
    def aim(self) -> Tensor:
        """The axes of a camera turned onto the ball's centre, as columns in the real camera's frame."""
        if self.lens is None:
            return torch.eye(3)
        towards = math.atan2(self.lens.centre_y - self.y, self.x - self.lens.centre_x)
        x, y = self._cone[0] * math.cos(towards), self._cone[0] * math.sin(towards)
        return torch.linalg.matrix_exp(torch.tensor([[0, 0, -x], [0, 0, -y], [x, y, 0]]))

    def pixels(self, directions: Tensor) -> tuple[Tensor, Tensor]:
        """Where the ball mirrors these unit vectors (3, ...), given in the frame of `aim`."""
        x, y, z = directions
        sine = torch.hypot(x, y).clamp(min=1e-12)
        incidence = incidence_angle(torch.atan2(sine, z), self.spread)
        if self.lens is None:
            scale = self.radius * incidence.sin() / sine
            return self.x + scale * x, self.y - scale * y
        scale = ray_angle(incidence, self.spread).tan() / sine
        x, y, z = rotate(self.aim, torch.stack([scale * x, scale * y, -torch.ones_like(x)]))
        return self.lens.centre_x - self.lens.focal * x / z, self.lens.centre_y + self.lens.focal * y / z

    def inset(self, theta: Tensor) -> Tensor:
        """How many pixels inside the outline the ball mirrors these rings."""
        return self.radius * (1 - incidence_angle(theta, self.spread).sin())

    def reframed(self, left: float, top: float, scale: float) -> "Ball":
        """The same ball in a picture that was cropped at this corner and then scaled."""
        lens = self.lens and Lens(
            self.lens.focal * scale, (self.lens.centre_x - left) * scale, (self.lens.centre_y - top) * scale
        )
        return Ball((self.x - left) * scale, (self.y - top) * scale, self.radius * scale, lens)

    @cached_property
    def _cone(self) -> tuple[float, float]:
        """The angle from the lens's axis to the ball's centre, and the ball's angular radius."""
        if self.lens is None:
            return 0.0, 0.0
        offset = math.hypot(self.x - self.lens.centre_x, self.y - self.lens.centre_y) / self.lens.focal
        radius = longer = self.radius / self.lens.focal
        for _ in range(12):
            near, far = math.atan(offset - longer), math.atan(offset + longer)
            tilt, spread = (far + near) / 2, (far - near) / 2
            shorter = math.sin(spread) / math.sqrt(math.cos(tilt) ** 2 - math.sin(spread) ** 2)
            longer *= 2 * radius / (longer + shorter)
        return tilt, spread
