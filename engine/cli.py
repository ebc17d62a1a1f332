"""The `delight` command."""

import argparse
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .api import render
from .errors import DeLightError, naming
from .names import COLOR_SPACES, METHODS, SHADERS
from .options import Options


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("delight", description="HDR light and material from a photograph of a ball.")
    commands = parser.add_subparsers(required=True)
    _add_decompose(commands.add_parser("decompose", help="recover the light and the material from pictures"))
    _add_render(commands.add_parser("render", help="draw any result's material under any light"))
    options = vars(parser.parse_args(arguments))
    try:
        return int(options.pop("run")(**options))
    except DeLightError as error:
        _complain(error)
        return 1
    except KeyboardInterrupt:
        return 130


def _add_decompose(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", type=Path, metavar="FILE")
    add("--out", required=True, type=Path, metavar="DIR", help="each result goes in DIR/<stem>")
    add("--method", choices=METHODS, default="default")
    repeated: dict[str, Any] = {"action": "append", "default": []}
    where = "the ball, in pixels from the top left; one for each ball"
    add("--circle", dest="circles", nargs=3, type=float, metavar=("X", "Y", "R"), help=where, **repeated)
    add("--material", dest="materials", metavar="NAME", help="chrome, grey or a result; one for each ball", **repeated)
    add("--mask", metavar="FILE", help="white where the ball is to be used")
    add("--normals", metavar="FILE", help="the normals of an object that is not a ball")
    add("--light", metavar="FILE", help="a known panorama or result; only the material is fitted")
    add("--color-space", type=str.lower, choices=COLOR_SPACES, help="overrides what the file says")
    add("--focal-length", type=float, metavar="MM", help="35 mm equivalent, for the picture as it is")
    add("--pitch", type=float, metavar="DEG", help="of the camera; negative looks down (default: estimated)")
    add("--roll", type=float, metavar="DEG", help="of the camera; positive is anticlockwise (default: estimated)")
    add("--bracket", action="store_true", help="the files are exposures of one ball")
    add("--together", action="store_true", help="the files, or the balls in one, are under the same light")
    parser.set_defaults(run=_decompose)


def _decompose(files: list[Path], out: Path, **choices: Any) -> int:
    options = Options(**choices)
    from .decomposition import save
    from .pipeline import run

    written: set[Path] = set()
    jobs = [files] if options.bracket or options.together else [[file] for file in files]
    for paths in jobs:
        try:
            with _decoders_silenced():
                decomposition = run(paths, options, lambda share, doing: None)
            folder = save(decomposition, out, paths[0].stem, written)
        except DeLightError as error:
            _complain(error)
            continue
        written.add(folder)
        print(folder, *(f"  warning: {warning}" for warning in decomposition.result.warnings), sep="\n", flush=True)
    return int(len(written) < len(jobs))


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
    if choices["light"] and out.resolve() == Path(choices["light"]).resolve():
        raise DeLightError("the render would overwrite its own light", out)
    pixels = render(**choices)
    from .exr import write_exr
    from .png import write_png

    with naming(out):
        out.parent.mkdir(parents=True, exist_ok=True)
        (write_exr if out.suffix.lower() == ".exr" else write_png)(out, pixels)
    return 0


@contextmanager
def _decoders_silenced() -> Iterator[None]:
    """Some decoders print their errors as well as returning them, and a bad file is to get one line."""
    stderr = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)


def _complain(error: DeLightError) -> None:
    print("delight:", " ".join(str(error).splitlines()), file=sys.stderr)
