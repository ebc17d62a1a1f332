"""The list of stored results, and putting one to use."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import StringProperty

from ...engine.errors import DeLightError
from ...engine.folders import digest
from ..scene import library
from .choices import FOLDER
from .marking import show_image


class OnProbe(bpy.types.Operator):
    """An operator on the active result that needs no engine."""

    bl_options = {"UNDO"}  # noqa: RUF012

    def act(self, context: Any, probe: Any) -> None:
        raise NotImplementedError

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return context.mode == "OBJECT" and bool(context.scene.delight.probe)

    def execute(self, context: bpy.types.Context) -> set[Any]:
        try:
            self.act(context, context.scene.delight.probe)
        except (DeLightError, OSError) as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}


class DELIGHT_OT_load_result(OnProbe):
    """Add a result folder that the command line or a batch wrote"""

    bl_idname = "delight.load_result"
    bl_label = "Load Result"

    directory: StringProperty(name="Folder", description="A result folder", **FOLDER)

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return context.mode == "OBJECT"

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[Any]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def act(self, context: Any, probe: Any) -> None:
        folder = Path(bpy.path.abspath(self.directory)).resolve()
        library.store(context.scene, folder, folder.name, digest([folder]))


class DELIGHT_OT_forget_probe(OnProbe):
    """Remove this result from the list. Its world and material stay while they are in use"""

    bl_idname = "delight.forget_probe"
    bl_label = "Remove Result"

    def act(self, context: Any, probe: Any) -> None:
        library.forget(context.scene)


class DELIGHT_OT_show_sheet(OnProbe):
    """Show this result's whole sheet in the Image Editor"""

    bl_idname = "delight.show_sheet"
    bl_label = "Show Sheet"

    def act(self, context: Any, probe: Any) -> None:
        show_image(context, probe.sheet)


class DELIGHT_OT_use_light(OnProbe):
    """Light the scene with this result"""

    bl_idname = "delight.use_light"
    bl_label = "Use Light"

    def act(self, context: Any, probe: Any) -> None:
        library.use_light(context.scene, probe)


class DELIGHT_OT_use_material(OnProbe):
    """Put this result's material on the selected objects"""

    bl_idname = "delight.use_material"
    bl_label = "Use Material"

    def act(self, context: Any, probe: Any) -> None:
        material = library.material_of(probe, context.scene.delight.shader)
        obstacles = [library.assign(each, material) for each in context.selected_objects or [context.object]]
        if all(obstacles):
            raise DeLightError(f"The material was not assigned: {obstacles[0]}")
