"""A finished decomposition."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .exr import write_exr
from .folders import RESULT, SHEET
from .png import write_codes
from .result import ENVIRONMENT, Result


@dataclass(frozen=True)
class Decomposition:
    result: Result
    environment: NDArray[np.float16 | np.float32]  # (rows, 2 * rows, 3)
    sheet: Image.Image
    folder: Path | None = None  # where it was saved, if it was

    def write(self, folder: Path) -> None:
        write_exr(folder / ENVIRONMENT, self.environment)
        write_codes(folder / SHEET, np.asarray(self.sheet))
        (folder / RESULT).write_text(self.result.to_json(), "utf-8")
