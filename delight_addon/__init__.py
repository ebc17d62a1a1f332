"""Everything that touches Blender. PyTorch is never imported here: `client` runs the engine in a child process."""

from typing import Any

import bpy
from bpy.props import PointerProperty, StringProperty

from . import client, command
from .ui import decompose, export, jobs, look_dev, marking, panels, preferences, properties, results, scan

_CLASSES = [
    each
    for module in (properties, preferences, jobs, decompose, marking, results, look_dev, export, scan, panels)
    for name, each in vars(module).items()
    if name.lower().startswith("delight") and each.__module__ == module.__name__
]
_PROPERTIES = [
    (bpy.types.Scene, "delight", PointerProperty(type=properties.DeLightSettings)),  # type: ignore[func-returns-value]
    (bpy.types.World, "delight", PointerProperty(type=properties.DeLightWorld)),  # type: ignore[func-returns-value]
    (bpy.types.Material, "delight", PointerProperty(type=properties.DeLightMaterial)),  # type: ignore[func-returns-value]
    (bpy.types.WindowManager, "delight_error", StringProperty()),  # type: ignore[func-returns-value]
]
_handles: list[Any] = []


def register() -> None:
    for each in _CLASSES:
        bpy.utils.register_class(each)
    for owner, name, definition in _PROPERTIES:
        setattr(owner, name, definition)
    _handles.append(bpy.types.SpaceImageEditor.draw_handler_add(marking.draw_circle, (), "WINDOW", "POST_PIXEL"))
    _handles.append(bpy.utils.register_cli_command("delight", command.main))  # type: ignore[func-returns-value]


def unregister() -> None:
    client.stop()
    bpy.utils.unregister_cli_command(_handles.pop())
    bpy.types.SpaceImageEditor.draw_handler_remove(_handles.pop(), "WINDOW")
    for owner, name, _ in _PROPERTIES:
        delattr(owner, name)
    for each in reversed(_CLASSES):
        bpy.utils.unregister_class(each)
