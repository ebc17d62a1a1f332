"""The DeLight tab of the 3D view's and the Image Editor's sidebars."""

from typing import Any

import bpy

from .. import client
from ..runtime import needs_install
from ..scene.world import is_adjustable
from .marking import is_marking
from .preferences import draw_install
from .widgets import draw_status, optional, paragraphs, split_layout

_CLOSED: set[Any] = {"DEFAULT_CLOSED"}


class _Sidebar(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "DeLight"


class DELIGHT_PT_probe(_Sidebar):
    bl_label = "Probe"

    def draw(self, context: Any) -> None:
        layout, settings = self.layout, context.scene.delight
        row = layout.row(align=True)
        row.prop(settings, "source", text="", icon_only=settings.source in ("FILE", "IMAGE", "MATCAP"))
        if settings.source == "FILE":
            row.prop(settings, "filepath", text="")
        elif settings.source == "IMAGE":
            row.prop_search(settings, "image", bpy.data, "images", text="")
        elif settings.source == "MATCAP":
            row.menu("DELIGHT_MT_matcaps", text=settings.matcap or "Choose")
        row = layout.row()
        row.active = not settings.use_world
        row.prop(settings, "apply", expand=True)
        _main_button(layout, context, "delight.decompose_probe", "SHADING_RENDERED")
        if not context.window_manager.delight_error:
            paragraphs(layout, context, settings.summary, "CHECKMARK")


class DELIGHT_MT_matcaps(bpy.types.Menu):
    bl_label = "Matcap"

    def draw(self, context: Any) -> None:
        for light in context.preferences.studio_lights:
            if light.type == "MATCAP" and light.path:
                choice = self.layout.operator("wm.context_set_string", text=light.name, translate=False)
                choice.data_path, choice.value = "scene.delight.matcap", light.name


class DELIGHT_PT_options(_Sidebar):
    bl_label, bl_parent_id, bl_options = "Options", "DELIGHT_PT_probe", _CLOSED

    def draw(self, context: Any) -> None:
        layout, settings = split_layout(self), context.scene.delight
        layout.operator("delight.mark_ball", icon="MESH_CIRCLE")
        for name in ("shader", "lamps", "use_world", "ball"):
            layout.prop(settings, name)
        count = len(settings.files)
        row = layout.row()
        row.enabled = settings.source == "FILE"
        row.operator(
            "delight.more_photos", text=f"Other Photos ({count})" if count else "Other Photos", icon="RENDERLAYERS"
        )
        for name in ("bracket", "together", "mask", "normals", "color_space", "focal_length"):
            layout.prop(settings, name)
        optional(layout, settings, "use_circle", "circle")
        optional(layout, settings, "use_pose", "pitch", "roll")
        layout.prop(settings, "method")


class DELIGHT_UL_probes(bpy.types.UIList):
    def draw_item(self, context: Any, layout: Any, data: Any, item: Any, icon: int, owner: Any, name: str) -> None:  # type: ignore[override]
        layout.prop(item, "name", text="", emboss=False, icon_value=_icon(item))
        if item.world and item.world == context.scene.world:
            layout.label(icon="WORLD")


class DELIGHT_PT_result(_Sidebar):
    bl_label = "Results"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        settings = context.scene.delight
        if not (probe := settings.probe):
            layout.operator("delight.load_result", icon="FILEBROWSER")
            return
        row = layout.row()
        row.template_list("DELIGHT_UL_probes", "", settings, "probes", settings, "active", rows=2)
        column = row.column(align=True)
        for name, icon in (("load_result", "ADD"), ("forget_probe", "REMOVE"), ("show_sheet", "IMAGE")):
            column.operator(f"delight.{name}", text="", icon=icon)
        layout.template_icon(
            _icon(probe), scale=min(14, context.region.width / context.preferences.system.ui_scale / 25)
        )
        result = probe.result
        kind = "Metal" if result.principled.metallic > 0.5 else "Non-metal"
        layout.label(
            text=f"{kind}, roughness {result.principled.roughness:.2f}, fit {result.fit_error:.0%}", translate=False
        )
        paragraphs(layout, context, "\n".join(result.warnings), "ERROR")
        _buttons(layout, ("use_light", "WORLD"), ("use_material", "MATERIAL"))
        layout.operator("delight.set_up_shot", icon="OUTLINER_OB_CAMERA")
        layout.operator("delight.reference_balls", icon="SPHERE")


class _OfResult(_Sidebar):
    bl_parent_id, bl_options = "DELIGHT_PT_result", _CLOSED

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.scene.delight.probe)


class DELIGHT_PT_adjust(_OfResult):
    bl_label = "Adjust"

    def draw(self, context: Any) -> None:
        layout, world = split_layout(self), context.scene.world
        if is_adjustable(world):
            column = layout.column(align=True)
            for name in ("exposure", "rotation", "pitch"):
                column.prop(world.delight, name)
            layout.operator("delight.remove_lamps" if world.delight.lamps else "delight.add_lamps", icon="LIGHT_SUN")
        layout.operator("delight.align_world", icon="VIEW_CAMERA")
        material = context.object and context.object.active_material
        if material and material.delight.applied[6]:
            column = layout.column(align=True)
            for name in ("diffuse", "specular", "gloss"):
                column.prop(material.delight, name)


class DELIGHT_PT_export(_OfResult):
    bl_label = "Export"

    def draw(self, context: Any) -> None:
        _buttons(self.layout, ("export_light", "EXPORT"), ("bake_matcap", "MATSPHERE"))


class DELIGHT_PT_scan(_Sidebar):
    bl_label, bl_options = "Scan Surface", _CLOSED

    def draw(self, context: Any) -> None:
        layout, scan = self.layout, context.scene.delight.scan
        layout.prop(scan, "directory", text="")
        row = layout.row()
        row.prop(scan, "plane")
        row.prop(scan, "lamps")
        _main_button(layout, context, "delight.scan_surface", "TEXTURE")
        paragraphs(layout, context, scan.warnings, "ERROR")
        paragraphs(layout, context, scan.summary, "DOT")


class DELIGHT_PT_scan_options(_Sidebar):
    bl_label, bl_parent_id, bl_options = "Options", "DELIGHT_PT_scan", _CLOSED

    def draw(self, context: Any) -> None:
        layout, scan = split_layout(self), context.scene.delight.scan
        for name in ("lights", "estimate", "mask", "color_space"):
            layout.prop(scan, name)
        optional(layout, scan, "use_circle", "circle")
        optional(layout, scan, "use_grey_card", "grey_card")
        layout.prop(scan, "method")


class DELIGHT_PT_marking(_Sidebar):
    bl_label, bl_space_type = "Ball", "IMAGE_EDITOR"  # type: ignore[assignment]

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.space_data.image)

    def draw(self, context: Any) -> None:
        layout, settings = self.layout, context.scene.delight
        if not is_marking(context):
            layout.operator(
                "delight.mark_ball", text="Use as Probe", icon="MESH_CIRCLE"
            ).image = context.space_data.image.name
            draw_status(layout, context)
            return
        layout.operator("delight.drag_circle", icon="MESH_CIRCLE")
        optional(layout, settings, "use_circle", "circle")
        row = layout.row(align=True)
        row.prop_enum(context.space_data, "ui_mode", "VIEW")
        row.prop_enum(context.space_data, "ui_mode", "PAINT", text="Paint Mask")
        paragraphs(
            layout, context, "Paint over stands and fingers, in a colour that stands out. This is a copy.", "INFO"
        )
        _main_button(layout, context, "delight.decompose_probe", "SHADING_RENDERED")


def _main_button(layout: Any, context: Any, operator: str, icon: str) -> None:
    if not client.current and needs_install():
        draw_install(layout, context)
    elif not client.current:
        row = layout.row()
        row.scale_y = 1.5
        row.operator(operator, icon=icon).use_panel = True
    draw_status(layout, context)


def _buttons(layout: Any, *buttons: tuple[str, str]) -> None:
    row = layout.row(align=True)
    for name, icon in buttons:
        row.operator(f"delight.{name}", icon=icon)


def _icon(probe: Any) -> int:
    return int(probe.sheet.preview.icon_id) if probe.sheet and probe.sheet.preview else 0
