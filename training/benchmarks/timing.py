"""Clocks and memory gauges. They use `os.wait4` and `ps`, so not on Windows."""

import subprocess
import sys
import time
from collections.abc import Callable

# A child starts with its parent's peak memory on its account, so a small process does the measuring.
_WATCH = (
    "import os, subprocess, sys; child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL); "
    "_, status, usage = os.wait4(child.pid, 0); print(usage.ru_maxrss); sys.exit(bool(status))"
)


def best_time(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def run_python(*arguments: object, repeats: int = 2) -> dict[str, float]:
    """The time and the peak memory of a whole command."""
    peaks: list[int] = []
    command = [sys.executable, "-c", _WATCH, sys.executable, *map(str, arguments)]
    seconds = best_time(lambda: peaks.append(int(subprocess.check_output(command))), repeats)
    return {"seconds": seconds, "peak GiB": max(peaks) / 2 ** (30 if sys.platform == "darwin" else 20)}


def resident_gib(process: int) -> float:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(process)])) / 2**20
