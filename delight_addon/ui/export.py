"""Saving a light or a matcap as a file."""

import shutil
from pathlib import Path
from typing import Any

import bpy
from bpy.props import IntProperty
from bpy_extras.io_utils import ExportHelper
from mathutils import Matrix

from ...engine.errors import DeLightError
from ..scene import world
from ..scene.camera import axes_of, pose_of, tilt
from ..scene.images import as_file
from ..scene.material import values_of
from .jobs import NO_UNDO, JobOperator
from .results import OnProbe


class DELIGHT_OT_export_light(ExportHelper, OnProbe):  # type: ignore[misc]
    """Save this result's map, with its lamps in it"""

    bl_idname = "delight.export_light"
    bl_label = "Export EXR"
    bl_options = NO_UNDO
    filename_ext = ".exr"

    def act(self, context: Any, probe: Any) -> None:
        source, path = as_file(probe.environment, Path(bpy.app.tempdir))[0], Path(bpy.path.abspath(self.filepath))
        shutil.copyfile(source, path)


class DELIGHT_OT_bake_matcap(ExportHelper, JobOperator):  # type: ignore[misc]
    """Save the active object's material under the scene's DeLight world as a matcap, seen from the camera"""

    bl_idname = "delight.bake_matcap"
    bl_label = "Bake Matcap"
    bl_options = NO_UNDO
    filename_ext = ".exr"

    size: IntProperty(name="Size", description="Pixels", default=512, min=8, max=4096)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> Any:
        self._clicked = True
        ExportHelper.invoke(self, context, event)
        return {"RUNNING_MODAL"}

    def request(self, context: bpy.types.Context, folder: Path) -> tuple[str, dict[str, Any]]:
        scene, light = context.scene, world.adjustable(context.scene)
        if not (values := values_of(context.object and context.object.active_material)):
            raise DeLightError("The active object needs a DeLight material, or a Principled BSDF")
        axes: Matrix = axes_of(scene.camera) if scene.camera else tilt(0, 0)
        return "matcap", {
            "values": values,
            "light": str(as_file(light.delight.whole, folder)[0]),
            "gain": world.strength(light).default_value,
            "size": self.size,
            "pose": pose_of(world.orientation(light).transposed() @ axes),
        }

    def finish(self, context: bpy.types.Context, answer: str) -> None:
        shutil.copyfile(answer, bpy.path.abspath(self.filepath))
