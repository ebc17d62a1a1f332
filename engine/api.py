"""The Python API. PyTorch is loaded by the first call, not by the import."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from .errors import DeLightError
from .folders import publish
from .materials import KNOWN_BALLS, Phong, Principled
from .names import SHADERS
from .options import FilePath, Options, Report, ScanOptions
from .result import read_result

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from .decomposition import Decomposition
    from .scan.pipeline import Scan

LARGEST_RENDER = 4096


def decompose(
    files: FilePath | Sequence[FilePath],
    out: FilePath | None = None,
    *,
    method: str = "default",
    circles: Sequence[tuple[float, float, float]] = (),
    materials: Sequence[FilePath] = (),
    mask: FilePath | None = None,
    normals: FilePath | None = None,
    light: FilePath | None = None,
    color_space: str | None = None,
    focal_length: float | None = None,
    pitch: float | None = None,
    roll: float | None = None,
    bracket: bool = False,
    together: bool = False,
    progress: Report | None = None,
) -> "Decomposition":
    """Recover the light and the material from a picture of a ball, or from several with `bracket` or `together`.

    The keywords are the options of `delight decompose`. With `out`, the result is also saved in `out/<stem>`.
    Raises DeLightError for anything wrong with the input.
    """
    paths = [Path(files)] if isinstance(files, str | PathLike) else [Path(file) for file in files]
    if not paths or (len(paths) > 1 and not (bracket or together)):
        raise DeLightError("one call makes one result: give one file, or several with bracket or together")
    options = Options(
        method, circles, materials, mask, normals, light, color_space, focal_length, pitch, roll, bracket, together
    )
    from .pipeline import run

    found = run(paths, options, progress or _silent)
    return found if out is None else replace(found, folder=publish(found.write, Path(out), paths[0].stem, paths))


def scan(
    folder: FilePath,
    out: FilePath | None = None,
    *,
    method: str = "default",
    lights: FilePath | None = None,
    circle: tuple[float, float, float] | None = None,
    mask: FilePath | None = None,
    grey_card: tuple[float, float, float] | None = None,
    color_space: str | None = None,
    directx: bool = False,
    progress: Report | None = None,
) -> "Scan":
    """Recover normals, a material and heights from a folder of pictures under a moved light.

    The keywords are the options of `delight scan`. With `out`, the result is also saved in `out/<folder name>`.
    """
    paths, options = [Path(folder)], ScanOptions(method, lights, circle, mask, grey_card, color_space, directx)
    from .scan.pipeline import run

    found = run(paths, options, progress or _silent)
    return (
        found if out is None else replace(found, folder=publish(found.write, Path(out), paths[0].resolve().name, paths))
    )


def _silent(share: float, doing: str) -> None:
    pass


def render(
    material: FilePath | Principled | Phong,
    light: FilePath | None = None,
    *,
    size: int = 512,
    shader: str = "principled",
    pitch: float | None = None,
    roll: float | None = None,
    heading: float = 0.0,
) -> "NDArray[np.float32]":
    """A ball of a result's material, `chrome` or `grey`, under any light: premultiplied RGBA (size, size, 4).

    `light` is a panorama or a result. Without it a result is drawn under its own light, from its own camera.
    """
    if not 8 <= size <= LARGEST_RENDER:
        raise DeLightError(f"the size must be from 8 to {LARGEST_RENDER} pixels, not {size}")
    if shader not in SHADERS:
        raise DeLightError(f"unknown shader {shader!r}: choose from {', '.join(SHADERS)}")
    if str(material) in KNOWN_BALLS:
        material = KNOWN_BALLS[str(material)]
    if not isinstance(material, Principled | Phong):
        result = read_result(Path(material))
        if light is None:
            light = material if Path(material).is_dir() else Path(material).parent
            pitch, roll = result.pitch if pitch is None else pitch, result.roll if roll is None else roll
        material = result.phong if shader == "phong" else result.principled
    if light is None:
        raise DeLightError("this material has no light of its own: give one with --light")
    import torch

    from .lighting import draw_ball, read_light
    from .shading.directions import camera_to_world

    camera = camera_to_world(pitch or 0.0, roll or 0.0, heading)
    colour, coverage = draw_ball(material, read_light(Path(light)), camera, size)
    return torch.cat([colour[0] * coverage, coverage]).permute(1, 2, 0).contiguous().numpy()
