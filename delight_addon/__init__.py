"""Everything that touches Blender. PyTorch is never imported here: `client` runs the engine in a child process."""

import bpy

from . import client
from .operators import DELIGHT_OT_decompose_probe
from .panel import DELIGHT_PT_photo, DELIGHT_PT_probe
from .preferences import DeLightPreferences
from .properties import DeLightSettings

_CLASSES = (DeLightPreferences, DeLightSettings, DELIGHT_OT_decompose_probe, DELIGHT_PT_probe, DELIGHT_PT_photo)


def register() -> None:
    for each in _CLASSES:
        bpy.utils.register_class(each)
    bpy.types.Scene.delight = bpy.props.PointerProperty(type=DeLightSettings)  # type: ignore[func-returns-value]


def unregister() -> None:
    client.stop()
    del bpy.types.Scene.delight
    for each in reversed(_CLASSES):
        bpy.utils.unregister_class(each)
