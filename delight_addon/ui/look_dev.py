"""Staging a result: its shot, its reference balls, its alignment and its lamps."""

from pathlib import Path
from typing import Any

import bpy

from ...engine.errors import DeLightError
from ..scene import library, shot, world
from ..scene.camera import light_axes
from ..scene.color import LINEAR, SRGB
from ..scene.edits import seal, untouched
from ..scene.images import as_file, packed_image
from ..scene.lamps import add_lamps, remove_lamps
from .jobs import JobOperator
from .results import OnProbe

_NO_LAMPS = "This light has no sun or small bright source"


class DELIGHT_OT_align_world(OnProbe):
    """Turn this result's light to the camera's heading, or to its whole pose if it carries the photo as its plate"""

    bl_idname = "delight.align_world"
    bl_label = "Align to Camera"

    def act(self, context: Any, probe: Any) -> None:
        _align(context.scene, probe)


class DELIGHT_OT_reference_balls(OnProbe):
    """Add a chrome, a recovered and a grey ball on a shadow catcher, at the 3D cursor"""

    bl_idname = "delight.reference_balls"
    bl_label = "Add Reference Balls"

    def act(self, context: Any, probe: Any) -> None:
        scene = context.scene
        shot.add_balls(scene, library.material_of(probe, scene.delight.shader), scene.cursor.location.copy())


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

    def execute(self, context: bpy.types.Context) -> set[Any]:
        # The map alone does not say that a rough ball's bright spots were only guesses.
        owners = [probe for probe in context.scene.delight.probes if probe.world and probe.world == context.scene.world]
        if owners and not owners[0].result.lights:
            self.report({"INFO"}, _NO_LAMPS)
            return {"FINISHED"}
        return super().execute(context)

    def request(self, context: bpy.types.Context, folder: Path) -> tuple[str, dict[str, Any]]:
        self._world = world.adjustable(context.scene).session_uid
        return "lamps", {"light": str(as_file(context.scene.world.delight.whole, folder)[0])}

    def finish(self, context: bpy.types.Context, answer: dict[str, Any]) -> None:
        owner = next((each for each in bpy.data.worlds if each.session_uid == self._world), None)
        if answer["lamps"] and world.is_adjustable(owner):
            add_lamps(self.scene(context), owner, answer)
        else:
            self.report({"INFO"}, _NO_LAMPS)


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


def _align(scene: Any, probe: Any) -> None:
    light = library.use_light(scene, probe)
    pristine = untouched(light)
    world.orient(world.adjustable(scene), light_axes(scene, probe))
    if pristine:
        seal(light)
