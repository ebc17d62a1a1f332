"""What can be done with a stored result."""

import shutil
from pathlib import Path
from typing import Any

import bpy
from bpy.props import IntProperty, StringProperty
from bpy_extras.io_utils import ExportHelper
from mathutils import Matrix

from ...engine.errors import DeLightError
from ...engine.folders import digest
from ..scene import library, shot, world
from ..scene.camera import axes_of, light_axes, pose_of, tilt
from ..scene.color import LINEAR, SRGB
from ..scene.edits import seal, untouched
from ..scene.images import as_file, packed_image
from ..scene.lamps import add_lamps, remove_lamps
from ..scene.material import values_of
from .choices import FOLDER
from .jobs import NO_UNDO, JobOperator
from .marking import show_image


class _OnProbe(bpy.types.Operator):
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


class DELIGHT_OT_load_result(_OnProbe):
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


class DELIGHT_OT_forget_probe(_OnProbe):
    """Remove this result from the list. Its world and material stay while they are in use"""

    bl_idname = "delight.forget_probe"
    bl_label = "Remove Result"

    def act(self, context: Any, probe: Any) -> None:
        library.forget(context.scene)


class DELIGHT_OT_show_sheet(_OnProbe):
    """Show this result's whole sheet in the Image Editor"""

    bl_idname = "delight.show_sheet"
    bl_label = "Show Sheet"

    def act(self, context: Any, probe: Any) -> None:
        show_image(context, probe.sheet)


class DELIGHT_OT_use_light(_OnProbe):
    """Light the scene with this result"""

    bl_idname = "delight.use_light"
    bl_label = "Use Light"

    def act(self, context: Any, probe: Any) -> None:
        library.use_light(context.scene, probe)


class DELIGHT_OT_use_material(_OnProbe):
    """Put this result's material on the selected objects"""

    bl_idname = "delight.use_material"
    bl_label = "Use Material"

    def act(self, context: Any, probe: Any) -> None:
        material = library.material_of(probe, context.scene.delight.shader)
        obstacles = [library.assign(each, material) for each in context.selected_objects or [context.object]]
        if all(obstacles):
            raise DeLightError(f"The material was not assigned: {obstacles[0]}")


class DELIGHT_OT_align_world(_OnProbe):
    """Turn this result's light to the camera's heading, or to its whole pose if it carries the photo as its plate"""

    bl_idname = "delight.align_world"
    bl_label = "Align to Camera"

    def act(self, context: Any, probe: Any) -> None:
        _align(context.scene, probe)


class DELIGHT_OT_reference_balls(_OnProbe):
    """Add a chrome, a recovered and a grey ball on a shadow catcher, at the 3D cursor"""

    bl_idname = "delight.reference_balls"
    bl_label = "Add Reference Balls"

    def act(self, context: Any, probe: Any) -> None:
        scene = context.scene
        shot.add_balls(scene, library.material_of(probe, scene.delight.shader), scene.cursor.location.copy())


class DELIGHT_OT_export_light(ExportHelper, _OnProbe):  # type: ignore[misc]
    """Save this result's map, with its lamps in it"""

    bl_idname = "delight.export_light"
    bl_label = "Export EXR"
    bl_options = NO_UNDO
    filename_ext = ".exr"

    def act(self, context: Any, probe: Any) -> None:
        source, path = as_file(probe.environment, Path(bpy.app.tempdir))[0], Path(bpy.path.abspath(self.filepath))
        shutil.copyfile(source, path)


class DELIGHT_OT_set_up_shot(JobOperator):
    """Make the photo's camera, its plate, a shadow catcher and the composite, lit by this result"""

    bl_idname = "delight.set_up_shot"
    bl_label = "Set Up Shot"

    def request(self, context: bpy.types.Context, folder: Path) -> tuple[str, dict[str, Any]]:
        probe = context.scene.delight.probe
        if not probe or not (image := probe.plate or probe.image or probe.photo):
            raise DeLightError("Decompose the photograph in this file first: a shot needs the photo itself")
        self._key = probe.key
        file, space = (image, probe.color_space) if isinstance(image, str) else as_file(image, folder, probe.as_shown)
        return "plate", {"file": str(file), "color_space": space or None}

    def finish(self, context: bpy.types.Context, answer: dict[str, Any]) -> None:
        scene, path = self.scene(context), Path(answer["file"])
        if not (probe := next((each for each in scene.delight.probes if each.key == self._key), None)):
            raise DeLightError("The result was removed meanwhile")
        probe.plate = probe.plate or packed_image(
            f"DeLight {probe.name} plate", path, LINEAR if path.suffix == ".exr" else SRGB
        )
        shot.set_up_shot(scene, probe)
        _align(scene, probe)
        if not probe.result.view.focal_length:
            self.report(
                {"WARNING"}, "The focal length is unknown, so a long lens was assumed. Give it, and decompose again"
            )


class DELIGHT_OT_add_lamps(JobOperator):
    """Move the world's suns and small bright sources into Sun lamps, for crisp shadows"""

    bl_idname = "delight.add_lamps"
    bl_label = "Make Sun Lamps"

    def request(self, context: bpy.types.Context, folder: Path) -> tuple[str, dict[str, Any]]:
        self._world = _own_world(context.scene).session_uid
        return "lamps", {"light": str(as_file(context.scene.world.delight.whole, folder)[0])}

    def finish(self, context: bpy.types.Context, answer: dict[str, Any]) -> None:
        owner = next((each for each in bpy.data.worlds if each.session_uid == self._world), None)
        scene = self.scene(context)
        # The map alone does not say that a rough ball's bright spots were only guesses.
        sunless = any(probe.world == owner and not probe.result.lights for probe in scene.delight.probes)
        if answer["lamps"] and not sunless and world.is_adjustable(owner):
            add_lamps(scene, owner, answer)
        else:
            self.report({"INFO"}, "This light has no sun or small bright source")


class DELIGHT_OT_remove_lamps(bpy.types.Operator):
    """Remove the world's Sun lamps, and put their light back into its map"""

    bl_idname = "delight.remove_lamps"
    bl_label = "Remove Sun Lamps"
    bl_options = {"UNDO"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return world.is_adjustable(context.scene.world)

    def execute(self, context: bpy.types.Context) -> set[Any]:
        remove_lamps(context.scene.world)
        return {"FINISHED"}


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
        scene, light = context.scene, _own_world(context.scene)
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


def _own_world(scene: Any) -> Any:
    if not world.is_adjustable(scene.world):
        raise DeLightError("The scene's world is not one of DeLight's: press Use Light first")
    return scene.world


def _align(scene: Any, probe: Any) -> None:
    light = library.use_light(scene, probe)
    pristine = untouched(light)
    world.orient(_own_world(scene), light_axes(scene, probe))
    if pristine:
        seal(light)
