"""Installing the engine's dependencies into a folder. It needs only the standard library and some copy of pip."""

import importlib.util
import os
import platform
import runpy
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import threading
from contextlib import redirect_stderr, suppress
from io import StringIO
from pathlib import Path

from .errors import DeLightError, naming
from .options import Report
from .requirements import DOWNLOAD_MB, INSTALLED_MB, TORCH_LINKS, requirements, unsupported

_MODULES = "imagecodecs, numpy, OpenEXR, OpenImageIO, PIL, pillow_heif, rawpy, safetensors, torch"


def unlimited(path: Path) -> Path:
    """The spelling that lifts Windows' limit of 260 characters. PyTorch's wheel has paths of 170 by itself."""
    if sys.platform != "win32":
        return path
    text = str(path.resolve())
    return Path("\\\\?\\UNC" + text[1:] if text.startswith("\\\\") else "\\\\?\\" + text)


def install(target: Path, wheels: Path | None, report: Report) -> None:
    """From a folder of wheels, or else from the network. Everything, pip's scratch too, stays under `target`."""
    if lack := unsupported(sys.platform, platform.machine(), platform.mac_ver()[0]):
        raise DeLightError(f"PyTorch is not built for {lack}, so the engine cannot be installed here")
    # pip runs in this process, so that ending the process cancels it.
    sys.path += map(str, sorted(wheels.glob("pip-*.whl")) if wheels else [])
    sys.path += map(str, Path(sysconfig.get_path("stdlib")).glob("ensurepip/_bundled/pip-*.whl"))
    if not importlib.util.find_spec("pip"):
        raise DeLightError(f"{sys.executable} has no pip. Install its pip package, or choose another Python")
    plain, target = target, unlimited(target)
    with naming(plain):
        (target / "scratch").mkdir(parents=True)
    tempfile.tempdir = str(target / "scratch")
    source = ["--no-index", "--find-links", str(wheels)] if wheels else TORCH_LINKS
    options = ["--quiet", "--no-input", "--no-cache-dir", "--disable-pip-version-check", "--only-binary", ":all:"]
    sys.argv = ["pip", "install", *options, "--no-compile", "--target", str(target), *source, *requirements()]
    done = threading.Event()
    watcher = threading.Thread(target=_watch, args=(target, report, done), daemon=True)
    watcher.start()
    try:
        with redirect_stderr(said := StringIO()):
            runpy.run_module("pip", run_name="__main__")
    except SystemExit as end:
        if end.code:
            causes = [line.removeprefix("ERROR: ") for line in said.getvalue().splitlines() if line.startswith("ERROR")]
            raise DeLightError(
                f"The install failed, and nothing was changed: {(causes or ['pip stopped'])[-1]}"
            ) from end
    finally:
        done.set()
        watcher.join()
    shutil.rmtree(target / "scratch", ignore_errors=True)

    report(0.97, "Checking")
    script = f"import sys; sys.path.insert(0, sys.argv[1]); import {_MODULES}"
    command, quiet = [sys.executable, "-P", "-c", script, str(plain)], getattr(subprocess, "CREATE_NO_WINDOW", 0)
    check = subprocess.run(command, capture_output=True, check=False, creationflags=quiet)
    if check.returncode:
        cause = (check.stderr.decode(errors="replace").strip().splitlines() or ["it crashed"])[-1]
        raise DeLightError(f"What was installed does not load, so nothing was changed: {cause}")


def _watch(target: Path, report: Report, done: threading.Event) -> None:
    """The pip in Blender reports no progress that a program can read, but the folder grows."""
    while not done.wait(1.0):
        with suppress(OSError):  # pip moved a file meanwhile
            size = sum(Path(root, name).stat().st_size for root, _, names in os.walk(target) for name in names) / 1e6
            report(min(0.95, size / (DOWNLOAD_MB + INSTALLED_MB)), f"Installing, {size:.0f} MB")
