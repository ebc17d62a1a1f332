"""The engine as Blender's child process.

Each line on stdin is a job: {"service", "arguments", "folder"}. Its events are appended to `events.jsonl` in that
folder, because Blender has no threads with which to wait on a pipe.
"""

import json
import os
import queue
import shutil
import tempfile
import threading
import traceback
from pathlib import Path
from typing import Any, TextIO

from . import services
from .errors import DeLightError

EVENTS = "events.jsonl"


def serve(scratch: Path) -> None:
    """Run jobs until stdin closes, as it does however Blender ends."""
    tempfile.tempdir = str(scratch)  # so that a cancelled job leaves nothing
    # On Windows a library that looks at stdin while loading would hang behind the thread that reads it.
    requests = os.fdopen(os.dup(0), encoding="utf-8")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    jobs: queue.SimpleQueue[str] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, jobs, scratch), daemon=True).start()
    while True:
        _run(**json.loads(jobs.get()))


def _listen(requests: TextIO, jobs: queue.SimpleQueue[str], scratch: Path) -> None:
    for line in requests:
        jobs.put(line)
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(0)  # also in the middle of a job


def _run(service: str, arguments: dict[str, Any], folder: str) -> None:
    def tell(**event: object) -> None:
        with (Path(folder) / EVENTS).open("a", encoding="utf-8") as file:
            file.write(json.dumps(event) + "\n")

    try:
        tell(answer=getattr(services, service)(services.Job(Path(folder), tell), **arguments))
    except DeLightError as error:
        tell(error=str(error))
    except ImportError as error:
        tell(missing=error.name or str(error))
    except Exception as error:  # the next job may be fine, and the user needs to hear of this one
        traceback.print_exc()
        tell(error=f"The engine failed ({type(error).__name__}: {error})")
