"""Which files of a folder are pictures, and in what order. It reads names only."""

import re
from pathlib import Path

from .errors import naming

HEIF = {".heic", ".heif", ".hif"}
RAW = {".3fr", ".arw", ".cr2", ".cr3", ".dng", ".iiq", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".srw"}
SUFFIXES = (
    HEIF | RAW | {".bmp", ".exr", ".hdr", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tga", ".tif", ".tiff", ".webp"}
)


def natural_key(path: Path) -> tuple[list[int | str], str]:
    """Puts 2 before 10."""
    parts = re.split(r"([0-9]+)", path.name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name


def entries(folder: Path) -> list[Path]:
    """In natural order, without hidden files such as the `._` twins that macOS leaves."""
    with naming(folder):
        return sorted((path for path in folder.iterdir() if not path.name.startswith(".")), key=natural_key)


def pictures_in(folder: Path) -> tuple[list[Path], list[Path]]:
    """The photographs, and the masks. Of a raw file and the camera's own JPEG of it, only the first counts."""
    files = [path for path in entries(folder) if path.suffix.lower() in SUFFIXES and path.is_file()]
    raws = {path.stem for path in files if path.suffix.lower() in RAW}
    files = [path for path in files if path.suffix.lower() in RAW or path.stem not in raws]
    masks = [path for path in files if re.search(r"(^|[\W_])mask$|^mask[\W_]\D*$", path.stem.lower())]
    masks = masks if len(masks) < len(files) else []
    return [path for path in files if path not in masks], masks
