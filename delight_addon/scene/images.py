"""Images into the .blend file, and out of it for the engine."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from ...engine.errors import DeLightError
from .color import DATA, LINEAR, from_scene, space_name

# What the engine calls the colour spaces that a user may have set on an image.
_ENGINE_SPACES = {"ACEScg": "acescg", "ACES2065-1": "aces2065-1", "Display P3": "display-p3"}
_ENGINE_SPACES |= {"Linear Rec.2020": "linear-rec2020", "Linear DCI-P3 D65": "linear-p3"}


def packed_image(name: str, path: Path, spaces: tuple[str, ...]) -> Any:
    space = space_name(spaces)
    image = bpy.data.images.load(str(path))
    image.colorspace_settings.name = space
    image.pack()
    rename(image, name, path.suffix)
    return image


def rename(image: Any, name: str, suffix: str = "") -> None:
    """The file that it came from is temporary, so also say where unpacking is to put it."""
    suffix, image.name = suffix or Path(image.filepath_raw).suffix, name
    image.filepath_raw = f"//textures/{bpy.path.clean_name(image.name)}{suffix}"
    for packed in image.packed_files:
        packed.filepath = image.filepath_raw


def discard_unused(*images: Any) -> None:
    for image in {each for each in images if each and not each.users}:
        bpy.data.images.remove(image)


def pixels_of(image: Any) -> NDArray[np.float32]:
    """(H, W, C), with the bottom row first."""
    width, height = image.size
    if not width:
        raise DeLightError(f"The image {image.name} has no pixels. Its file may be missing")
    pixels = np.empty((height, width, image.channels), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    return pixels


def as_file(image: Any, folder: Path, as_shown: bool = False) -> tuple[Path, str | None]:
    """A file that the engine can read, and its colour space if the file would not say. The image is never changed.

    The engine reads the image's own file best. `as_shown` wants Blender's pixels, which ignore EXIF orientation.
    """
    space = image.colorspace_settings.name
    linear = space in LINEAR + DATA
    chosen = _ENGINE_SPACES.get(space) or ("linear" if linear and not image.is_float else None)
    if image.source == "FILE" and not image.is_dirty and not as_shown:
        if not image.packed_file:
            return Path(bpy.path.abspath(image.filepath, library=image.library)), chosen
        suffix = Path(image.filepath_raw).suffix or "." + image.file_format.lower().removeprefix("open_")
        path = folder / f"image{suffix}"
        path.write_bytes(image.packed_file.data)
        return path, chosen

    pixels = pixels_of(image)
    if image.is_float and space not in DATA:
        pixels[..., :3] = pixels[..., :3] @ np.array([from_scene(axis) for axis in np.eye(3)], np.float32)
    copy = bpy.data.images.new("DeLight", *image.size, alpha=True, float_buffer=image.is_float, is_data=True)
    try:
        copy.pixels.foreach_set(pixels.ravel())
        copy.file_format, path = ("OPEN_EXR", folder / "image.exr") if image.is_float else ("PNG", folder / "image.png")
        copy.save(filepath=str(path))
    finally:
        bpy.data.images.remove(copy)
    return path, "linear" if image.is_float else chosen or "srgb"
