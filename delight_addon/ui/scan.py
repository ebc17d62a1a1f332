"""The Scan surface button."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty

from ...engine.errors import DeLightError
from ...engine.folders import digest
from ...engine.scan.result import read_scan
from ..scene.surface import apply_scan
from .choices import HIDDEN, ScanChoices
from .jobs import JobOperator


class DELIGHT_OT_scan_surface(ScanChoices, JobOperator):
    """Recover normals, heights and a material from photographs under a moved light"""

    bl_idname = "delight.scan_surface"
    bl_label = "Scan surface"

    use_panel: BoolProperty(description="Take the choices from the panel", **HIDDEN)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[Any]:
        self._clicked = True
        if (context.scene.delight.scan if self.use_panel else self).directory:
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def draw(self, context: bpy.types.Context) -> None:
        """The panel has the choices."""

    def request(self, context: bpy.types.Context, folder: Path) -> tuple[str, dict[str, Any]]:
        choices = context.scene.delight.scan if self.use_panel else self
        choices.directory = self.directory or choices.directory
        if not choices.directory:
            raise DeLightError("Choose a folder of photographs first")
        self._folder = Path(bpy.path.abspath(choices.directory)).resolve()
        self._plane, self._lamps = choices.plane, choices.lamps
        return "scan", {"folder": str(self._folder), "options": choices.engine_options()}

    def finish(self, context: bpy.types.Context, answer: str) -> None:
        scene, result = self.scene(context), read_scan(Path(answer))
        done = apply_scan(
            scene, Path(answer), self._folder.name, digest([self._folder]), self.target(), self._plane, self._lamps
        )
        scene.delight.scan.summary = "\n".join(done + result.assumptions)
        scene.delight.scan.warnings = "\n".join(result.warnings)
        self.tell(done, result.warnings)
