"""Balls rendered by Cycles, for the example, the tests and the benchmarks. Needs the `bpy` package."""

import math
import tempfile
from pathlib import Path
from typing import Any

import bpy
import mathutils
import OpenImageIO as oiio
import torch
from bpy_extras.object_utils import world_to_camera_view
from numpy.random import Generator
from torch import Tensor

from delight_engine import Principled
from delight_engine.shading.directions import camera_to_world


def studio_light(name: str) -> Path:
    """One of Blender's CC0 panoramas: city, courtyard, forest, interior, night, studio, sunrise or sunset."""
    return Path(bpy.utils.resource_path("LOCAL")) / "datafiles" / "studiolights" / "world" / f"{name}.exr"


def ball_scene(pitch: float = 0.0, roll: float = 0.0) -> Any:
    """Empty the file, and add a unit ball that fills an orthographic camera's frame. Returns the ball."""
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.render.engine, scene.render.film_transparent = "CYCLES", True
    scene.cycles.use_denoising = scene.cycles.use_adaptive_sampling = False
    scene.cycles.pixel_filter_type, scene.cycles.sample_clamp_indirect = "BOX", 0
    bpy.ops.object.camera_add()
    scene.camera = bpy.context.object
    lens: Any = scene.camera.data
    lens.type, lens.ortho_scale = "ORTHO", 2
    place_camera(pitch, roll, 5)
    return add_ball()


def add_ball(location: tuple[float, float, float] = (0, 0, 0)) -> Any:
    bpy.ops.mesh.primitive_uv_sphere_add(segments=160, ring_count=80, location=location)
    bpy.ops.object.shade_smooth()
    return bpy.context.object


def place_camera(pitch: float, roll: float, distance: float) -> None:
    """Aim the camera at the origin."""
    axes, camera = camera_to_world(pitch, roll), bpy.context.scene.camera
    camera.rotation_euler = mathutils.Matrix(axes.tolist()).to_euler()
    camera.location = (axes[:, 2] * distance).tolist()


def set_light(panorama: Path) -> None:
    world = bpy.context.scene.world = bpy.data.worlds.new("Light")
    tree = _tree(world)
    texture = tree.nodes.new("ShaderNodeTexEnvironment")
    texture.image = bpy.data.images.load(str(panorama))
    tree.links.new(texture.outputs["Color"], next(node for node in tree.nodes if node.type == "BACKGROUND").inputs[0])


def set_material(mesh: Any, values: Principled) -> None:
    mesh.active_material = bpy.data.materials.new("Paint")
    node = next(node for node in _tree(mesh.active_material).nodes if node.type == "BSDF_PRINCIPLED")
    for socket, value in values.sockets().items():
        node.inputs[socket].default_value = value


def cluttered_scene(
    rng: Generator, material: Principled, light: str, pitch: float, focal: float, width: int, height: int
) -> tuple[float, float, float]:
    """A ball on a stand, on a floor with boxes and cans, seen off centre. Returns its circle in the picture."""
    set_material(ball_scene(), material)
    set_light(studio_light(light))
    scene = bpy.context.scene
    scene.render.film_transparent, scene.render.resolution_x, scene.render.resolution_y = False, width, height

    def paint() -> None:
        red, green, blue = rng.uniform(0.1, 0.6) * rng.uniform(0.5, 1, 3)
        set_material(bpy.context.object, Principled((red, green, blue), 0, 0.7))

    bpy.ops.mesh.primitive_plane_add(size=24, location=(0, 0, -2))
    paint()
    bpy.ops.mesh.primitive_cylinder_add(radius=0.12, depth=1.1, location=(0, 0, -1.5))
    paint()
    for _ in range(7):
        add = bpy.ops.mesh.primitive_cube_add if rng.random() < 0.7 else bpy.ops.mesh.primitive_cylinder_add
        add(location=(rng.uniform(-7, 7), rng.uniform(3, 9), -1.5), rotation=(0, 0, rng.uniform(0, 3)))
        bpy.context.object.scale = (*[rng.uniform(0.3, 0.9)] * 2, rng.uniform(0.5, 2))
        paint()

    camera: Any = scene.camera
    distance = focal / rng.uniform(2.5, 5)
    camera.data.type, camera.data.lens = "PERSP", focal
    place_camera(pitch, 0, distance)
    aside = torch.tensor([rng.uniform(-1, 1), rng.uniform(-0.4, 0.4), 0]) * (7 * distance / focal)
    camera.location += mathutils.Vector((camera_to_world(pitch) @ aside).tolist())
    bpy.context.view_layer.update()
    return _circle_in_picture(width, height)


def _circle_in_picture(width: int, height: int) -> tuple[float, float, float]:
    """The unit ball's outline, through Blender's own projection."""
    scene: Any = bpy.context.scene
    eye = scene.camera.location
    side = eye.orthogonal().normalized() * math.sqrt(1 - 1 / eye.length_squared)
    turns = (mathutils.Quaternion(eye, step * math.pi / 90) for step in range(180))
    views = [world_to_camera_view(scene, scene.camera, eye / eye.length_squared + turn @ side) for turn in turns]
    points = torch.tensor([[view.x * width, (1 - view.y) * height] for view in views])
    centre = (points.amax(0) + points.amin(0)) / 2
    return float(centre[0]), float(centre[1]), float((points - centre).norm(dim=1).mean())


def render(width: int, samples: int, height: int | None = None) -> Tensor:
    """Linear, premultiplied RGBA: (4, height, width)."""
    scene = bpy.context.scene
    scene.render.resolution_x, scene.render.resolution_y, scene.cycles.samples = width, height or width, samples
    scene.render.image_settings.file_format, scene.render.image_settings.color_mode = "OPEN_EXR", "RGBA"
    with tempfile.TemporaryDirectory() as folder:
        scene.render.filepath = str(Path(folder) / "render.exr")
        bpy.ops.render.render(write_still=True)
        return torch.from_numpy(oiio.ImageBuf(scene.render.filepath).get_pixels(oiio.FLOAT)).permute(2, 0, 1)


def relative_l1(picture: Tensor, reference: Tensor) -> float:
    """Between two RGBA pictures, over the pixels that the reference's ball covers whole."""
    inside = reference[3] > 0.999
    return float((picture - reference)[:3, inside].abs().sum() / reference[:3, inside].sum())


def _tree(owner: Any) -> Any:
    if owner.node_tree is None:
        owner.use_nodes = True
    return owner.node_tree
