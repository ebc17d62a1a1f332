"""Time and memory, each beside its floor from the same run. Peak memory is read with `os.wait4`, so not on Windows."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
import torch.nn.functional as F
from PIL import Image

from delight_engine import Principled, decompose
from delight_engine.capture.srgb import encode_srgb
from delight_engine.lighting import draw_ball
from delight_engine.materials import CHROME
from delight_engine.shading.directions import camera_to_world
from delight_engine.shading.kernel import convolve
from delight_engine.shading.renderer import ggx_kernel

from .scenes import save_hdr
from .table import print_table


def speed() -> None:
    _renderer()
    torch.manual_seed(0)
    # A light with detail at every scale, so that it compresses like a photograph.
    octaves = (
        F.interpolate(torch.randn(1, 3, rows, 2 * rows), (1024, 2048), mode="bicubic") for rows in (4, 16, 64, 512)
    )
    light = 0.2 * (0.3 * torch.stack(list(octaves)).sum(0)).exp()
    with tempfile.TemporaryDirectory() as name:
        folder, warm = Path(name), {}
        for label, material in (("chrome", CHROME), ("gloss", Principled((0.6, 0.1, 0.1), 0, 0.2))):
            picture, coverage = draw_ball(material, light, camera_to_world(), 256)
            small = save_hdr(folder / label, (picture * coverage)[0])
            warm[f"256-pixel {label} probe"] = {"seconds": _best_time(partial(decompose, small, folder), 3)}
        print_table("Python API, warm", warm)

        commands = {"import torch": ["-c", "import torch"], "delight --help": ["-m", "delight_engine", "--help"]}
        photos = {
            "256-pixel probe": folder / "chrome.exr",
            "3-megapixel photo": _photo(folder / "usual.jpg", light, 2000, 1500),
            "50-megapixel photo, 8K map": _photo(folder / "large.jpg", light, 8660, 5774),
        }
        commands |= {
            label: ["-m", "delight_engine", "decompose", str(path), "--out", name] for label, path in photos.items()
        }
        print_table("whole commands", {label: _measure(command) for label, command in commands.items()})


def _renderer(rings: int = 64) -> None:
    kernel, light = ggx_kernel(torch.tensor([0.4]), rings), torch.rand(1, 3, rings, 2 * rings)
    offsets = (torch.arange(2 * rings)[:, None] - torch.arange(2 * rings)) % (2 * rings)
    dense = torch.fft.irfft(kernel[0, 0], dim=0)[offsets].permute(2, 0, 3, 1).reshape(2 * rings**2, -1)
    fast, slow = _best_time(lambda: convolve(kernel, light), 200), _best_time(lambda: dense @ light[0].flatten(1).T, 5)
    print_table(
        f"one lobe, {rings} rings", {"ms": {"renderer": 1e3 * fast, "dense matrix": 1e3 * slow, "ratio": slow / fast}}
    )


def _photo(path: Path, light: torch.Tensor, width: int, height: int) -> Path:
    """A chrome ball that nearly fills the frame's height."""
    colour, coverage = draw_ball(CHROME, light, camera_to_world(), 1400)
    codes = (torch.cat([encode_srgb(colour[0]), coverage]) * 255).byte().permute(1, 2, 0).contiguous().numpy()
    size = round(0.94 * height)
    ball, frame = Image.fromarray(codes).resize((size, size)), Image.new("RGB", (width, height), (70, 80, 90))
    frame.paste(ball, ((width - size) // 3, (height - size) // 2), ball)
    frame.save(path, quality=92)
    return path


def _best_time(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


# A child starts with its parent's peak memory on its account, so a small process does the measuring.
_WATCH = (
    "import os, subprocess, sys; child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL); "
    "_, status, usage = os.wait4(child.pid, 0); print(usage.ru_maxrss); sys.exit(bool(status))"
)


def _measure(arguments: list[str]) -> dict[str, float]:
    peaks: list[int] = []
    command = [sys.executable, "-c", _WATCH, sys.executable, *arguments]
    seconds = _best_time(lambda: peaks.append(int(subprocess.check_output(command))), 2)
    return {"seconds": seconds, "peak GiB": max(peaks) / 2 ** (30 if sys.platform == "darwin" else 20)}
