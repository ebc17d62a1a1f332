"""Run by `blender -b`: press the button, report, and die without cleaning up."""

import json
import os
import sys
from pathlib import Path

import bpy

probe, report = sys.argv[sys.argv.index("--") + 1 :]
bpy.ops.delight.decompose_probe(filepath=probe)
process = sys.modules["bl_ext.user_default.delight.delight_addon.client"]._child.process
facts = {
    "world": bpy.context.scene.world.name,
    "material": bpy.context.object.active_material.name,
    "torch": "torch" in sys.modules,
    "child": process.pid,
}
Path(report).write_text(json.dumps(facts))
os._exit(0)
