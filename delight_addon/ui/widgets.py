"""Pieces that several panels draw."""

import textwrap
from typing import Any

import bpy

from .. import client

_CHARACTER_PIXELS = 6.4


def paragraphs(layout: Any, context: bpy.types.Context, text: str, icon: str) -> None:
    """Labels do not wrap by themselves."""
    if not text:
        return
    width = max(12, int((context.region.width / context.preferences.system.ui_scale - 85) / _CHARACTER_PIXELS))
    column = layout.box().column(align=True)
    column.alert, column.scale_y = icon == "CANCEL", 0.85
    for paragraph in text.splitlines():
        for index, line in enumerate(textwrap.wrap(paragraph, width)):
            column.label(text=line, icon="BLANK1" if index else icon, translate=False)


def draw_status(layout: Any, context: bpy.types.Context) -> None:
    """The running job, or the last one's error."""
    if job := client.current:
        row = layout.row(align=True)
        row.scale_y = 1.5
        row.progress(factor=job.share, text=job.doing)
        row.operator("delight.cancel", text="", icon="X")
    paragraphs(layout, context, context.window_manager.delight_error, "CANCEL")


def split_layout(panel: Any) -> Any:
    panel.layout.use_property_split, panel.layout.use_property_decorate = True, False
    return panel.layout


def optional(layout: Any, owner: Any, switch: str, *names: str) -> None:
    """Values that count only while their checkbox is ticked."""
    layout.prop(owner, switch)
    column = layout.column(align=True)
    column.active = getattr(owner, switch)
    for name in names:
        column.prop(owner, name)
