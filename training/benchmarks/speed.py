"""Time and memory of each feature through each interface, beside its floor or its peer from the same run."""

import contextlib
import io
import os
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import torch

from delight_engine import Principled, decompose, render, scan
from delight_engine.capture.formats import decode
from delight_engine.exr import write_exr
from delight_engine.materials import CHROME, KNOWN_BALLS
from delight_engine.shading.kernel import convolve
from delight_engine.shading.lobes import ggx_kernel

from ..tasks import TASKS
from ..tasks.task import Supply
from . import workloads
from .table import print_table
from .timing import best_time, resident_gib, run_python

_PAINT = Principled((0.6, 0.1, 0.1), 0, 0.2)
_delight = partial(run_python, "-m", "delight_engine")


def speed(parts: list[str], long: bool, panoramas: Path | None) -> None:
    """`long` adds the largest inputs. Training data is timed only with `panoramas`."""
    for part in parts:
        with tempfile.TemporaryDirectory() as name:
            {"probes": _probes, "scans": _scans, "batches": _batches, "button": _button}[part](Path(name), long)
    if panoramas:
        _training(Supply(panoramas, None))


def _probes(folder: Path, long: bool) -> None:
    _renderer()
    cold = run_python("-c", "import torch")
    print_table("start-up", {"import torch": cold, "delight --help": _delight("--help")})
    jobs = {
        "256-pixel chrome": ([workloads.probe(folder / "chrome", CHROME)], ""),
        "256-pixel paint": ([workloads.probe(folder / "paint", _PAINT)], ""),
        "5 MP chrome": ([workloads.photo(folder / "usual.jpg", 5)], ""),
        "50 MP chrome, 8K map": ([workloads.photo(folder / "large.jpg", 50)], ""),
        "bracket of three, 5 MP": (
            [workloads.photo(folder / f"{n}.jpg", 5, exposure=4.0**n) for n in (-1, 0, 1)],
            "bracket",
        ),
        "chrome and grey, 5 MP": (
            [folder / "1.jpg", workloads.photo(folder / "grey.jpg", 5, KNOWN_BALLS["grey"], 4)],
            "together",
        ),
    }
    rows = {}
    for label, (files, flag) in jobs.items():
        work = partial(decompose, files, folder / "out", bracket=flag == "bracket", together=flag == "together")
        floor = best_time(partial(write_exr, folder / "floor.exr", work().environment), 1) + _decoding(files)
        command = _delight("decompose", *files, *[f"--{flag}"] * bool(flag), "--out", folder / "out", "--force")
        rows[label] = _row(best_time(work, 2), floor, command, cold["seconds"])
    light, target = folder / "out" / "chrome", folder / "render.exr"
    for size in (128, 512, 2048):
        draw = partial(render, folder / "out" / "paint", light, size=size)
        floor = best_time(partial(write_exr, target, draw()), 1) + _decoding([light / "environment.exr"])
        command = _delight("render", folder / "out" / "paint", "--light", light, "--size", size, "--out", target)
        rows[f"render, {size} pixels"] = _row(best_time(draw, 2), floor, command, cold["seconds"])
    print_table("probes, seconds", rows)


def _decoding(files: list[Path]) -> float:
    return best_time(lambda: all(map(decode, files)), 1)


def _row(warm: float, floor: float, command: dict[str, float], start_up: float) -> dict[str, float]:
    return {
        "Python, warm": warm,
        "decode and write": floor,
        "command": command["seconds"],
        "command / import torch": command["seconds"] / start_up,
        "peak GiB": command["peak GiB"],
    }


def _renderer(rings: int = 64) -> None:
    kernel, light = ggx_kernel(torch.tensor([0.4]), rings), torch.rand(1, 3, rings, 2 * rings)
    offsets = (torch.arange(2 * rings)[:, None] - torch.arange(2 * rings)) % (2 * rings)
    dense = torch.fft.irfft(kernel[0, 0], dim=0)[offsets].permute(2, 0, 3, 1).reshape(2 * rings**2, -1)
    fast, slow = best_time(lambda: convolve(kernel, light), 200), best_time(lambda: dense @ light[0].flatten(1).T, 5)
    print_table(
        f"one lobe, {rings} rings", {"ms": {"renderer": 1e3 * fast, "dense matrix": 1e3 * slow, "ratio": slow / fast}}
    )


def _scans(folder: Path, long: bool) -> None:
    rows = {}
    for megapixels, count in [(0.1, 12), (0.1, 120), (2.4, 12)] + [(24, 12)] * long:
        capture = workloads.capture(folder / f"{megapixels}-{count}", megapixels, count)
        row = _delight("scan", capture, "--out", folder / "out", repeats=1)
        row["decoding"] = _decoding(list(capture.glob("*.jpg")))
        if megapixels < 1:
            row["Python, warm"] = best_time(partial(scan, capture), 2)
            row["PS-FCN+N, warm"] = best_time(partial(scan, capture, method="ps-fcn-n"), 1)
        rows[f"{count} pictures of {megapixels} MP"] = row
    print_table("scans, as commands", rows)


def _batches(folder: Path, long: bool) -> None:
    file, rows = workloads.probe(folder / "paint", _PAINT), {}
    engine = best_time(partial(decompose, file, folder / "out"), 4)
    for count in [10, 100] + [1000] * long:
        row = _delight(
            "decompose", workloads.copies(file, folder / str(count), count), "--out", folder / "out", repeats=1
        )
        rows[f"{count} probes"] = row | {"each / engine": row["seconds"] / count / engine}
    print_table("batches, as commands", rows)


def _button(folder: Path, long: bool) -> None:
    os.environ["BLENDER_USER_RESOURCES"] = str(folder)
    import bpy

    from .. import extension

    extension.install(extension.build_zip(folder))
    addon, rows = sys.modules[f"{extension.MODULE}.delight_addon"], {}
    small, capture = workloads.probe(folder / "paint", _PAINT), workloads.capture(folder / "capture", 0.1, 12)
    photos = {f"{size} MP chrome": workloads.photo(folder / f"{size}.jpg", size) for size in (5, 50)}
    with contextlib.redirect_stdout(io.StringIO()):
        for label, file in ({"256-pixel paint": small} | photos).items():
            click = partial(bpy.ops.delight.decompose_probe, filepath=str(file))
            rows[label] = {"Blender": best_time(click, 3), "engine": best_time(partial(decompose, file, folder), 3)}
        rows["scan, 12 of 0.1 MP"] = {
            "Blender": best_time(partial(bpy.ops.delight.scan_surface, directory=str(capture)), 2),
            "engine": best_time(partial(scan, capture, folder / "out"), 2),
        }
        batch = ["decompose", str(workloads.copies(small, folder / "batch", 100)), "--out", str(folder / "out")]
        addon.client.stop()
        each = best_time(partial(addon.command.main, batch), 1) / 100
        rows["batch of 100, each"] = {"Blender": each, "engine": rows["256-pixel paint"]["engine"]}
        memory = {}
        for clicks in range(1, 201 if long else 41):
            bpy.ops.delight.decompose_probe(filepath=str(small))
            if clicks in (20, 40, 200):
                processes = {"Blender": os.getpid(), "engine": addon.client._child.process.pid}
                memory[f"after {clicks} clicks"] = {name: resident_gib(each) for name, each in processes.items()}
    addon.client.stop()
    print_table("the button, seconds", {k: row | {"ratio": row["Blender"] / row["engine"]} for k, row in rows.items()})
    print_table("resident GiB", memory)


def _training(supply: Supply) -> None:
    rows = {}
    for name in ("default", "scan-normals", "scan-lights"):
        task = TASKS[name]
        make, network = partial(task.source(supply, "train").batch, np.random.default_rng(0), 16), task.network()
        batch = make()
        step = best_time(lambda: task.losses(network, batch, True)["loss"].backward(), 3)  # noqa: B023
        rows[name] = {"making it": best_time(make, 3), "learning from it": step}
    print_table("a training batch of 16, seconds", rows)
