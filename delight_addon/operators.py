"""The Decompose probe button."""

import time
from pathlib import Path
from typing import Any

import bpy

from ..engine.errors import DeLightError
from . import client
from .apply import apply_result
from .preferences import engine_python
from .properties import ProbeChoices


class DELIGHT_OT_decompose_probe(ProbeChoices, bpy.types.Operator):
    """Recover the light and the material from a photograph of a ball, for the world and the active mesh"""

    bl_idname = "delight.decompose_probe"
    bl_label = "Decompose probe"
    bl_options = {"UNDO"}  # noqa: RUF012

    _clicked = False

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        if client.current:
            cls.poll_message_set("A probe is being decomposed")
        return client.current is None

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[Any]:
        self._clicked = True
        if self.filepath:
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def draw(self, context: bpy.types.Context) -> None:
        """The file browser's sidebar."""
        for name in ("apply", "shader"):
            self.layout.prop(self, name)

    def execute(self, context: bpy.types.Context) -> set[Any]:
        """A click goes on in the background. A script waits for the result."""
        # Undo or a deletion may free these while the engine works, so they are looked up again afterwards.
        self._scene = context.scene.session_uid
        self._target = context.view_layer.objects.active and context.view_layer.objects.active.session_uid
        try:
            if not self.filepath:
                raise DeLightError("Choose a photograph of a ball first")
            files = [str(Path(bpy.path.abspath(self.filepath)).absolute())]
            self._job = client.Job(engine_python(context), files, self.engine_options())
        except DeLightError as error:
            return self._fail(error)

        if self._clicked:
            self._timer = context.window_manager.event_timer_add(0.03, window=context.window)
            context.window_manager.modal_handler_add(self)
            return {"RUNNING_MODAL"}
        try:
            while not (outcome := self._step(context)):
                time.sleep(0.005)
            return outcome
        finally:
            self._job.close()

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[Any]:
        if event.type not in ("ESC", "TIMER"):
            return {"PASS_THROUGH"}
        outcome: set[str] | None = {"CANCELLED"}
        try:
            if event.type == "ESC":
                self.report({"INFO"}, "Cancelled")
            elif not (outcome := self._step(context)):
                context.workspace.status_text_set(f"DeLight: {self._job.doing}. Esc cancels")
                _redraw(context)
        finally:
            if outcome:
                self.cancel(context)
        return outcome or {"PASS_THROUGH"}

    def cancel(self, context: bpy.types.Context) -> None:
        """Blender also calls this when it quits or loads another file, and when the file browser is closed."""
        if hasattr(self, "_timer"):
            self._job.close()
            context.window_manager.event_timer_remove(self._timer)
            if context.workspace:
                context.workspace.status_text_set(None)
            _redraw(context)

    def _step(self, context: bpy.types.Context) -> set[str] | None:
        """The operator's outcome, once there is one."""
        try:
            if (folder := self._job.poll()) is None:
                return None
            scene = next((scene for scene in bpy.data.scenes if scene.session_uid == self._scene), context.scene)
            target = next((each for each in bpy.data.objects if each.session_uid == self._target), None)
            if context.mode != "OBJECT":  # the other modes' undo steps do not hold worlds or materials
                bpy.ops.object.mode_set(mode="OBJECT")
            assert scene
            apply_result(folder, scene, target, self.apply, self.shader)
        except DeLightError as error:
            return self._fail(error)
        scene.delight.filepath = self.filepath
        self.report({"INFO"}, scene.delight.summary.replace("\n", ". "))
        for warning in scene.delight.warnings.splitlines():
            self.report({"WARNING"}, warning)
        return {"FINISHED"}

    def _fail(self, error: DeLightError) -> set[str]:
        self.report({"ERROR"}, str(error))
        return {"CANCELLED"}


def _redraw(context: bpy.types.Context) -> None:
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions:
                if area.type == "VIEW_3D" and region.type == "UI":
                    region.tag_redraw()
