"""A scan's `result.json`. This module loads neither PyTorch nor NumPy, so that the add-on can use it."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ..folders import read_json, to_json
from ..result import triple


@dataclass(frozen=True)
class Light:
    file: str
    direction: tuple[float, float, float]
    intensity: tuple[float, float, float]  # what a white matte surface that faces it shows in its picture


@dataclass(frozen=True)
class ScanResult:
    method: str
    size: tuple[int, int]
    lights: list[Light]
    left_out: list[str]  # spoilt pictures
    normal_png: str  # opengl or directx
    fit_error: float
    assumptions: list[str]
    warnings: list[str]

    def to_json(self) -> str:
        return to_json(asdict(self))


def read_scan(path: Path) -> ScanResult:
    """From a scan's folder or its `result.json`."""

    def parse(data: dict[str, Any]) -> ScanResult:
        width, height = map(int, data["size"])
        lights = [Light(each["file"], triple(each["direction"]), triple(each["intensity"])) for each in data["lights"]]
        notes = list(data["assumptions"]), list(data["warnings"])
        error = float(data["fit_error"])
        return ScanResult(
            data["method"], (width, height), lights, list(data["left_out"]), data["normal_png"], error, *notes
        )

    return read_json(path, parse)
