"""Building this checkout's extension and installing it in the `bpy` package, as a user would in Blender."""

import os
import subprocess
import sys
from pathlib import Path

import bpy

CHECKOUT = Path(__file__).resolve().parents[1]
MODULE = "bl_ext.user_default.delight"


def build_zip(folder: Path) -> Path:
    tool = Path(bpy.utils.resource_path("LOCAL")) / "scripts/addons_core/bl_pkg/cli/blender_ext.py"
    folder.mkdir(parents=True, exist_ok=True)
    archive = folder / "delight.zip"
    command = [sys.executable, tool, "build", "--source-dir", CHECKOUT, "--output-filepath", archive]
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return archive


def install(archive: Path) -> None:
    """BLENDER_USER_RESOURCES must name a scratch folder before `bpy` is imported, so that no real set-up is touched."""
    assert Path(bpy.utils.user_resource("EXTENSIONS")).is_relative_to(os.environ["BLENDER_USER_RESOURCES"])
    bpy.ops.extensions.package_install_files(filepath=str(archive), repo="user_default", enable_on_install=True)


if __name__ == "__main__":
    print(build_zip(Path(sys.argv[1]).absolute()))
