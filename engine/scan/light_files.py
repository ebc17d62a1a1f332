"""Lights from a file: RTI's `.lp`, or DiLiGenT's three text files."""

import json
import math
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from ..errors import DeLightError, naming
from ..pictures import entries

Triple = tuple[float, float, float]

_DIRECTIONS, _INTENSITIES, _NAMES = "light_directions.txt", "light_intensities.txt", "filenames.txt"
_LARGEST_BYTES = 1 << 22


@dataclass(frozen=True)
class Listing:
    """Pictures, with a light each."""

    paths: list[Path]
    directions: list[Triple]
    intensities: list[Triple] | None = None
    warning: str = ""


def find_light_file(folder: Path) -> Path | None:
    found = [path for path in entries(folder) if path.suffix.lower() == ".lp" or path.name.lower() == _DIRECTIONS]
    if len(found) > 1:
        raise DeLightError(
            f"it has several light files ({', '.join(path.name for path in found)}): choose with --lights"
        )
    return found[0] if found else None


def read_light_file(path: Path, pictures: list[Path]) -> Listing:
    with naming(path):
        listing = (_read_lp if path.suffix.lower() == ".lp" else _read_diligent)(path, pictures)
        if not all(0 < math.hypot(*direction) < 1e9 for direction in listing.directions):
            raise DeLightError("one of its directions has no length, or an absurd one")
        if sum(z < 0 for _, _, z in listing.directions) > len(listing.directions) / 2:
            raise DeLightError("most of its lights are behind the object: z must point towards the camera")
    return listing


def _read_lp(path: Path, pictures: list[Path]) -> Listing:
    lines = _lines(path)
    count = re.fullmatch(r"([0-9]{1,9})[\s,;]*", lines[0][1]) if lines else None
    lines = lines[bool(count) :]
    if count and int(count[1]) != len(lines):
        raise DeLightError(f"its first line promises {count[1]} lights, but it lists {len(lines)}")
    rows = [_row(*line) for line in lines]
    _check_count(len(rows), len(pictures))
    directions, matches = [triple for _, triple in rows], _match([name for name, _ in rows], pictures)
    if not any(matches):
        warning = f"No name in {path.name} is a picture's, so its lights were given to the pictures in name order."
        return Listing(pictures, directions, warning=warning)
    return Listing(_all_found([name for name, _ in rows], matches), directions)


def _read_diligent(path: Path, pictures: list[Path]) -> Listing:
    beside = {each.name.lower(): each for each in entries(path.parent)}
    if _NAMES in beside:
        with naming(beside[_NAMES]):
            names = [text for _, text in _lines(beside[_NAMES])]
            pictures = _all_found(names, _match(names, pictures))
    directions = [_row(*line)[1] for line in _lines(path)]
    _check_count(len(directions), len(pictures))
    if _INTENSITIES not in beside:
        return Listing(pictures, directions)
    with naming(beside[_INTENSITIES]):
        # One number is a white light.
        lines = [
            (at, text if re.search(r"[\s;]|,.*,", text) else f"{text} " * 3)
            for at, text in _lines(beside[_INTENSITIES])
        ]
        intensities = [_row(*line)[1] for line in lines]
        _check_count(len(intensities), len(pictures))
        if not all(1e-9 < value < 1e9 for triple in intensities for value in triple):
            raise DeLightError("every intensity must be a positive number")
    return Listing(pictures, directions, intensities)


def _lines(path: Path) -> list[tuple[int, str]]:
    """Those that say something, with their numbers."""
    if path.stat().st_size > _LARGEST_BYTES:
        raise DeLightError("it is far too large for a list of lights")
    data = path.read_bytes()
    text = data.decode(json.detect_encoding(data), "replace").replace("\ufeff", "").replace("\x1a", "")
    lines = enumerate((line.strip() for line in text.splitlines()), 1)
    return [(number, line) for number, line in lines if line.strip(",;") and not line.startswith("#")]


def _row(number: int, line: str) -> tuple[str, Triple]:
    """A line's name, which may hold spaces, and its last three numbers, which may have decimal commas."""
    for fields in (line.replace(";", " ").rsplit(None, 3), line.rsplit(",", 3)):
        try:
            x, y, z = (float(field.rstrip(",").replace(",", ".").replace("\u2212", "-")) for field in fields[-3:])
        except ValueError:
            continue
        if math.isfinite(x + y + z):
            return "".join(fields[:-3]).rstrip(", "), (x, y, z)
    raise DeLightError(f"line {number} does not end in three numbers: {line[:60]!r}")


def _match(names: list[str], pictures: list[Path]) -> list[Path | None]:
    """Each name's picture, whatever its folder and letter case were, and even if it was converted since."""

    def keys(name: str) -> list[tuple[int, str]]:
        path = PureWindowsPath(unicodedata.normalize("NFC", name.strip("\"'")).casefold())
        # The last key is for accents that were saved in a legacy code page.
        return list(enumerate([path.name, path.stem, path.stem.encode("ascii", "replace").decode()]))

    owners: dict[tuple[int, str], Path | None] = {}
    for picture in pictures:
        for key in keys(picture.name):
            owners[key] = None if key in owners else picture
    return [next(filter(None, map(owners.get, keys(name))), None) for name in names]


def _all_found(names: list[str], matches: list[Path | None]) -> list[Path]:
    found: dict[Path, None] = {}
    for name, match in zip(names, matches, strict=True):
        if match is None or match in found:
            raise DeLightError(f"it lists {name!r}" + (" twice" if match else ", which is not in the folder"))
        found[match] = None
    return list(found)


def _check_count(lights: int, pictures: int) -> None:
    if lights != pictures:
        raise DeLightError(f"it has {lights} lights, but there are {pictures} pictures")
