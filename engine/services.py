"""What the add-on can ask of the engine. Each takes its job and plain data, and answers with plain data.

Imports wait for the call, since `install` runs where nothing is installed yet.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from . import api
from .errors import DeLightError, naming
from .materials import Phong, Principled


@dataclass(frozen=True)
class Job:
    folder: Path  # for its files, which the add-on removes
    tell: Callable[..., None]

    def report(self, share: float, doing: str) -> None:
        self.tell(share=share, doing=doing)


def decompose(job: Job, files: list[str], options: dict[str, Any], with_lamps: bool) -> dict[str, Any]:
    found = api.decompose(files, job.folder / "results", progress=job.report, **options)
    assert found.folder
    split = lamps(job, str(found.folder)) if with_lamps and found.result.lights else None
    return {"folder": str(found.folder), "split": split}


def scan(job: Job, folder: str, options: dict[str, Any]) -> str:
    return str(api.scan(folder, job.folder / "results", progress=job.report, **options).folder)


def batch(job: Job, **values: Any) -> dict[str, Any]:
    from .batch import Batch, run_batch

    return run_batch(Batch(**values), lambda *_: None, lambda at, count, each: job.tell(item=[at, count, asdict(each)]))


def lamps(job: Job, light: str) -> dict[str, Any]:
    """A map's lamps, and the map without them."""
    from .decompose.lamps import take_lamps
    from .decompose.panorama import as_environment
    from .exr import write_exr
    from .lighting import read_light

    values = read_light(Path(light))
    found = take_lamps(values)
    write_exr(job.folder / "ambient.exr", as_environment(values))
    return {"lamps": list(map(asdict, found)), "ambient": str(job.folder / "ambient.exr")}


def plate(job: Job, file: str, color_space: str | None, largest: int | None = None) -> dict[str, Any]:
    """The upright picture. With `largest` it is for marking, and comes with the ball if one is found."""
    from .capture.locate import locate
    from .capture.photo import read_photo
    from .plate import write_plate

    photo, circle = read_photo(Path(file), color_space), None
    with naming(photo.path):
        path, step = write_plate(photo, job.folder / "plate", largest)
    if largest:
        with suppress(DeLightError):
            ball = locate(photo).outlines[0]
            circle = ball.x, ball.y, ball.radius
    return {"file": str(path), "step": step, "size": (photo.width, photo.height), "circle": circle}


def matcap(job: Job, values: list[float], light: str, gain: float, size: int, pose: dict[str, float]) -> str:
    """`values` are six Principled ones or seven Phong ones."""
    from .exr import write_exr

    material = (Principled if len(values) == 6 else Phong).from_values(values)
    pixels = api.render(material, light, size=size, pitch=pose["pitch"], roll=pose["roll"], heading=pose["heading"])
    # Blender reads a matcap's rim without its alpha, so the colour there must not fade.
    write_exr(job.folder / "matcap.exr", pixels[..., :3] * gain / pixels[..., 3:].clip(1e-3))
    return str(job.folder / "matcap.exr")


def install(job: Job, target: str, wheels: str) -> str:
    from .installer import install

    install(Path(target), Path(wheels) if wheels else None, job.report)
    return target
