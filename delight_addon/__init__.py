"""Everything that touches Blender. PyTorch is never imported here: `client` runs the engine in a child process."""

import bpy

from . import client
from .operators import DELIGHT_OT_decompose_probe
from .panel import DELIGHT_PT_photo, DELIGHT_PT_probe
from .preferences import DeLightPreferences
from .properties import DeLightSettings

_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (DeLightPreferences, DeLightSettings, DELIGHT_OT_decompose_probe, DELIGHT_PT_probe, DELIGHT_PT_photo)
)


def register() -> None:
    _register_classes()
    bpy.types.Scene.delight = bpy.props.PointerProperty(type=DeLightSettings)


def unregister() -> None:
    client.stop()
    del bpy.types.Scene.delight
    _unregister_classes()
