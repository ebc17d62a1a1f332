"""Light and material from a photograph of a ball, and normals from photographs under a moved light."""

from importlib import import_module

from .errors import DeLightError
from .materials import Phong, Principled
from .result import Result, read_result
from .scan.result import ScanResult, read_scan

# A package takes its name here when it is first imported. Do that now, so that the functions below keep the names.
import_module(".decompose", __name__)

from .api import decompose, render, scan  # noqa: E402

__all__ = [
    "DeLightError",
    "Phong",
    "Principled",
    "Result",
    "ScanResult",
    "decompose",
    "read_result",
    "read_scan",
    "render",
    "scan",
]
