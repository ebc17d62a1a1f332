"""The engine's child process: started on first use, kept warm, and polled rather than waited on."""

import atexit
import json
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..engine.errors import DeLightError
from ..engine.worker import EVENTS

_HOW_TO_INSTALL = (
    "Install DeLight's Python package there as its README says, or choose a Python that has it in "
    "Preferences > Add-ons > DeLight (or set DELIGHT_PYTHON)"
)


class _Child:
    def __init__(self, python: str) -> None:
        self.python = python
        self.scratch = Path(tempfile.mkdtemp(prefix="delight-"))
        try:
            with (self.scratch / "log.txt").open("wb") as log:
                self.process = subprocess.Popen(
                    [python, "-P", str(Path(__file__).with_name("launch.py")), str(self.scratch)],
                    stdin=subprocess.PIPE,
                    stdout=log,
                    stderr=log,
                    bufsize=0,
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )
        except OSError as error:
            shutil.rmtree(self.scratch)
            raise DeLightError(
                f"Cannot start the Python at {python} ({error.strerror}). "
                "Choose another in Preferences > Add-ons > DeLight, or correct DELIGHT_PYTHON"
            ) from error

    def last_words(self) -> str:
        lines = (self.scratch / "log.txt").read_text("utf-8", "replace").strip().splitlines()
        return lines[-1] if lines else f"exit code {self.process.returncode}"

    def stop(self) -> None:
        assert self.process.stdin
        self.process.stdin.close()  # on Windows the process may be only a launcher, and this ends the real one
        self.process.kill()
        self.process.wait()
        shutil.rmtree(self.scratch, ignore_errors=True)


_child: _Child | None = None
current: "Job | None" = None


class Job:
    """One decomposition. Only one runs at a time: it is `current` until it is closed."""

    def __init__(self, python: str, files: list[str], options: dict[str, Any]) -> None:
        global _child, current
        if _child and (_child.python != python or _child.process.poll() is not None):
            stop()
        self.child = _child = _child or _Child(python)
        self.folder = Path(tempfile.mkdtemp(dir=self.child.scratch))
        (self.folder / EVENTS).touch()
        self.share, self.doing, self.ended = 0.0, "Starting the engine", False
        assert self.child.process.stdin
        request = json.dumps({"files": files, "options": options, "folder": str(self.folder)})
        with suppress(OSError):  # a child that died at once is reported by `poll`
            self.child.process.stdin.write(request.encode() + b"\n")
        current = self

    def poll(self) -> Path | None:
        """The result folder, once there is one. Raises DeLightError if the job failed."""
        alive = self.child.process.poll() is None
        try:
            lines = (self.folder / EVENTS).read_text("utf-8").split("\n")[:-1]
        except OSError as error:
            raise DeLightError("The engine was stopped. Press Decompose probe again") from error
        event = json.loads(lines[-1]) if lines else {}
        self.share, self.doing = event.get("share", self.share), event.get("doing", self.doing)
        self.ended = "result" in event or "error" in event
        if "result" in event:
            return Path(event["result"])
        if "error" in event:
            raise DeLightError(event["error"])
        if "missing" in event:
            name = "PyTorch" if event["missing"].startswith("torch") else f"{event['missing']}, and perhaps PyTorch,"
            raise DeLightError(f"{name} is missing from the Python at {self.child.python}. {_HOW_TO_INSTALL}")
        if not alive:
            raise DeLightError(
                f"The engine stopped unexpectedly ({self.child.last_words()}). Press Decompose probe to restart it. "
                "If that fails too, check its Python in Preferences > Add-ons > DeLight: it must be 3.11 or later"
            )
        return None

    def close(self) -> None:
        """Remove the job's files. A job that is still running is cancelled, by ending the child."""
        global current
        current = None
        if self.ended:
            shutil.rmtree(self.folder, ignore_errors=True)
        else:
            stop()


@atexit.register
def stop() -> None:
    global _child, current
    if _child:
        _child.stop()
    _child = current = None
