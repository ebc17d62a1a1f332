"""From the user's choice of a source to files for the engine."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Quaternion

from ...engine.errors import DeLightError
from ...engine.folders import digest
from .camera import axes_of, focal_length_of, is_file, plate_of, pose_of
from .images import as_file, pixels_of
from .sampling import sample_normals


@dataclass(frozen=True)
class Source:
    """Plain data, which outlives an undo."""

    name: str
    key: str
    files: list[str]
    options: dict[str, Any] = field(default_factory=dict)  # what the user's own choices override
    image: str = ""
    aim: tuple[float, ...] = (1, 0, 0, 0)


def source_of(choices: Any, context: Any, folder: Path) -> Source:
    """Files that only Blender holds are written to `folder`."""
    scene = context.scene
    plate = plate_of(scene.camera)
    if choices.source in ("PLATE", "OBJECT"):
        if not plate:
            raise DeLightError("The scene's camera has no background image")
        return _of_object(context, plate, folder) if choices.source == "OBJECT" else _of_plate(scene, plate, folder)
    if choices.source == "IMAGE":
        if not (image := bpy.data.images.get(choices.image)):
            raise DeLightError("Choose an image first")
        return _of_plate(scene, image, folder) if image == plate else _of_image(image, folder, as_shown=False)
    if choices.source == "MATCAP":
        lights = context.preferences.studio_lights
        paths = [Path(light.path) for light in lights if light.type == "MATCAP" and light.name == choices.matcap]
    else:
        first = Path(bpy.path.abspath(choices.filepath)).absolute()
        others = [first.parent / bpy.path.abspath(each.name) for each in choices.files if each.name]
        paths = list(dict.fromkeys([first] * bool(choices.filepath) + others))
    if not paths:
        raise DeLightError(f"Choose a {'matcap' if choices.source == 'MATCAP' else 'photograph of a ball'} first")
    if len(paths) == 1 and is_file(plate, str(paths[0])):
        return _of_plate(scene, plate, folder)
    return Source(paths[0].stem, digest(sorted(path.resolve() for path in paths)), list(map(str, paths)))


def painted_mask(settings: Any, folder: Path) -> str | None:
    """Whatever was painted over on the copy of the photo is left out."""
    if not (settings.marked and settings.unmarked and tuple(settings.marked.size) == tuple(settings.unmarked.size)):
        return None
    kept = np.abs(pixels_of(settings.marked) - pixels_of(settings.unmarked)).max(2)[::-1] < 0.01
    if kept.all():
        return None
    (width, height), step = settings.marked_size, settings.marked_step
    mask = (kept.astype(np.uint8) * 255).repeat(step, 0).repeat(step, 1)[:height, :width]
    (folder / "mask.pgm").write_bytes(f"P5 {width} {height} 255\n".encode() + mask.tobytes())
    return str(folder / "mask.pgm")


def _of_image(image: Any, folder: Path, as_shown: bool) -> Source:
    path, color_space = as_file(image, folder, as_shown)
    on_disk = image.source == "FILE" and not image.packed_file and not image.is_dirty
    key = Path(bpy.path.abspath(image.filepath, library=image.library)).resolve() if on_disk else f"image {image.name}"
    name = Path(image.name).stem if on_disk else image.name
    return Source(name, digest([key]), [str(path)], {"color_space": color_space}, image.name)


def _of_plate(scene: Any, plate: Any, folder: Path) -> Source:
    source, pose = _of_image(plate, folder, as_shown=True), pose_of(axes_of(scene.camera))
    options = source.options | {"pitch": pose["pitch"], "roll": pose["roll"], "focal_length": focal_length_of(scene)}
    own = next((probe for probe in scene.delight.probes if probe.plate == plate), source)
    return Source(own.name, own.key, source.files, options, plate.name)


def _of_object(context: Any, plate: Any, folder: Path) -> Source:
    mesh = context.view_layer.objects.active
    if not mesh or mesh.type != "MESH":
        raise DeLightError("Make the mesh that is lined up with the plate active first")
    source = _of_image(plate, folder, as_shown=True)
    normals, aim = sample_normals(context, mesh, *plate.size)
    np.save(folder / "normals.npy", normals)
    pose = pose_of(axes_of(context.scene.camera) @ Quaternion(aim).to_matrix())
    options = source.options | {"normals": str(folder / "normals.npy"), "pitch": pose["pitch"], "roll": pose["roll"]}
    options["focal_length"] = focal_length_of(context.scene)
    return Source(mesh.name, digest([source.key, mesh.name]), source.files, options, plate.name, aim)
