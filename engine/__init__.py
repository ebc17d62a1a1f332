"""Light and material from a photograph of a ball."""

from importlib import import_module

from .errors import DeLightError
from .materials import Phong, Principled
from .options import Options
from .result import Result, read_result

# A package takes its name here when it is first imported. Do that now, so that the function below keeps the name.
import_module(".decompose", __name__)

from .api import decompose, render  # noqa: E402

__all__ = ["DeLightError", "Options", "Phong", "Principled", "Result", "decompose", "read_result", "render"]
