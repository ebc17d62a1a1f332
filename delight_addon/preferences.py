"""Which Python runs the engine."""

import os
import sys

import bpy
from bpy.props import StringProperty

_EXTENSION = __name__.rsplit(".", 2)[0]


class DeLightPreferences(bpy.types.AddonPreferences):
    bl_idname = _EXTENSION

    python: StringProperty(
        name="Python",
        description="A Python 3.11 or later with PyTorch and the engine's other dependencies. Empty uses Blender's",
        subtype="FILE_PATH",
    )

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.prop(self, "python")
        if os.environ.get("DELIGHT_PYTHON"):
            self.layout.label(text=f"DELIGHT_PYTHON overrides this: {os.environ['DELIGHT_PYTHON']}", icon="INFO")


def engine_python(context: bpy.types.Context) -> str:
    addon = context.preferences.addons.get(_EXTENSION)
    chosen = bpy.path.abspath(addon.preferences.python) if addon else ""
    return os.environ.get("DELIGHT_PYTHON") or chosen or sys.executable
