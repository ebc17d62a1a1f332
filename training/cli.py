"""The `delight-train` command."""

import argparse
import dataclasses
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from delight_engine.errors import DeLightError

from .config import TrainConfig


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("delight-train", description="Train and measure DeLight's networks.")
    commands = parser.add_subparsers(required=True)
    _add_train(commands.add_parser("train", help="train a network, or resume its run"))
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
