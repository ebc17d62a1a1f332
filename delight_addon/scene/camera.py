"""The scene's camera: its plate, its lens, and how a light is turned to suit it."""

import math
from pathlib import Path
from typing import Any

import bpy
from mathutils import Matrix, Quaternion, Vector

from ...engine.names import FULL_FRAME_DIAGONAL


def plate_of(camera: Any) -> Any:
    """Its background image, if it has one."""
    backgrounds = camera.data.background_images if camera and camera.type == "CAMERA" else ()
    return next((each.image for each in backgrounds if each.source == "IMAGE" and each.image), None)


def is_file(image: Any, path: str) -> bool:
    if not (image and path and image.source == "FILE"):
        return False
    return Path(bpy.path.abspath(image.filepath, library=image.library)).resolve() == Path(path).resolve()


def axes_of(camera: Any) -> Matrix:
    bpy.context.view_layer.update()  # a script may have only just moved it
    return camera.matrix_world.to_quaternion().to_matrix()


def tilt(pitch: float, roll: float) -> Matrix:
    """The axes of a camera that heads along +Y, from degrees."""
    return Matrix.Rotation(math.radians(90 + pitch), 3, "X") @ Matrix.Rotation(math.radians(roll), 3, "Z")


def pose_of(axes: Matrix) -> dict[str, float]:
    """The pitch, roll and heading of a camera with these axes, in degrees."""
    x, y, z = axes.row[2]
    pitch = math.degrees(math.atan2(-z, math.hypot(x, y)))
    roll = math.degrees(math.atan2(x, y)) if math.hypot(x, y) > 1e-4 else 0.0
    across = (axes @ tilt(pitch, roll).transposed()).col[0]
    return {"pitch": pitch, "roll": roll, "heading": math.degrees(math.atan2(across.y, across.x))}


def heading_of(scene: Any) -> Matrix:
    return Matrix.Rotation(math.radians(pose_of(axes_of(scene.camera))["heading"] if scene.camera else 0), 3, "Z")


def light_axes(scene: Any, probe: Any) -> Matrix:
    """Level and at the camera's heading, or in its whole pose if it carries this very photo."""
    plate = plate_of(scene.camera)
    if plate and (plate in (probe.image, probe.plate) or is_file(plate, probe.photo)):
        aimed = axes_of(scene.camera) @ Quaternion(probe.aim).to_matrix()
        return aimed @ tilt(probe.result.pitch, probe.result.roll).transposed()
    return heading_of(scene)


def focal_length_of(scene: Any) -> float | None:
    """35 mm equivalent."""
    if scene.camera.data.type != "PERSP":
        return None
    corners: list[Vector] = scene.camera.data.view_frame(scene=scene)
    return FULL_FRAME_DIAGONAL * abs(corners[0].z) / (corners[0] - corners[2]).length
