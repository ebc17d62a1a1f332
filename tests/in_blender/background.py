"""Run by `blender -b`: press the button, report, and die without cleaning up."""

import json
import math
import os
import sys
from pathlib import Path

import bpy

probe, report = sys.argv[sys.argv.index("--") + 1 :]
view = bpy.context.preferences.view
view.language, view.use_translate_new_dataname = "ja_JP", True
bpy.context.object.active_material = None
bpy.ops.delight.decompose_probe(filepath=probe, lamps=True)
bpy.context.scene.world.delight.rotation = math.pi / 2
bpy.context.view_layer.update()
process = sys.modules["bl_ext.user_default.delight.delight_addon.client"]._child.process
facts = {
    "world": bpy.context.scene.world.name,
    "material": bpy.context.object.active_material.name,
    "sun": list(bpy.data.objects["DeLight Sun"].matrix_world.col[2].xyz),
    "torch": "torch" in sys.modules,
    "child": process.pid,
}
Path(report).write_text(json.dumps(facts))
os._exit(0)
