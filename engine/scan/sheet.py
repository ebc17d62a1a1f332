"""A scan's `sheet.png`."""

import torch
import torch.nn.functional as F
from PIL import Image, ImageDraw
from torch import Tensor

from ..capture.photo import Box
from ..capture.srgb import decode_srgb
from ..drawing import BACKDROP, new_sheet, picture, write, write_notes
from ..sheet_layout import GAP, LINE
from .result import ScanResult
from .session import Session
from .stack import bounds
from .surface import Maps

_TILE, _COLUMNS = 283, 4


def draw_sheet(result: ScanResult, session: Session, maps: Maps, height: Tensor) -> Image.Image:
    box = bounds(session.mask)
    step = max(1, max(box.width, box.height) // (2 * _TILE))
    mask = _cropped(torch.from_numpy(session.mask)[None], box, step)
    normal, albedo, roughness, metallic, relief = (
        _cropped(part, box, step) for part in (maps.normal, maps.albedo, maps.roughness, maps.metallic, height[None])
    )
    # The picture whose light is nearest to 40 degrees shows shape best.
    index = int((session.directions[2] - 0.77).abs().argmin())
    photo = next(session.stack.only([index]).photos()).region(box, step).radiance[0]
    photo = photo * (maps.gain / session.intensities[:, index]).view(3, 1, 1)
    shading = torch.tensordot(session.directions[:, index], normal, 1).clamp(min=0)[None]
    tiles = {
        result.lights[index].file[-36:]: photo,
        "Matte re-render": albedo * shading,
        "Normal": decode_srgb(normal / 2 + 0.5),
        "Albedo": albedo,
        "Roughness": decode_srgb(roughness),
        "Metallic": 0.05 + 0.75 * metallic,
        "Height": decode_srgb(relief / relief.max().clamp(min=1e-9)),
    }
    row = _TILE + LINE + GAP
    sheet = new_sheet(2 * row + GAP, result.warnings, result.assumptions)
    corners = [(GAP + n % _COLUMNS * (_TILE + GAP), GAP + n // _COLUMNS * row) for n in range(8)]
    for (label, values), (left, top) in zip(tiles.items(), corners, strict=False):
        shown = (BACKDROP + mask * (values - BACKDROP)).expand(3, -1, -1)[None]
        size = [max(1, round(side * _TILE / max(shown.shape[2:]))) for side in shown.shape[2:]]
        write(sheet, left, top, label)
        tile = F.interpolate(shown.clamp(max=4), size, mode="bilinear", antialias=True)
        sheet.paste(picture(tile, roll_off=label != "Normal"), (left, top + LINE))
    _draw_lights(sheet, *corners[-1], result)
    write_notes(sheet, 2 * row + GAP, result.warnings, result.assumptions)
    return sheet


def _cropped(layers: Tensor, box: Box, step: int) -> Tensor:
    return layers[:, box.top : box.top + box.height : step, box.left : box.left + box.width : step].float()


def _draw_lights(sheet: Image.Image, left: int, top: int, result: ScanResult) -> None:
    write(sheet, left, top, f"{len(result.lights)} lights, seen from the camera")
    pen, radius = ImageDraw.Draw(sheet), _TILE / 2 - 4
    x, y = left + _TILE / 2, top + LINE + _TILE / 2
    pen.circle((x, y), radius, outline="#666666")
    for light in result.lights:
        pen.circle((x + radius * light.direction[0], y - radius * light.direction[1]), 3, "#ffe9a8")
