"""The Decompose probe button, and the ways in which files reach it."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, StringProperty

from ...engine.errors import DeLightError
from ...engine.folders import RESULT
from ...engine.pictures import SUFFIXES
from ..scene import library
from ..scene.camera import heading_of
from ..scene.lamps import add_lamps
from ..scene.sampling import render_world
from ..scene.sources import painted_mask, source_of
from .choices import FRESH, HIDDEN, ProbeChoices
from .jobs import JobOperator


class DELIGHT_OT_decompose_probe(ProbeChoices, JobOperator):
    """Recover the light and the material from a photograph of a ball, for the world and the active mesh"""

    bl_idname = "delight.decompose_probe"
    bl_label = "Decompose probe"

    directory: StringProperty(subtype="DIR_PATH", **HIDDEN)
    use_panel: BoolProperty(description="Take the choices from the panel", **HIDDEN)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[Any]:
        self._clicked, choices = True, context.scene.delight if self.use_panel else self
        if len(self.files) > 1 and not (self.bracket or self.together):  # they were dropped
            self.bracket = self.together = True
            return context.window_manager.invoke_props_dialog(self)
        if choices.source != "FILE" or choices.filepath or self.files:
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def draw(self, context: bpy.types.Context) -> None:
        """The file browser's sidebar, and the question about several dropped files."""
        for name in ("bracket", "together") if self.use_panel else ("bracket", "together", "apply", "shader"):
            self.layout.prop(self, name)

    def request(self, context: bpy.types.Context, folder: Path) -> tuple[str, dict[str, Any]]:
        scene, choices = context.scene, self._choices(context.scene.delight)
        self._source = source = source_of(choices, context, folder)
        if len(source.files) > 1 and not (choices.bracket or choices.together):
            raise DeLightError("Several photos were chosen: say whether they are a Bracket, Several Balls, or both")
        options = choices.engine_options()
        options |= {name: value for name, value in source.options.items() if options[name] is None}
        if self.use_panel and (mask := painted_mask(choices, folder)):
            options["mask"] = mask
        if choices.ball == "PROBE":
            if not scene.delight.probe:
                raise DeLightError("There is no active probe whose ball this could be")
            (folder / RESULT).write_text(scene.delight.probe.text, "utf-8")
            options["materials"] = [str(folder / RESULT)]
        if choices.use_world:
            options |= {"light": str(folder / "world.exr"), "materials": []}
            render_world(scene.world, heading_of(scene), folder / "world.exr")
        self._parts, self._shader = "MATERIAL" if choices.use_world else choices.apply, choices.shader
        self._color_space = options["color_space"] or ""
        with_lamps = choices.lamps and self._parts != "MATERIAL"
        return "decompose", {"files": source.files, "options": options, "with_lamps": with_lamps}

    def finish(self, context: bpy.types.Context, answer: dict[str, Any]) -> None:
        scene, source = self.scene(context), self._source
        probe = library.store(scene, Path(answer["folder"]), source.name, source.key)
        probe.aim = source.aim
        if not (probe.plate and probe.plate.name == source.image):
            probe.image, probe.color_space = bpy.data.images.get(source.image), self._color_space
            probe.as_shown = "pitch" in source.options  # as a plate is
            files = [] if source.image else source.files
            probe.photo = next((file for file in files if Path(file).name == probe.result.balls[0].file), "")
        done = library.apply(scene, probe, self.target(), self._parts, self._shader)
        if answer["split"]:
            add_lamps(scene, probe.world, answer["split"])
        scene.delight.summary = "\n".join(done)
        self.tell(done, probe.result.warnings)

    def _choices(self, settings: Any) -> Any:
        """Its own or the panel's. Files that were browsed to or dropped go into the panel."""
        names = [each.name for each in self.files if each.name]
        if names and self.directory:
            self.filepath = str(Path(self.directory, names[0]))
        if self.filepath and (self.use_panel or self._clicked):
            settings.source, settings.filepath = "FILE", self.filepath
            settings.bracket, settings.together = self.bracket, self.together
            for name in names[1:]:
                settings.files.add().name = name
        return settings if self.use_panel else self


class DELIGHT_FH_probe(bpy.types.FileHandler):
    bl_idname = "DELIGHT_FH_probe"
    bl_label = "Decompose probe"
    bl_import_operator = DELIGHT_OT_decompose_probe.bl_idname
    bl_file_extensions = ";".join(sorted(SUFFIXES))

    @classmethod
    def poll_drop(cls, context: bpy.types.Context) -> bool:
        return bool(context.area and context.area.type == "VIEW_3D")


class DELIGHT_OT_more_photos(bpy.types.Operator):
    """Choose the other frames of a bracket, or the other balls. Choosing none clears them"""

    bl_idname = "delight.more_photos"
    bl_label = "Other Photos"
    bl_options = {"UNDO"}  # noqa: RUF012

    directory: StringProperty(subtype="DIR_PATH", **FRESH)
    files: CollectionProperty(type=bpy.types.OperatorFileListElement, **HIDDEN)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[Any]:
        self.directory = str(Path(bpy.path.abspath(context.scene.delight.filepath)).parent)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: bpy.types.Context) -> set[Any]:
        settings = context.scene.delight
        settings.files.clear()
        for name in filter(None, (each.name for each in self.files)):
            settings.files.add().name = str(Path(self.directory, name))
        return {"FINISHED"}
