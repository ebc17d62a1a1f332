"""Marking a photo in the Image Editor: drag a circle over the ball, and paint over what is to be left out."""

import math
from pathlib import Path
from typing import Any

import bpy
import gpu
from bpy.props import StringProperty
from gpu_extras.presets import draw_circle_2d

from ..scene.color import SRGB
from ..scene.images import discard_unused, packed_image
from ..scene.sources import source_of
from .choices import FRESH
from .jobs import JobOperator

_LARGEST = 2048


class DELIGHT_OT_mark_ball(JobOperator):
    """Show an upright copy of the photo in the Image Editor, with the ball that was found, to correct or to mask"""

    bl_idname = "delight.mark_ball"
    bl_label = "Mark Ball"

    image: StringProperty(description="Make this image the source first", **FRESH)

    def request(self, context: bpy.types.Context, folder: Path) -> tuple[str, dict[str, Any]]:
        settings = context.scene.delight
        if self.image:
            settings.source, settings.image = "IMAGE", self.image
        source = source_of(settings, context, folder)
        color_space = settings.engine_options()["color_space"] or source.options.get("color_space")
        return "plate", {"file": source.files[0], "color_space": color_space, "largest": _LARGEST}

    def finish(self, context: bpy.types.Context, answer: dict[str, Any]) -> None:
        settings = self.scene(context).delight
        if not settings.marked:  # which may have paint on it
            discard_unused(*(image for image in bpy.data.images if image.get("delight marks")))
            settings.marked = packed_image("DeLight Marks", Path(answer["file"]), SRGB)
            settings.unmarked = packed_image(".DeLight Unmarked", Path(answer["file"]), SRGB)
            settings.marked["delight marks"] = settings.unmarked["delight marks"] = True
        settings.marked_step, settings.marked_size = answer["step"], answer["size"]
        if not settings.use_circle:
            settings.circle = answer["circle"] or (0, 0, 0)
        if not bpy.app.background:
            show_image(context, settings.marked)


class DELIGHT_OT_drag_circle(bpy.types.Operator):
    """Drag across the ball, from one edge to the opposite one"""

    bl_idname = "delight.drag_circle"
    bl_label = "Drag Circle"
    bl_options = {"UNDO"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return is_marking(context)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[Any]:
        settings = context.scene.delight
        self._before = settings.use_circle, tuple(settings.circle)
        self._start: tuple[float, float] | None = None
        context.window.cursor_modal_set("CROSSHAIR")
        context.workspace.status_text_set("Drag across the ball, from edge to edge. Esc cancels")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[Any]:
        settings = context.scene.delight
        if event.type in ("ESC", "RIGHTMOUSE") or not is_marking(context):
            settings.use_circle, settings.circle = self._before
            return self._end(context, "CANCELLED")
        if event.type not in ("LEFTMOUSE", "MOUSEMOVE"):
            return {"PASS_THROUGH"}  # so that the view can be zoomed
        region = next(region for region in context.area.regions if region.type == "WINDOW")
        u, v = region.view2d.region_to_view(event.mouse_x - region.x, event.mouse_y - region.y)
        width, height = _extent(settings)
        x, y = u * width, (1 - v) * height
        if event.type == "LEFTMOUSE" and event.value == "PRESS":
            self._start = x, y
        elif self._start:
            settings.use_circle = True
            settings.circle = (x + self._start[0]) / 2, (y + self._start[1]) / 2, math.dist((x, y), self._start) / 2
            context.area.tag_redraw()
            if event.type == "LEFTMOUSE":
                return self._end(context, "FINISHED")
        return {"RUNNING_MODAL"}

    def _end(self, context: bpy.types.Context, outcome: str) -> set[Any]:
        context.window.cursor_modal_restore()
        context.workspace.status_text_set(None)
        if context.area:
            context.area.tag_redraw()
        return {outcome}


def is_marking(context: bpy.types.Context) -> bool:
    marked = context.scene.delight.marked
    return bool(marked and getattr(context.space_data, "image", None) == marked)


def draw_circle() -> None:
    """Green for the ball that was found, and orange for the user's own."""
    context = bpy.context
    settings = context.scene.delight
    if is_marking(context) and settings.circle[2]:
        (x, y, radius), (width, height) = settings.circle, _extent(settings)
        centre, edge = (
            context.region.view2d.view_to_region(at / width, 1 - y / height, clip=False) for at in (x, x + radius)
        )
        gpu.state.line_width_set(2)
        draw_circle_2d(
            tuple(centre),
            (1, 0.6, 0.1, 1) if settings.use_circle else (0.2, 1, 0.3, 1),
            edge[0] - centre[0],
            segments=128,
        )
        gpu.state.line_width_set(1)


def show_image(context: Any, image: Any) -> None:
    """In an Image Editor, split off the largest area if there is none."""
    areas = context.window.screen.areas
    if not (editor := next((area for area in areas if area.ui_type == "IMAGE_EDITOR"), None)):
        before = set(areas)
        with context.temp_override(area=max(areas, key=lambda area: area.width * area.height)):
            bpy.ops.screen.area_split(direction="VERTICAL", factor=0.49)
        editor = next(area for area in areas if area not in before)
        editor.ui_type = "IMAGE_EDITOR"
    editor.spaces.active.image, editor.spaces.active.show_region_ui = image, True
    bpy.app.timers.register(_fit_view, first_interval=0.05)  # a new area has no size until it is drawn


def _fit_view() -> None:
    for window in bpy.context.window_manager.windows:
        if area := next((each for each in window.screen.areas if each.ui_type == "IMAGE_EDITOR"), None):
            region = next(each for each in area.regions if each.type == "WINDOW")
            with bpy.context.temp_override(window=window, area=area, region=region):
                bpy.ops.image.view_all(fit_view=True)


def _extent(settings: Any) -> tuple[float, float]:
    """The copy's size, in the photo's pixels."""
    return settings.marked.size[0] * settings.marked_step, settings.marked.size[1] * settings.marked_step
