"""What a user can say about a decomposition or a scan. The fields are the options of the two commands."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os import PathLike

from .errors import DeLightError
from .names import METHODS, SCAN_METHODS

FilePath = str | PathLike[str]
Report = Callable[[float, str], None]  # the share done, and what is being done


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
    exposure: float | None = None  # shutter times ISO over aperture squared, at which the map is to be written

    def __post_init__(self) -> None:
        _check_method(self.method, METHODS)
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


@dataclass(frozen=True)
class ScanOptions:
    method: str = "default"
    lights: FilePath | None = None
    circle: tuple[float, float, float] | None = None
    mask: FilePath | None = None
    grey_card: tuple[float, float, float] | None = None
    color_space: str | None = None
    directx: bool = False

    def __post_init__(self) -> None:
        _check_method(self.method, SCAN_METHODS)
        for circle in filter(None, (self.circle, self.grey_card)):
            if not all(0 <= value < 1e5 for value in circle) or circle[2] < 2:
                raise DeLightError("a circle is X Y R in pixels, from the top left, with a radius of 2 or more")


def _check_method(method: str, methods: dict[str, str]) -> None:
    if method not in methods:
        raise DeLightError(f"unknown method {method!r}: choose from {', '.join(methods)}")
