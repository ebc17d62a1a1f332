"""The base of every operator that needs the engine: a click goes on in the background, and a script waits."""

from pathlib import Path
from typing import Any

import bpy

from ...engine.errors import DeLightError
from .. import client
from ..runtime import runtime

NO_UNDO: set[Any] = set()


class JobOperator(bpy.types.Operator):
    bl_options = {"UNDO"}  # noqa: RUF012

    _clicked = False
    _timer: Any = None

    def request(self, context: bpy.types.Context, folder: Path) -> tuple[str, dict[str, Any]]:
        """A function of `engine.services` and its arguments. Files for it go in `folder`."""
        raise NotImplementedError

    def finish(self, context: bpy.types.Context, answer: Any) -> None:
        """Undo may have freed whatever `request` saw, so only plain data is kept between the two."""
        raise NotImplementedError

    def tidy(self) -> None:
        """Called last, however the job ended."""

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        if client.current:
            cls.poll_message_set("DeLight is busy")
        return client.current is None

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[Any]:
        self._clicked = True
        return self.execute(context)

    def execute(self, context: bpy.types.Context) -> set[Any]:
        context.window_manager.delight_error = ""
        self._scene = context.scene.session_uid
        self._target = context.view_layer.objects.active and context.view_layer.objects.active.session_uid
        self._job = None
        try:
            self._job = client.Job(runtime())
            self._job.send(*self.request(context, self._job.folder))
            if self._clicked:
                self._timer = context.window_manager.event_timer_add(0.03, window=context.window)
                context.window_manager.modal_handler_add(self)
                return {"RUNNING_MODAL"}
            self._job.wait()
            return self._finished(context)
        except (DeLightError, OSError) as error:
            return self._failed(context, error)
        finally:
            if self._timer is None:
                self.cancel(context)

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[Any]:
        if event.type not in ("ESC", "TIMER"):
            return {"PASS_THROUGH"}
        assert self._job
        outcome = {"CANCELLED"}
        try:
            if event.type == "ESC" or client.current is not self._job:
                self.report({"INFO"}, "Cancelled")
            elif self._job.poll():
                outcome = self._finished(context)
            else:
                context.workspace.status_text_set(f"DeLight: {self._job.doing}. Esc cancels")
                outcome = {"PASS_THROUGH"}
        except (DeLightError, OSError) as error:
            self._failed(context, error)
        finally:
            if "PASS_THROUGH" not in outcome:
                self.cancel(context)
            redraw(context)
        return outcome

    def cancel(self, context: bpy.types.Context) -> None:
        """Blender also calls this when it quits or loads another file, and when a file browser is closed."""
        job = getattr(self, "_job", None)
        if job and client.current in (job, None):
            job.close()
        self.tidy()
        if self._timer:
            context.window_manager.event_timer_remove(self._timer)
            if context.workspace:
                context.workspace.status_text_set(None)

    def scene(self, context: bpy.types.Context) -> Any:
        """The one in which the job began, if it is still there."""
        return next((scene for scene in bpy.data.scenes if scene.session_uid == self._scene), context.scene)

    def target(self) -> Any:
        return next((each for each in bpy.data.objects if each.session_uid == self._target), None)

    def tell(self, done: list[str], warnings: list[str]) -> None:
        self.report({"INFO"}, ". ".join(done))
        for warning in warnings:
            self.report({"WARNING"}, warning)

    def _finished(self, context: bpy.types.Context) -> set[str]:
        assert self._job
        if context.mode != "OBJECT" and "UNDO" in self.bl_options:  # other modes' undo steps hold no worlds
            bpy.ops.object.mode_set(mode="OBJECT")
        self.finish(context, self._job.answer)
        return {"FINISHED"}

    def _failed(self, context: bpy.types.Context, error: Exception) -> set[str]:
        context.window_manager.delight_error = str(error)
        self.report({"ERROR"}, str(error))
        return {"CANCELLED"}


class DELIGHT_OT_cancel(bpy.types.Operator):
    """Stop what DeLight is doing"""

    bl_idname = "delight.cancel"
    bl_label = "Cancel"

    def execute(self, context: bpy.types.Context) -> set[Any]:
        client.stop()
        return {"FINISHED"}


def redraw(context: bpy.types.Context) -> None:
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions:
                if region.type == "UI" or area.type == "PREFERENCES":
                    region.tag_redraw()
