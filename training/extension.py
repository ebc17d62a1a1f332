"""Building this checkout's extension and installing it in the `bpy` package, as a user would in Blender."""

import argparse
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path

import bpy

from delight_engine.requirements import TORCH_LINKS, requirements

CHECKOUT = Path(__file__).resolve().parents[1]
MODULE = "bl_ext.user_default.delight"


def build_zip(folder: Path) -> Path:
    tool = Path(bpy.utils.resource_path("LOCAL")) / "scripts/addons_core/bl_pkg/cli/blender_ext.py"
    folder.mkdir(parents=True, exist_ok=True)
    archive = folder / "delight.zip"
    command = [sys.executable, tool, "build", "--source-dir", CHECKOUT, "--output-filepath", archive]
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return archive


def build_offline_zip(folder: Path) -> Path:
    """With the wheels for this platform and this Python, and pip's own, from which Install Engine needs no network."""
    archive = folder / f"delight-{sysconfig.get_platform()}-py{sysconfig.get_python_version()}.zip"
    with tempfile.TemporaryDirectory() as scratch:
        options = ["--quiet", "--retries", "1", "--only-binary", ":all:", "--dest", scratch, *TORCH_LINKS]
        subprocess.run([sys.executable, "-m", "pip", "download", *options, "pip", *requirements()], check=True)
        with zipfile.ZipFile(shutil.copyfile(build_zip(folder), archive), "a") as file:
            for wheel in sorted(Path(scratch).iterdir()):
                file.write(wheel, f"wheels/{wheel.name}")
    return archive


def install(archive: Path) -> None:
    """BLENDER_USER_RESOURCES must name a scratch folder before `bpy` is imported, so that no real set-up is touched."""
    assert Path(bpy.utils.user_resource("EXTENSIONS")).is_relative_to(os.environ["BLENDER_USER_RESOURCES"])
    bpy.ops.extensions.package_install_files(filepath=str(archive), repo="user_default", enable_on_install=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Build the extension's zip.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--offline", action="store_true", help="with wheels for this platform and this Python")
    arguments = parser.parse_args()
    print((build_offline_zip if arguments.offline else build_zip)(arguments.folder.absolute()))
