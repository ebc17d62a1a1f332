"""The axes, and the one grid on which every function of direction is stored.

A *map* is a tensor (..., channels, rows, 2 * rows) in Cycles' equirectangular layout. In the world frame (Z up) it is a
panorama. In the camera frame (x right, y up, z towards the camera) the same layout is the *polar* grid: each row is a
ring about the view axis, and row 0 is what a mirror ball shows at its centre.
"""

import math

import torch
from torch import Tensor


def ring_angles(rows: int) -> Tensor:
    """Angle of each row from +z: (rows, 1)."""
    return ((torch.arange(rows) + 0.5) * (math.pi / rows))[:, None]


def azimuths(columns: int) -> Tensor:
    """Angle of each column from +x towards +y: (columns,)."""
    return math.pi - (torch.arange(columns) + 0.5) * (2 * math.pi / columns)


def cell_directions(rows: int, band: slice = slice(None)) -> Tensor:
    """Unit vector through each cell of a map, or of a band of its rows: (3, rows, 2 * rows)."""
    return directions_at(ring_angles(rows)[band], azimuths(2 * rows))


def directions_at(theta: Tensor, phi: Tensor) -> Tensor:
    """Unit vectors (3, ...) from ring angles and azimuths."""
    return torch.stack(torch.broadcast_tensors(theta.sin() * phi.cos(), theta.sin() * phi.sin(), theta.cos()))


def cell_shares(rows: int) -> Tensor:
    """Each cell's share of the sphere, which is also its share of a distant ball's picture: (rows, 1)."""
    sines = ring_angles(rows).sin()
    return sines / (sines.sum() * 2 * rows)


def mean(values: Tensor) -> Tensor:
    """The mean of a map over the sphere: (..., 1, 1)."""
    return (values * cell_shares(values.shape[-2]).to(values)).sum((-2, -1), keepdim=True)


def mirrored(polar: Tensor) -> Tensor:
    """A polar map with left and right swapped."""
    return polar.flip(-1).roll(polar.shape[-2], -1)


def peak_of(values: Tensor) -> tuple[Tensor, Tensor]:
    """The direction (3,) of a grey map's greatest cell, and every cell's angle from it (rows, 2 * rows)."""
    directions = cell_directions(values.shape[-2])
    peak = directions.flatten(1)[:, values.argmax()]
    return peak, torch.tensordot(peak, directions, 1).clamp(-1, 1).acos()


def angles_of(directions: Tensor) -> tuple[Tensor, Tensor]:
    """Ring angle and azimuth of vectors (3, ...)."""
    x, y, z = directions
    return torch.atan2(torch.hypot(x, y), z), torch.atan2(y, x)


def rotate(rotation: Tensor, vectors: Tensor) -> Tensor:
    """Apply a 3 x 3 matrix to vectors (3, ...)."""
    return torch.tensordot(rotation.to(vectors), vectors, 1)


def camera_to_world(pitch: float = 0.0, roll: float = 0.0, heading: float = 0.0) -> Tensor:
    """The camera's axes as columns, from degrees. All zero is Blender's front view, looking along +Y.

    Negative pitch looks down. Positive roll and heading turn the camera anticlockwise, seen from behind and from above.
    """
    return _about_z(heading) @ _about_x(90 + pitch) @ _about_z(roll)


def pitch_and_roll(up: Tensor) -> tuple[float, float]:
    """The degrees at which a camera sees the world's up axis as this vector."""
    x, y, z = up.tolist()
    return math.degrees(math.atan2(-z, math.hypot(x, y))), math.degrees(math.atan2(x, y))


def _about_x(degrees: float) -> Tensor:
    c, s = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return torch.tensor([[1, 0, 0], [0, c, -s], [0, s, c]])


def _about_z(degrees: float) -> Tensor:
    c, s = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return torch.tensor([[c, -s, 0], [s, c, 0], [0, 0, 1]])
