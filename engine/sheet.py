"""`sheet.png`: the one picture by which to judge a result."""

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from .capture.probe import Probe
from .drawing import BACKDROP, new_sheet, picture, write, write_notes
from .lighting import draw_ball
from .materials import CHROME
from .result import Result
from .shading.directions import mean
from .shading.disc import ball_picture
from .shading.renderer import irradiance
from .shading.resample import shrink, turn
from .sheet_layout import GAP, LINE, MAP_HEIGHT, ROW, TILE, map_box, tile_box


def draw_sheet(result: Result, fits: list[tuple[Probe, Tensor]], environment: Tensor, camera: Tensor) -> Image.Image:
    """`fits` holds each ball's probe and re-render; `environment` is the map, at most 512 rows high."""
    bottom = map_box(len(fits))[3] + GAP
    sheet = new_sheet(bottom, result.warnings, result.assumptions)

    def place(column: int, top: int, label: str, values: Tensor) -> None:
        write(sheet, tile_box(column)[0], top, label)
        sheet.paste(picture(values), (tile_box(column)[0], top + LINE))

    for row, ((probe, render), ball) in enumerate(zip(fits, result.balls, strict=True)):
        gain = _display_gain(probe.radiance * probe.weight)
        shown = torch.where(probe.clipped > 0.05, torch.minimum(render, probe.radiance), render)
        layers = torch.cat(
            [probe.radiance * gain, render * gain, (shown - probe.radiance).abs() * gain, probe.weight], 1
        )
        pictures, coverage = ball_picture(layers, TILE)
        material = f"metallic {ball.principled.metallic:.2g}, roughness {ball.principled.roughness:.2f}"
        labels = ("Probe at {:.0f} {:.0f} {:.0f}".format(*ball.circle), material.capitalize(), "")
        for column, label in enumerate(labels):
            opacity = coverage if column == 1 else coverage * pictures[:, 9:]
            tile = _over_backdrop(pictures[:, 3 * column : 3 * column + 3], opacity)
            place(column, GAP + row * ROW, label or f"Difference {ball.fit_error:.1%}", tile)

    small = shrink(environment, min(256, environment.shape[-2]))
    gain = _display_gain(shrink(small, 64))
    grey = ball_picture(0.18 * irradiance(turn(small, camera, 32)), TILE)
    for column, (label, (values, coverage)) in enumerate(
        [("Chrome ball", draw_ball(CHROME, small, camera, TILE)), ("18% grey ball", grey)], 3
    ):
        place(column, GAP, label, _over_backdrop(values * gain, coverage))

    top = GAP + len(fits) * ROW
    view = F.interpolate(
        (environment * gain).clamp(max=4), (MAP_HEIGHT, 2 * MAP_HEIGHT), mode="bilinear", antialias=True
    )
    place(
        0,
        top,
        f"Environment, shown at {torch.log2(gain):+.1f} stops. Pitch {result.pitch:z.0f}, roll {result.roll:z.0f}",
        view,
    )
    write_notes(sheet, bottom, result.warnings, result.assumptions)
    return sheet


def _display_gain(values: Tensor) -> Tensor:
    """An exposure that suits the picture's body. A sun does not darken it, nor a dark room blow out its lamp."""
    grey = values.amax(1)
    level = mean(grey)
    return (0.3 / (0.6 * mean(torch.minimum(grey, 3 * level)) + 0.4 * level).clamp(min=1e-30)).flatten()[0]


def _over_backdrop(values: Tensor, opacity: Tensor) -> Tensor:
    return BACKDROP + opacity * (values.clamp(max=4) - BACKDROP)
