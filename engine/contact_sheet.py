"""One picture of a whole batch, cut from its results' own sheets."""

from pathlib import Path

from PIL import Image

from .drawing import new_sheet, write
from .errors import naming
from .folders import SHEET
from .result import read_result
from .sheet_layout import GAP, LINE, WIDTH, map_box, tile_box

_COLUMNS = 3
_WIDE = (WIDTH - GAP) // _COLUMNS - GAP
_HIGH = LINE + _WIDE // 4 + _WIDE // 2 + GAP


def write_contact_sheet(folders: list[Path], path: Path) -> None:
    """For each result: its probe, re-render, chrome and grey ball over its map. A name in orange has warnings."""
    contact = new_sheet(GAP + _HIGH * -(-len(folders) // _COLUMNS), [], [])
    for index, folder in enumerate(folders):
        left, top, result = GAP + index % _COLUMNS * (_WIDE + GAP), GAP + index // _COLUMNS * _HIGH, read_result(folder)
        write(
            contact,
            left,
            top,
            f"{folder.name[-36:]}, fit {result.fit_error:.0%}",
            "#ffb84d" if result.warnings else "#dddddd",
        )
        with naming(folder / SHEET), Image.open(folder / SHEET) as sheet:
            side = _WIDE // 4
            for place, column in enumerate((0, 1, 3, 4)):
                contact.paste(sheet.resize((side, side), box=tile_box(column)), (left + place * side, top + LINE))
            contact.paste(sheet.resize((_WIDE, _WIDE // 2), box=map_box(len(result.balls))), (left, top + LINE + side))
    with naming(path):
        contact.save(path)
