"""What a camera's tags say about exposure and lens."""

import math
from dataclasses import dataclass

from ..names import FULL_FRAME_DIAGONAL

# Width over height of the frames that cameras and phones record.
_FRAME_SHAPES = (4 / 3, 3 / 2, 16 / 9)


@dataclass(frozen=True)
class Exif:
    shutter: float | None = None
    f_number: float | None = None
    iso: float | None = None
    focal_35mm: float | None = None
    recorded_size: tuple[int, int] | None = None

    @property
    def exposure(self) -> float | None:
        """In proportion to the picture's brightness. A missing aperture or ISO is taken as constant."""
        return self.shutter * (self.iso or 100) / (self.f_number or 1) ** 2 if self.shutter else None

    def uncropped_focal(self, width: int, height: int) -> float | None:
        """The 35 mm focal length, if the picture is still a whole frame. Editors keep the tag when they crop."""
        shape = max(width, height) / min(width, height)
        if not any(math.isclose(shape, whole, rel_tol=0.006) for whole in _FRAME_SHAPES):
            return None
        recorded = self.recorded_size
        if recorded and not math.isclose(shape, max(recorded) / min(recorded), rel_tol=0.006):
            return None
        return self.focal_35mm or None


def focal_in_pixels(focal_35mm: float, width: int, height: int) -> float:
    """A 35 mm equivalent is defined by the frame's diagonal."""
    return focal_35mm * math.hypot(width, height) / FULL_FRAME_DIAGONAL
