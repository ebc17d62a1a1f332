"""`sheet.png`: the one picture by which to judge a result."""

import textwrap

import torch
import torch.nn.functional as F
from PIL import Image, ImageDraw, ImageFont
from torch import Tensor

from .capture.probe import Probe
from .capture.srgb import encode_srgb
from .lighting import draw_ball
from .materials import CHROME
from .result import Result
from .shading.directions import mean
from .shading.disc import ball_picture
from .shading.renderer import irradiance
from .shading.resample import shrink, turn

_TILE, _GAP, _LINE = 224, 12, 20
_BACKDROP = 0.015
_COLUMNS = 5


def draw_sheet(result: Result, fits: list[tuple[Probe, Tensor]], environment: Tensor, camera: Tensor) -> Image.Image:
    """`fits` holds each ball's probe and re-render; `environment` is the map, at most 512 rows high."""
    width = _COLUMNS * (_TILE + _GAP) + _GAP
    notes = [(line, "#ffb84d") for text in result.warnings for line in textwrap.wrap(text, 165)]
    notes += [(line, "#999999") for line in textwrap.wrap(" ".join(result.assumptions), 165)]
    row_height, map_height = _TILE + _LINE + _GAP, (width - 2 * _GAP) // 2
    height = len(fits) * row_height + map_height + (len(notes) + 1) * _LINE + 3 * _GAP
    sheet = Image.new("RGB", (width, height), _picture(torch.full((1, 3, 1, 1), _BACKDROP)).getpixel((0, 0)))
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(14)

    def place(column: int, top: int, label: str, values: Tensor) -> None:
        pen.text((_GAP + column * (_TILE + _GAP), top), label, "#dddddd", font)
        sheet.paste(_picture(values), (_GAP + column * (_TILE + _GAP), top + _LINE))

    for row, ((probe, render), ball) in enumerate(zip(fits, result.balls, strict=True)):
        gain = _display_gain(probe.radiance * probe.weight)
        shown = torch.where(probe.clipped > 0.05, torch.minimum(render, probe.radiance), render)
        layers = torch.cat(
            [probe.radiance * gain, render * gain, (shown - probe.radiance).abs() * gain, probe.weight], 1
        )
        pictures, coverage = ball_picture(layers, _TILE)
        material = f"metallic {ball.principled.metallic:.2g}, roughness {ball.principled.roughness:.2f}"
        labels = ("Probe at {:.0f} {:.0f} {:.0f}".format(*ball.circle), material.capitalize(), "")
        for column, label in enumerate(labels):
            opacity = coverage if column == 1 else coverage * pictures[:, 9:]
            tile = _over_backdrop(pictures[:, 3 * column : 3 * column + 3], opacity)
            place(column, _GAP + row * row_height, label or f"Difference {ball.fit_error:.1%}", tile)

    gain = _display_gain(shrink(environment, 64))
    grey = ball_picture(0.18 * irradiance(turn(environment, camera, 32)), _TILE)
    for column, (label, (values, coverage)) in enumerate(
        [("Chrome ball", draw_ball(CHROME, environment, camera, _TILE)), ("18% grey ball", grey)], 3
    ):
        place(column, _GAP, label, _over_backdrop(values * gain, coverage))

    top = _GAP + len(fits) * row_height
    view = F.interpolate(
        (environment * gain).clamp(max=4), (map_height, 2 * map_height), mode="bilinear", antialias=True
    )
    place(
        0,
        top,
        f"Environment, shown at {torch.log2(gain):+.1f} stops. Pitch {result.pitch:.0f}, roll {result.roll:.0f}",
        view,
    )
    for index, (line, colour) in enumerate(notes):
        pen.text((_GAP, top + map_height + (index + 1) * _LINE + _GAP), line, colour, font)
    return sheet


def _display_gain(values: Tensor) -> Tensor:
    """An exposure that suits the picture's body. A sun does not darken it, nor a dark room blow out its lamp."""
    grey = values.amax(1)
    level = mean(grey)
    return (0.3 / (0.6 * mean(torch.minimum(grey, 3 * level)) + 0.4 * level).clamp(min=1e-30)).flatten()[0]


def _over_backdrop(values: Tensor, opacity: Tensor) -> Tensor:
    return _BACKDROP + opacity * (values.clamp(max=4) - _BACKDROP)


def _picture(values: Tensor) -> Image.Image:
    # Highlights roll off above 0.6, so that their shape still shows.
    rolled = torch.where(values > 0.6, 1 - 0.4 * torch.exp((0.6 - values) / 0.4), values)
    return Image.fromarray((encode_srgb(rolled[0]) * 255).round().byte().permute(1, 2, 0).contiguous().numpy())
