"""What all sheets share: their backdrop, their text, and how linear values are shown."""

import textwrap

import torch
from PIL import Image, ImageDraw, ImageFont
from torch import Tensor

from .capture.srgb import encode_srgb
from .sheet_layout import GAP, LINE, WIDTH

BACKDROP = 0.015
_FONT = ImageFont.load_default(14)


def new_sheet(height: int, warnings: list[str], assumptions: list[str]) -> Image.Image:
    """With room for the notes below this height."""
    colour = picture(torch.full((1, 3, 1, 1), BACKDROP)).getpixel((0, 0))
    return Image.new("RGB", (WIDTH, height + len(_notes(warnings, assumptions)) * LINE + GAP), colour)


def write(sheet: Image.Image, left: int, top: int, text: str, colour: str = "#dddddd") -> None:
    ImageDraw.Draw(sheet).text((left, top), text.encode("utf-8", "replace").decode(), colour, _FONT)


def write_notes(sheet: Image.Image, top: int, warnings: list[str], assumptions: list[str]) -> None:
    for index, (line, colour) in enumerate(_notes(warnings, assumptions)):
        write(sheet, GAP, top + index * LINE, line, colour)


def picture(values: Tensor, roll_off: bool = True) -> Image.Image:
    """Linear values (1, 3, H, W). Highlights roll off above 0.6, so that their shape still shows."""
    if roll_off:
        values = torch.where(values > 0.6, 1 - 0.4 * torch.exp((0.6 - values) / 0.4), values)
    return as_image(encode_srgb(values[0]))


def as_image(encoded: Tensor) -> Image.Image:
    """RGB or RGBA (C, H, W) from 0 to 1, in 8 bits."""
    return Image.fromarray((encoded * 255).round().byte().permute(1, 2, 0).contiguous().numpy())


def _notes(warnings: list[str], assumptions: list[str]) -> list[tuple[str, str]]:
    notes = [(line, "#ffb84d") for text in warnings for line in textwrap.wrap(text, 165)]
    return notes + [(line, "#999999") for line in textwrap.wrap(" ".join(assumptions), 165)]
