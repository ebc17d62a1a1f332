"""The `delight-train` command."""

import argparse
import dataclasses
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from delight_engine.errors import DeLightError
from delight_engine.names import METHODS

from .config import TrainConfig
from .data.poly_haven import API, download


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("delight-train", description="Train and measure DeLight's networks.")
    commands = parser.add_subparsers(required=True)
    _add_train(commands.add_parser("train", help="train a network, or resume its run"))
    _add_download(commands.add_parser("download", help="fetch Poly Haven's panoramas"))
    _add_benchmarks(commands.add_parser("benchmark", help="measure accuracy or speed"))
    options = vars(parser.parse_args(arguments))
    try:
        options.pop("run")(**options)
    except (DeLightError, OSError) as error:
        print(f"delight-train: {error}", file=sys.stderr)
        return 1
    return 0


def _add_train(parser: argparse.ArgumentParser) -> None:
    def run(**options: Any) -> None:
        from .trainer import train

        train(TrainConfig(**options))

    for field in dataclasses.fields(TrainConfig):
        name, text = "--" + field.name.replace("_", "-"), field.metadata["help"]
        if field.default is dataclasses.MISSING or field.default is None:
            parser.add_argument(name, type=Path, required=field.default is not None, help=text)
        elif isinstance(field.default, bool):
            parser.add_argument(name, action=argparse.BooleanOptionalAction, default=field.default, help=text)
        else:
            parser.add_argument(name, type=type(field.default), default=field.default, help=f"{text} (%(default)s)")
    parser.set_defaults(run=run)


def _add_download(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--count", type=int, help="only this many, the most popular first")
    parser.add_argument("--api", default=API, metavar="URL", help="(%(default)s)")
    parser.set_defaults(run=download)


def _add_benchmarks(parser: argparse.ArgumentParser) -> None:
    kinds = parser.add_subparsers(required=True)

    def add(name: str, text: str, panoramas: bool = False) -> Callable[..., object]:
        """A benchmark is a module with a function of the same name."""
        kind = kinds.add_parser(name, help=text)
        kind.set_defaults(
            run=lambda **options: getattr(import_module(f".benchmarks.{name}", __package__), name)(**options)
        )
        if panoramas:
            kind.add_argument("--panoramas", type=Path, required=True, metavar="DIR")
            kind.add_argument("--split", choices=("validation", "test"), default="test")
        return kind.add_argument

    option = add("relighting", "relighting and re-synthesis errors, beside a mirror-ball unwrap", panoramas=True)
    option("--merl", type=Path, metavar="DIR")
    option("--count", type=int, default=168, help="probes (%(default)s)")
    option("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    option("--jpeg", action="store_true", help="JPEGs with 3%% of the ball clipped, instead of HDR")
    option = add("paper", "DeLight-Net's five tasks", panoramas=True)
    option("--merl", type=Path, required=True, metavar="DIR")
    option("--count", type=int, default=42, help="probes of each kind (%(default)s)")
    option("--data", nargs="+", choices=("phong", "measured", "cycles"), default=["phong", "measured", "cycles"])
    option("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    option("--rivals", nargs="+", choices=("priors", "no-priors", "mitsuba"), default=[], help="slow optimisers")
    option("--sheet", type=Path, default=Path("paper.png"), metavar="FILE", help="(%(default)s)")
    option = add("lamps", "the sun from clipped JPEGs", panoramas=True)
    option("--merl", type=Path, metavar="DIR")
    option("--count", type=int, default=72, help="probes (%(default)s)")
    option = add("photometric", "scans of DiLiGenT's objects, and of MERL spheres")
    option("--diligent", type=Path, required=True, metavar="DIR")
    option("--weights", type=Path, metavar="DIR", help="of the networks that do not ship")
    option("--merl", type=Path, metavar="DIR")
    option("--plot", type=Path, default=Path("merl.png"), metavar="FILE", help="(%(default)s)")
    add("captures", "brackets and chrome-grey pairs under a sun", panoramas=True)
    add("real", "light directions in real photographs")("--data", type=Path, required=True, metavar="DIR")
    add("blender", "the renderer, the button and the finder against Cycles")("--count", type=int, default=12)
    option = add("pairs", "DeLight-Net's Table 2, on real grey and chrome balls")
    option("--data", type=Path, required=True, metavar="DIR")
    option("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    option, parts = add("speed", "time and memory, beside their floors"), ["probes", "scans", "batches", "button"]
    option("--parts", nargs="+", choices=parts, default=parts)
    option("--long", action="store_true", help="also a 24-megapixel scan, 1,000 probes and 200 clicks")
    option("--panoramas", type=Path, metavar="DIR", help="also time the training data")
