"""A finished decomposition, and its result folder."""

import itertools
import shutil
import uuid
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .errors import DeLightError, naming
from .exr import write_exr
from .result import ENVIRONMENT, RESULT, SHEET, Result, read_result


@dataclass(frozen=True)
class Decomposition:
    result: Result
    environment: NDArray[np.float16 | np.float32]  # (rows, 2 * rows, 3)
    sheet: Image.Image
    folder: Path | None = None  # where it was saved, if it was


def save(decomposition: Decomposition, out: Path, stem: str, taken: Collection[Path] = ()) -> Path:
    """Write `out/<stem>`, or `<stem>-2` and so on if that is `taken` or holds anything but this picture's own result.

    The files are written aside and then moved, so that no half-written result is ever seen.
    """
    with naming(out):
        out.mkdir(parents=True, exist_ok=True)
        draft = out / f".delight-{uuid.uuid4().hex}"
        draft.mkdir()
        try:
            write_exr(draft / ENVIRONMENT, decomposition.environment)
            decomposition.sheet.save(draft / SHEET, compress_level=1)
            (draft / RESULT).write_text(decomposition.result.to_json(), "utf-8", "backslashreplace")
            names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
            folders = (out / name for name in names if out / name not in taken)
            return next(folder for folder in folders if _publish(draft, folder, decomposition.result.source))
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _publish(draft: Path, folder: Path, source: str) -> bool:
    try:
        draft.rename(folder)  # fails if the folder holds anything, also when another process just made it
    except OSError:
        if not folder.exists():
            raise
        if _source_of(folder) != source:
            return False
        for name in (ENVIRONMENT, SHEET, RESULT):
            (draft / name).replace(folder / name)
    return True


def _source_of(folder: Path) -> str | None:
    try:
        return read_result(folder / RESULT).source
    except DeLightError:
        return None
