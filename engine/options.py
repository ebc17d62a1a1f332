"""What a user can say about a decomposition. The fields are the options of `delight decompose`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike

from .errors import DeLightError
from .names import METHODS

FilePath = str | PathLike[str]


@dataclass(frozen=True)
class Options:
    method: str = "default"
    circles: Sequence[tuple[float, float, float]] = ()
    materials: Sequence[FilePath] = ()
    mask: FilePath | None = None
    normals: FilePath | None = None
    light: FilePath | None = None
    color_space: str | None = None
    focal_length: float | None = None
    pitch: float | None = None
    roll: float | None = None
    bracket: bool = False
    together: bool = False

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise DeLightError(f"unknown method {self.method!r}: choose from {', '.join(METHODS)}")
        if self.pitch is not None and not -90 <= self.pitch <= 90:
            raise DeLightError(f"the pitch must be from -90 to 90 degrees, not {self.pitch:g}")
        if self.roll is not None and not math.isfinite(self.roll):
            raise DeLightError(f"the roll must be a number of degrees, not {self.roll:g}")
        if self.focal_length is not None and not 5 <= self.focal_length <= 1e5:
            raise DeLightError(f"the focal length must be at least 5 mm (35 mm equivalent), not {self.focal_length:g}")
        if self.normals and (self.circles or self.bracket or self.together):
            raise DeLightError("--normals describes one picture, and takes no --circle, --bracket or --together")
        if self.light and self.materials:
            raise DeLightError("with both --light and --material nothing is left to find: `delight render` draws them")
