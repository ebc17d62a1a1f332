"""The zip in a real Blender: the executable named by DELIGHT_BLENDER, or `blender` on PATH."""

import json
import os
import shutil
import subprocess
import sys
import time
import venv
import zipfile
from pathlib import Path

import pytest

BLENDER = os.environ.get("DELIGHT_BLENDER") or shutil.which("blender")
OFFLINE_ZIP = os.environ.get("DELIGHT_OFFLINE_ZIP")
SCRIPTS = Path(__file__).with_name("in_blender")
XVFB = ["xvfb-run", "-a", "-s", "-screen 0 1280x900x24"]

needs_xvfb = pytest.mark.skipif(not shutil.which("xvfb-run"), reason="needs Xvfb")
pytestmark = pytest.mark.skipif(not BLENDER, reason="no blender on PATH, and DELIGHT_BLENDER is not set")


def blender(home, *arguments, wrapper=(), python=sys.executable):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PIP_")}
    environment |= {"BLENDER_USER_RESOURCES": str(home), "DELIGHT_PYTHON": str(python), "PIP_CONFIG_FILE": os.devnull}
    command = [*wrapper, BLENDER, *map(str, arguments)]
    return subprocess.run(command, env=environment, cwd=home, capture_output=True, text=True, timeout=240, check=False)


def run_script(home, name, probe, *options, **how):
    (home / "report.json").unlink(missing_ok=True)
    script = ["--python-exit-code", 1, "--python", SCRIPTS / name, "--", probe, home / "report.json"]
    return blender(home, *options, *script, **how)


def report(home, done):
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stdout + done.stderr
    return json.loads((home / "report.json").read_text())


def extension(home, *command):
    done = blender(home, "--command", "extension", *command)
    assert done.returncode == 0, done.stdout + done.stderr


def unpack_wheels(home):
    with zipfile.ZipFile(OFFLINE_ZIP) as archive:
        archive.extractall(home, [name for name in archive.namelist() if name.startswith("wheels/")])


@pytest.fixture
def home(tmp_path):
    """Blender's user folder, with the extension built and installed by Blender's own commands."""
    extension(tmp_path, "build", "--source-dir", Path(__file__).parents[1], "--output-filepath", tmp_path / "a.zip")
    extension(tmp_path, "install-file", "--repo", "user_default", "--enable", tmp_path / "a.zip")
    return tmp_path


def test_the_button_in_the_background_and_in_japanese(home, sunny_file):
    facts = report(home, run_script(home, "background.py", sunny_file, "-b"))
    assert (facts["world"], facts["material"], facts["torch"]) == ("DeLight sunny", "DeLight sunny", False)
    assert facts["sun"] == pytest.approx([3**-0.5] * 3, abs=0.02)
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


def test_the_batch_script_and_its_exit_code(home, paint_file):
    script = home / "extensions/user_default/delight/delight_addon/batch.py"
    done = blender(
        home, "-b", "--python", script, "--", "decompose", paint_file, "absent.jpg", "--out", "out", "--preview"
    )
    assert done.returncode == 1 and "absent.jpg" in done.stderr and (home / "out/ball/preview.png").exists()
    done = blender(home, "--command", "delight", "decompose", paint_file, "--out", "out")
    assert done.returncode == 0 and '"skipped": 1' in done.stdout


@needs_xvfb
def test_a_click_through_the_window(home, paint_file):
    if OFFLINE_ZIP:  # then an install is begun and cancelled too
        unpack_wheels(home)
    facts = report(home, run_script(home, "window.py", paint_file, "--enable-event-simulate", wrapper=XVFB))
    assert facts["installed"] == [] and "pixels wide" in " ".join(facts["warnings"])
    assert "no such file" in facts["error"] and facts["child ended"]
    assert facts["after"][:2] == ["DeLight ball", "DeLight ball"]
    assert facts["before"] == facts["cancelled"] == facts["undone"]
    assert facts["dropped"] == ["DeLight ball", str(paint_file)]
    assert facts["circle"] == pytest.approx([0.4, 0.25, 0.2], abs=0.02)
    assert "not assigned" in facts["target deleted"] and facts["another file"] == [None, 0, 0]


@needs_xvfb
def test_a_lamp_casts_a_crisp_shadow_in_eevee(home, sunny_file):
    facts = report(home, run_script(home, "eevee.py", sunny_file, "-b", wrapper=XVFB))
    before, after = facts["map"], facts["lamp"]
    assert "EEVEE" in facts["engine"] and after[-1] == pytest.approx(before[-1], rel=0.1)
    shadow, lit = min(after), after[-1]
    assert shadow < 0.4 * lit and sum(shadow + 0.1 * lit < value < 0.9 * lit for value in after) <= 6


@pytest.mark.skipif(not OFFLINE_ZIP, reason="DELIGHT_OFFLINE_ZIP does not name a zip built with --offline")
@pytest.mark.parametrize("bundled", [False, True])
def test_the_install_button(home, paint_file, bundled):
    if bundled:
        extension(home, "install-file", "--repo", "user_default", "--enable", Path(OFFLINE_ZIP).absolute())
    else:
        unpack_wheels(home)
    venv.create(home / "bare", symlinks=os.name != "nt")
    python = home / "bare" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    facts = report(home, run_script(home, "install.py", paint_file, "-b", "--offline-mode", python=python))
    shutil.rmtree(home / "extensions")  # a gigabyte
    assert "Install Engine" in facts["bare"] and (bundled or "Online access is off" in facts["offline"])
    assert facts["install"] == facts["button"] == "FINISHED"
    assert "nothing was changed" in facts["failed"] and facts["folders"] == 1
