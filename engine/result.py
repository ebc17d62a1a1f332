"""`result.json`. This module loads neither PyTorch nor NumPy, so that the add-on can use it."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from .errors import DeLightError, naming
from .materials import Color, Phong, Principled

FORMAT = 1
RESULT, ENVIRONMENT, SHEET = "result.json", "environment.exr", "sheet.png"


@dataclass(frozen=True)
class Lamp:
    """A source in the map, as a Sun lamp takes it."""

    direction: tuple[float, float, float]  # towards the light
    color: Color
    strength: float
    angle: float  # its angular diameter, in radians


@dataclass(frozen=True)
class BallResult:
    file: str  # the name of its picture
    circle: tuple[float, float, float]
    principled: Principled
    phong: Phong
    fit_error: float


@dataclass(frozen=True)
class Result:
    """Everything about a decomposition except its pictures. `circle` and the materials are the first ball's."""

    method: str
    source: str  # a digest of the pictures' paths, by which a second run knows its own folder
    balls: list[BallResult]
    pitch: float
    roll: float
    lights: list[Lamp] = field(default_factory=list)
    other_circles: list[tuple[float, float, float]] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def circle(self) -> tuple[float, float, float]:
        return self.balls[0].circle

    @property
    def principled(self) -> Principled:
        return self.balls[0].principled

    @property
    def phong(self) -> Phong:
        return self.balls[0].phong

    @property
    def fit_error(self) -> float:
        return self.balls[0].fit_error

    def to_json(self) -> str:
        balls = [asdict(ball) | {"principled": ball.principled.sockets()} for ball in self.balls]
        data = {"format": FORMAT, "method": self.method} | balls[0] | asdict(self) | {"balls": balls}
        return json.dumps(data, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def read_result(path: Path) -> Result:
    """From a result folder or its `result.json`."""
    path = path / RESULT if path.is_dir() else path
    with naming(path):
        try:
            data = json.loads(path.read_bytes())
            if data["format"] > FORMAT:
                raise DeLightError(f"it has format {data['format']}, from a later DeLight: upgrade to read it")
            # The top level wins over the first ball, since that is what a user would edit.
            return Result(
                method=data.get("method", "default"),
                source=data.get("source", ""),
                balls=[_ball(ball) for ball in (data, *data.get("balls", [])[1:])],
                pitch=float(data.get("pitch", 0)),
                roll=float(data.get("roll", 0)),
                lights=[_lamp(lamp) for lamp in data.get("lights", [])],
                other_circles=[_triple(circle) for circle in data.get("other_circles", [])],
                assumptions=list(data.get("assumptions", [])),
                warnings=list(data.get("warnings", [])),
            )
        except KeyError as error:
            raise DeLightError(f"it is not a whole DeLight result: {error} is missing") from error
        except (ValueError, TypeError) as error:
            raise DeLightError(f"it is not a DeLight result, or is damaged ({error})") from error


def _ball(data: dict[str, Any]) -> BallResult:
    phong = data["phong"]
    return BallResult(
        file=data.get("file", ""),
        circle=_triple(data.get("circle", (0, 0, 0))),
        principled=Principled.from_sockets(data["principled"]),
        phong=Phong.from_values([*phong["diffuse"], *phong["specular"], phong["gloss"]]),
        fit_error=float(data.get("fit_error", 0)),
    )


def _lamp(data: dict[str, Any]) -> Lamp:
    return Lamp(_triple(data["direction"]), _triple(data["color"]), float(data["strength"]), float(data["angle"]))


def _triple(values: Any) -> tuple[float, float, float]:
    a, b, c = map(float, values)
    return a, b, c
