"""Which Python runs the engine, and whether it is ready to."""

import os
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import bpy

from ..engine.folders import digest
from . import client

EXTENSION = __name__.rsplit(".", 2)[0]
_BUNDLED = Path(__file__).parents[1] / "wheels"


def preferences() -> Any:
    return bpy.context.preferences.addons[EXTENSION].preferences


def runtime() -> client.Runtime:
    python = os.environ.get("DELIGHT_PYTHON") or bpy.path.abspath(preferences().python) or sys.executable
    packages = Path(bpy.utils.extension_path_user(EXTENSION)) / f"packages-{digest([python, sys.version[:4]])}"
    return client.Runtime(python, packages, os.environ.get("DELIGHT_DEVICE") or preferences().device)


def local_wheels() -> str:
    """The folder to install from, or nothing if it takes the network."""
    return bpy.path.abspath(preferences().wheels) or (str(_BUNDLED) if _BUNDLED.is_dir() else "")


def needs_install() -> bool:
    """Another Python is trusted until a job finds it lacking."""
    chosen = runtime()
    if chosen.python in client.lacking:
        return True
    return chosen.python == sys.executable and not chosen.packages.is_dir() and not _blender_has_torch()


@cache
def _blender_has_torch() -> bool:
    return find_spec("torch") is not None
