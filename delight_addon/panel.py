"""The DeLight tab of the 3D view's sidebar."""

import textwrap
from typing import Any

import bpy

from . import client
from .operators import DELIGHT_OT_decompose_probe
from .properties import ProbeChoices

_CHARACTER_PIXELS = 6.4


class _Sidebar(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "DeLight"


class DELIGHT_PT_probe(_Sidebar):
    bl_label = "Probe"

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, context.scene.delight
        assert layout
        layout.prop(settings, "filepath", text="")
        layout.row().prop(settings, "apply", expand=True)
        row = layout.row()
        row.active = settings.apply != "LIGHT"
        row.prop(settings, "shader", expand=True)

        row = layout.row()
        row.scale_y = 1.5
        if job := client.current:
            row.progress(factor=job.share, text=job.doing)
            layout.label(text="Esc cancels")
            return
        button = row.operator(DELIGHT_OT_decompose_probe.bl_idname, icon="SHADING_RENDERED")
        for name in ProbeChoices.__annotations__:
            setattr(button, name, getattr(settings, name))
        _paragraphs(layout, context, settings.summary, "CHECKMARK")
        _paragraphs(layout, context, settings.warnings, "ERROR")


class DELIGHT_PT_photo(_Sidebar):
    bl_label = "About the Photo"
    bl_parent_id = "DELIGHT_PT_probe"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, context.scene.delight
        layout.use_property_split, layout.use_property_decorate = True, False
        for name in ("ball", "mask", "color_space", "focal_length"):
            layout.prop(settings, name)
        for switch, names in (("use_circle", ["circle"]), ("use_pose", ["pitch", "roll"])):
            layout.prop(settings, switch)
            column = layout.column(align=True)
            column.active = getattr(settings, switch)
            for name in names:
                column.prop(settings, name)


def _paragraphs(layout: bpy.types.UILayout, context: bpy.types.Context, text: str, icon: Any) -> None:
    """Labels do not wrap by themselves."""
    if not text:
        return
    width = max(12, int((context.region.width / context.preferences.system.ui_scale - 85) / _CHARACTER_PIXELS))
    column = layout.box().column(align=True)
    for paragraph in text.splitlines():
        for index, line in enumerate(textwrap.wrap(paragraph, width)):
            column.label(text=line, icon="BLANK1" if index else icon, translate=False)
