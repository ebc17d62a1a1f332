"""`blender -b [scene.blend] --python batch.py -- decompose FILE... --out DIR`. The extension must be enabled."""

import sys
from importlib import import_module

import bpy

if __name__ == "__main__":
    modules = [addon.module for addon in bpy.context.preferences.addons if addon.module.endswith(".delight")]
    if not modules:
        sys.exit("delight: install and enable the DeLight extension in this Blender first")
    arguments = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []
    sys.exit(import_module(f"{modules[0]}.delight_addon.command").main(arguments))
