"""The add-on's preferences, and the button that installs the engine's dependencies."""

import os
import shutil
import uuid
from pathlib import Path
from typing import Any

import bpy
from bpy.props import EnumProperty, StringProperty

from ...engine.errors import DeLightError, naming
from ...engine.installer import unlimited
from ...engine.requirements import DOWNLOAD_MB, INSTALLED_MB
from .. import client
from ..runtime import EXTENSION, local_wheels, needs_install, runtime
from .jobs import NO_UNDO, JobOperator
from .widgets import draw_status, paragraphs


class DeLightPreferences(bpy.types.AddonPreferences):
    bl_idname = EXTENSION

    python: StringProperty(
        name="Python",
        description="Another Python, 3.11 or later, for the engine. Empty uses Blender's",
        subtype="FILE_PATH",
    )
    device: EnumProperty(
        name="Device",
        description="Where the networks run",
        items=[
            ("cpu", "CPU", "Fast enough for probes"),
            ("cuda", "CUDA", "Needs a Python that has a CUDA build of PyTorch"),
            ("mps", "Metal", "Apple Silicon"),
        ],
    )
    wheels: StringProperty(
        name="Wheels", description="Install from this folder instead of the network", subtype="DIR_PATH"
    )

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        layout.use_property_split = True
        layout.prop(self, "python")
        if os.environ.get("DELIGHT_PYTHON"):
            layout.label(text=f"DELIGHT_PYTHON overrides this: {os.environ['DELIGHT_PYTHON']}", icon="INFO")
        layout.row().prop(self, "device", expand=True)
        layout.prop(self, "wheels")
        if not client.current:
            draw_install(layout, context)
        draw_status(layout, context)


def draw_install(layout: Any, context: bpy.types.Context) -> None:
    size = "" if local_wheels() else f"a {DOWNLOAD_MB} MB download and "
    if needs_install():
        paragraphs(layout, context, f"DeLight needs PyTorch: {size}{INSTALLED_MB / 1000:.1f} GB of disk.", "INFO")
    if not local_wheels() and not bpy.app.online_access:
        layout.operator("screen.userpref_show", text="Allow Online Access...", icon="INTERNET").section = "SYSTEM"
    row = layout.row()
    row.enabled, row.scale_y = bool(local_wheels()) or bpy.app.online_access, 1.5
    row.operator(
        "delight.install_engine", text="Install Engine" if needs_install() else "Install Engine Again", icon="IMPORT"
    )


class DELIGHT_OT_install_engine(JobOperator):
    """Install PyTorch and the engine's other dependencies into the extension's own folder"""

    bl_idname = "delight.install_engine"
    bl_label = "Install Engine"
    bl_options = NO_UNDO

    _draft: Path | None = None

    def request(self, context: bpy.types.Context, folder: Path) -> tuple[str, dict[str, Any]]:
        if not local_wheels() and not bpy.app.online_access:
            raise DeLightError("Online access is off. Allow it in Preferences > System, or choose a folder of wheels")
        self._runtime = runtime()
        self._draft = self._runtime.packages.with_name(f"draft-{uuid.uuid4().hex[:8]}")
        return "install", {"target": str(self._draft), "wheels": local_wheels()}

    def finish(self, context: bpy.types.Context, answer: str) -> None:
        client.stop()  # Windows cannot move what a process has loaded
        packages, old = self._runtime.packages, Path(answer + "-old")
        with naming(packages):
            if packages.exists():
                packages.rename(old)
            try:
                Path(answer).rename(packages)
            except OSError:  # a virus scanner may still hold a new file
                if old.exists():
                    old.rename(packages)
                raise
        shutil.rmtree(unlimited(old), ignore_errors=True)
        client.lacking.clear()
        self.report({"INFO"}, "The engine is installed")

    def tidy(self) -> None:
        if self._draft:
            client.stop()  # pip leaves the process unfit for more
            shutil.rmtree(unlimited(self._draft), ignore_errors=True)
