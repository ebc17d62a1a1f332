"""`result.json`. This module loads neither PyTorch nor NumPy, so that the add-on can use it."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from .folders import RESULT, read_json, to_json
from .materials import Color, Phong, Principled

ENVIRONMENT = "environment.exr"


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
    closer: str  # `principled` or `phong`: which is likelier to look like the ball under other lights
    fit_error: float


@dataclass(frozen=True)
class View:
    """The first ball's picture, as a camera."""

    size: tuple[int, int]
    focal_length: float | None  # 35 mm equivalent; None if the ball was taken as distant
    ball: tuple[float, float, float]  # its centre in the camera's frame, in radii; 0 if distant


@dataclass(frozen=True)
class Result:
    """Everything about a decomposition except its pictures. `circle` and the materials are the first ball's."""

    method: str
    balls: list[BallResult]
    pitch: float
    roll: float
    view: View | None = None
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
        return to_json({"method": self.method} | balls[0] | asdict(self) | {"balls": balls})


def map_of(light: Path) -> Path:
    """The file of a light, which is a panorama, a result folder or its `result.json`."""
    return light / ENVIRONMENT if light.is_dir() else light.with_name(ENVIRONMENT) if light.name == RESULT else light


def read_result(path: Path) -> Result:
    """From a result folder or its `result.json`."""
    return read_json(path, parse_result)


def parse_result(data: dict[str, Any]) -> Result:
    view = data.get("view")
    # The top level wins over the first ball, since that is what a user would edit.
    return Result(
        method=data.get("method", "default"),
        balls=[_ball(ball) for ball in (data, *data.get("balls", [])[1:])],
        pitch=float(data.get("pitch", 0)),
        roll=float(data.get("roll", 0)),
        view=view and View((int(view["size"][0]), int(view["size"][1])), view["focal_length"], triple(view["ball"])),
        lights=[parse_lamp(lamp) for lamp in data.get("lights", [])],
        other_circles=[triple(circle) for circle in data.get("other_circles", [])],
        assumptions=list(data.get("assumptions", [])),
        warnings=list(data.get("warnings", [])),
    )


def _ball(data: dict[str, Any]) -> BallResult:
    phong = data["phong"]
    ball = BallResult(
        file=data.get("file", ""),
        circle=triple(data.get("circle", (0, 0, 0))),
        principled=Principled.from_sockets(data["principled"]),
        phong=Phong.from_values([*phong["diffuse"], *phong["specular"], phong["gloss"]]),
        closer="phong" if data.get("closer") == "phong" else "principled",
        fit_error=float(data.get("fit_error", 0)),
    )
    if min(*ball.principled.values(), *ball.phong.values()) < 0:
        raise ValueError("a material value is negative")
    return ball


def parse_lamp(data: dict[str, Any]) -> Lamp:
    return Lamp(triple(data["direction"]), triple(data["color"]), float(data["strength"]), float(data["angle"]))


def triple(values: Any) -> tuple[float, float, float]:
    a, b, c = map(float, values)
    return a, b, c
