"""Run by `blender -b` with a bare Python: install, fail to install again, and press the button."""

import json
import sys
from pathlib import Path

import bpy

probe, report = sys.argv[sys.argv.index("--") + 1 :]
extension = "bl_ext.user_default.delight"
preferences, facts = bpy.context.preferences.addons[extension].preferences, {}


def attempt(operator, **properties):
    try:
        return next(iter(operator(**properties)))
    except RuntimeError as error:
        return str(error)


facts["bare"] = attempt(bpy.ops.delight.decompose_probe, filepath=probe)
if (wheels := Path(report).with_name("wheels")).is_dir():
    facts["offline"] = attempt(bpy.ops.delight.install_engine)
    preferences.wheels = str(wheels)
facts["install"] = attempt(bpy.ops.delight.install_engine)
preferences.wheels = str(Path(probe).parent)
facts["failed"] = attempt(bpy.ops.delight.install_engine)
facts["folders"] = len(list(Path(bpy.utils.extension_path_user(extension)).iterdir()))
facts["button"] = attempt(bpy.ops.delight.decompose_probe, filepath=probe)
Path(report).write_text(json.dumps(facts))
