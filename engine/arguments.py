"""The options of `decompose` and `scan`, which the command and Blender's batch script share."""

import argparse
import glob
import re
import sys
from dataclasses import fields
from pathlib import Path
from typing import Any

from .batch import Batch, Outcome
from .names import COLOR_SPACES, DEVICES, METHODS, SCAN_METHODS
from .pictures import natural_key

_CIRCLE: dict[str, Any] = {"nargs": 3, "type": float, "metavar": ("X", "Y", "R")}


def add_batch_commands(commands: Any) -> list[argparse.ArgumentParser]:
    """Add both to a parser's subcommands."""
    parsers = [_decompose(commands), _scan(commands)]
    for parser in parsers:
        add = parser.add_argument
        add("--out", required=True, metavar="DIR", help="each result goes in a folder of its own here")
        add("--color-space", type=str.lower, choices=COLOR_SPACES, help="overrides what the files say")
        add("--device", choices=DEVICES, help="where the networks run (default: cpu)")
        add("--shard", type=_shard, default=(1, 1), metavar="I/N", help="do every Nth result, from the Ith (1 to N)")
        add("--force", action="store_true", help="also make the results that are done and unchanged")
        add("--dry-run", action="store_true", help="print the groups of files, and stop")
    return parsers


def batch_of(values: dict[str, Any]) -> Batch:
    """From parsed arguments, without `device`, `dry_run` and any that the caller added."""
    if sys.platform == "win32":  # its shells leave wildcards to the program, and no file name there can hold one
        values["inputs"] = [name for pattern in values["inputs"] for name in _matches(pattern)]
    own = {field.name: values.pop(field.name) for field in fields(Batch) if field.name in values}
    return Batch(**own, options=values)


def plan_lines(batch: Batch) -> list[str]:
    return [f"{job.name}: {job.problem or ', '.join(map(str, job.paths))}" for job in batch.share(batch.jobs())]


def outcome_lines(number: int, count: int, outcome: Outcome) -> list[str]:
    """For one that did not fail."""
    note = " (unchanged, skipped)" if outcome.status == "skipped" else ""
    return [f"[{number}/{count}] {outcome.folder}{note}", *(f"  warning: {text}" for text in outcome.warnings)]


def complaint(error: object) -> str:
    return "delight: " + " ".join(str(error).splitlines())


def _decompose(commands: Any) -> argparse.ArgumentParser:
    parser = commands.add_parser("decompose", help="recover the light and the material from pictures of a ball")
    add, repeated = parser.add_argument, {"action": "append", "default": []}
    add("inputs", nargs="+", metavar="FILE", help="pictures, or folders of them")
    add("--method", choices=METHODS, default="default")
    add(
        "--circle",
        dest="circles",
        help="the ball, in pixels from the top left; one for each ball",
        **_CIRCLE,
        **repeated,
    )
    add("--material", dest="materials", metavar="NAME", help="chrome, grey or a result; one for each ball", **repeated)
    add("--mask", metavar="FILE", help="white where the ball is to be used")
    add("--normals", metavar="FILE", help="the normals of an object that is not a ball")
    add("--light", metavar="FILE", help="a known panorama or result; only the material is fitted")
    add("--focal-length", type=float, metavar="MM", help="35 mm equivalent, for the picture as it is")
    add("--pitch", type=float, metavar="DEG", help="of the camera; negative looks down (default: estimated)")
    add("--roll", type=float, metavar="DEG", help="of the camera; positive is anticlockwise (default: estimated)")
    add("--bracket", action="store_true", help="the files are exposures of one ball")
    add("--together", action="store_true", help="the files, or the balls in one, are under the same light")
    add("--sets", action="store_true", help="each subfolder is one set-up, with any brackets and balls")
    add("--contact-sheet", action="store_true", help="one picture of all the results, as --sets makes")
    parser.set_defaults(command="decompose")
    return parser


def _scan(commands: Any) -> argparse.ArgumentParser:
    parser = commands.add_parser("scan", help="recover normals and a material from pictures under a moved light")
    add = parser.add_argument
    add("inputs", nargs="+", metavar="FOLDER")
    add("--method", choices=SCAN_METHODS, default="default")
    add("--lights", "--chrome", metavar="SOURCE", help="a light file, a chrome ball's folder, `estimate` or `inverted`")
    add("--circle", help="the chrome ball, in pixels from the top left", **_CIRCLE)
    add("--mask", metavar="FILE", help="white on the object")
    add("--grey-card", help="a circle on an 18%% grey card, which fixes the albedo", **_CIRCLE)
    add("--directx", action="store_true", help="green points down in normal.png")
    parser.set_defaults(command="scan")
    return parser


def _matches(pattern: str) -> list[str]:
    """Brackets are plain letters here."""
    names = glob.glob(pattern.replace("[", "[[]"))  # noqa: PTH207
    return sorted(names, key=lambda name: (Path(name).parent, natural_key(Path(name)))) or [pattern]


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]+)/([0-9]+)", text.strip())
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError(f"write I/N with I from 1 to N, such as 2/8, not {text!r}")
    return int(match[1]), int(match[2])
