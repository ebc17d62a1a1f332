"""The zip in a real Blender: the executable named by DELIGHT_BLENDER, or `blender` on PATH."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

BLENDER = os.environ.get("DELIGHT_BLENDER") or shutil.which("blender")
SCRIPTS = Path(__file__).with_name("in_blender")

pytestmark = pytest.mark.skipif(not BLENDER, reason="no blender on PATH, and DELIGHT_BLENDER is not set")


def blender(home, *arguments, wrapper=()):
    environment = os.environ | {"BLENDER_USER_RESOURCES": str(home), "DELIGHT_PYTHON": sys.executable}
    command = [*wrapper, BLENDER, *map(str, arguments)]
    return subprocess.run(command, env=environment, cwd=home, capture_output=True, text=True, timeout=240, check=False)


def run_script(home, name, probe, *options, wrapper=()):
    (home / "report.json").unlink(missing_ok=True)
    script = ["--python-exit-code", 1, "--python", SCRIPTS / name, "--", probe, home / "report.json"]
    return blender(home, *options, *script, wrapper=wrapper)


def report(home, done):
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stdout + done.stderr
    return json.loads((home / "report.json").read_text())


@pytest.fixture
def home(tmp_path):
    """Blender's user folder, with the extension built and installed by Blender's own commands."""
    source, archive = Path(__file__).parents[1], tmp_path / "delight.zip"
    for command in (
        ["build", "--source-dir", source, "--output-filepath", archive],
        ["install-file", "--repo", "user_default", "--enable", archive],
    ):
        done = blender(tmp_path, "--command", "extension", *command)
        assert done.returncode == 0, done.stdout + done.stderr
    return tmp_path


def test_the_button_in_the_background(home, paint_file):
    facts = report(home, run_script(home, "background.py", paint_file, "-b"))
    assert (facts["world"], facts["material"], facts["torch"]) == ("DeLight ball", "DeLight ball", False)
    if sys.platform == "linux":
        # An ended process has no command line, even before it is reaped.
        line, deadline = Path(f"/proc/{facts['child']}/cmdline"), time.monotonic() + 30
        while line.exists() and line.read_bytes():
            assert time.monotonic() < deadline, "the engine outlived Blender"
            time.sleep(0.1)


def test_the_engine_and_weights_are_the_zips_own(home, paint_file):
    (home / "extensions/user_default/delight/engine/weights/default.safetensors").write_bytes(b"damaged")
    done = run_script(home, "background.py", paint_file, "-b")
    assert done.returncode == 1 and "missing or damaged" in done.stdout + done.stderr


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="needs Xvfb")
def test_esc_cancels_and_one_undo_takes_all_back(home, paint_file):
    done = run_script(home, "window.py", paint_file, "--enable-event-simulate", wrapper=["xvfb-run", "-a"])
    facts = report(home, done)
    assert facts["click"] == ["RUNNING_MODAL"] and facts["child ended"]
    assert facts["after"][:2] == ["DeLight ball", "DeLight ball"]
    assert facts["before"] == facts["cancelled"] == facts["undone"]
