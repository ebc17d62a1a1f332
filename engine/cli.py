"""The `delight` command."""

import argparse
import atexit
import gc
import io
import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from .api import render
from .arguments import add_batch_commands, batch_of, complaint, outcome_lines, plan_lines
from .batch import Outcome, run_batch
from .errors import DeLightError, naming
from .names import SHADERS
from .result import map_of


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("delight", description="HDR light and material from a photograph of a ball.")
    commands = parser.add_subparsers(required=True)
    for command in add_batch_commands(commands):
        command.set_defaults(run=_batch)
    _add_render(commands.add_parser("render", help="draw any result's material under any light"))
    options = vars(parser.parse_args(arguments))
    if arguments is None:  # the process is the command's own; in another, frozen objects would hang `bpy` at exit
        # Searching PyTorch's many objects for cycles, as it loads and again at exit, takes a fifth of a small job.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may not have the letters of a file name
    try:
        return int(options.pop("run")(**options))
    except DeLightError as error:
        print(complaint(error), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _batch(device: str | None, dry_run: bool, **values: Any) -> int:
    batch = batch_of(values)
    if dry_run:
        print(*plan_lines(batch), sep="\n")
        return 0
    if device:
        os.environ["DELIGHT_DEVICE"] = device
    with _decoders_silenced() as stderr:

        def report(share: float, doing: str) -> None:
            if stderr.isatty():
                print(f"{share:4.0%} {doing:32}", end="\r", file=stderr, flush=True)

        def tell(number: int, count: int, outcome: Outcome) -> None:
            if outcome.error:
                print(complaint(outcome.error), file=stderr, flush=True)
            else:
                for line in outcome_lines(number, count, outcome):
                    print(line.ljust(37 * stderr.isatty()), flush=True)  # wide enough to cover the progress

        summary = run_batch(batch, report, tell)
    print(json.dumps(summary))
    return int(summary["failed"] > 0)


def _add_render(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("material", metavar="MATERIAL", help="a result folder, its result.json, chrome or grey")
    add("--light", metavar="FILE", help="a panorama or a result (default: the material's own)")
    add("--out", required=True, type=Path, metavar="FILE", help="a linear .exr or an sRGB .png")
    add("--size", type=int, default=512, metavar="PIXELS", help="(default: %(default)s)")
    add("--shader", choices=SHADERS, default="principled")
    add("--pitch", type=float, metavar="DEG", help="of the camera; negative looks down")
    add("--roll", type=float, metavar="DEG", help="of the camera; positive is anticlockwise")
    add("--heading", type=float, default=0.0, metavar="DEG", help="of the camera; positive turns left")
    parser.set_defaults(run=_render)


def _render(out: Path, **choices: Any) -> int:
    if out.suffix.lower() not in (".exr", ".png"):
        raise DeLightError("a render is written as .exr or .png", out)
    if out.resolve() == map_of(Path(choices["light"] or choices["material"])).resolve():
        raise DeLightError("the render would overwrite its own light", out)
    pixels = render(**choices)
    from .exr import write_exr
    from .png import write_png

    with naming(out):
        out.parent.mkdir(parents=True, exist_ok=True)
        (write_exr if out.suffix.lower() == ".exr" else write_png)(out, pixels)
    return 0


@contextmanager
def _decoders_silenced() -> Iterator[TextIO]:
    """Some decoders print their errors as well as returning them, and a bad file is to get one line. Gives stderr."""
    with os.fdopen(os.dup(2), "w", errors="backslashreplace") as stderr, Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
        try:
            yield stderr
        finally:
            os.dup2(stderr.fileno(), 2)
