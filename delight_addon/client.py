"""The engine's child process: started on first use, kept warm, and polled rather than waited on."""

import atexit
import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..engine.errors import DeLightError
from ..engine.worker import EVENTS


@dataclass(frozen=True)
class Runtime:
    python: str
    packages: Path  # where the install button puts this Python's dependencies
    device: str


class _Child:
    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.scratch = Path(tempfile.mkdtemp(prefix="delight-"))
        launch = Path(__file__).with_name("launch.py")
        try:
            with (self.scratch / "log.txt").open("wb") as log:
                self.process = subprocess.Popen(
                    [runtime.python, "-P", str(launch), str(self.scratch), str(runtime.packages)],
                    stdin=subprocess.PIPE,
                    stdout=log,
                    stderr=log,
                    bufsize=0,
                    env=os.environ | {"DELIGHT_DEVICE": runtime.device, "PYTORCH_ENABLE_MPS_FALLBACK": "1"},
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )
        except OSError as error:
            shutil.rmtree(self.scratch)
            raise DeLightError(
                f"Cannot start the Python at {runtime.python} ({error.strerror}). "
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
lacking: set[str] = set()  # the interpreters that were found to miss a dependency


class Job:
    """One request. Only one runs at a time: it is `current` until it is closed."""

    def __init__(self, runtime: Runtime) -> None:
        global _child, current
        if _child and (_child.runtime != runtime or _child.process.poll() is not None or not _child.scratch.is_dir()):
            stop()
        self.child = _child = _child or _Child(runtime)
        self.folder = Path(tempfile.mkdtemp(dir=self.child.scratch))
        (self.folder / EVENTS).touch()
        self.share, self.doing, self.running, self._read = 0.0, "Starting the engine", False, 0
        self.answer: Any = None
        current = self

    def send(self, service: str, arguments: dict[str, Any]) -> None:
        """Call a function of `engine.services`."""
        assert self.child.process.stdin
        request = json.dumps({"service": service, "arguments": arguments, "folder": str(self.folder)})
        self.running = True
        with suppress(OSError):  # a child that died at once is reported by `poll`
            self.child.process.stdin.write(request.encode() + b"\n")

    def poll(self, hear: Callable[[Any], None] | None = None) -> bool:
        """Whether `answer` is there. Raises DeLightError if the job failed. `hear` gets each item of a batch."""
        alive = self.child.process.poll() is None
        for event in self._events():
            self.share, self.doing = event.get("share", self.share), event.get("doing", self.doing)
            self.running = not ("answer" in event or "error" in event)
            if "item" in event and hear:
                hear(event["item"])
            if "answer" in event:
                self.answer = event["answer"]
                return True
            if "error" in event:
                raise DeLightError(event["error"])
            if "missing" in event:
                lacking.add(self.child.runtime.python)
                missing = event["missing"]
                name = "PyTorch" if missing.startswith("torch") else f"{missing}, and perhaps PyTorch,"
                raise DeLightError(
                    f"{name} is missing from the Python at {self.child.runtime.python}. Press Install Engine, or "
                    "choose another Python in Preferences > Add-ons > DeLight"
                )
        if not alive:
            raise DeLightError(
                f"The engine stopped unexpectedly ({self.child.last_words()}). Try again to restart it. "
                "If that fails too, check its Python in Preferences > Add-ons > DeLight: it must be 3.11 or later"
            )
        return False

    def wait(self, hear: Callable[[Any], None] | None = None) -> Any:
        while not self.poll(hear):
            time.sleep(0.005)
        return self.answer

    def close(self) -> None:
        """Remove the job's files. A job that is still running is cancelled, by ending the child."""
        global current
        current = None
        if self.running:
            stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _events(self) -> list[dict[str, Any]]:
        try:
            with (self.folder / EVENTS).open("rb") as file:
                file.seek(self._read)
                lines = file.read().split(b"\n")[:-1]
        except OSError as error:
            raise DeLightError("The engine was stopped. Try again") from error
        self._read += sum(len(line) + 1 for line in lines)
        return list(map(json.loads, lines))


@atexit.register
def stop() -> None:
    global _child, current
    if _child:
        _child.stop()
    _child = current = None
