"""What the scene can tell the engine: a mesh's normals as the camera sees them, and the world as a panorama."""

import math
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector
from mathutils.bvhtree import BVHTree
from numpy.typing import NDArray

from ...engine.errors import DeLightError
from .camera import axes_of, tilt
from .nodes import node_of
from .objects import add_object
from .world import is_adjustable

_RAYS_ACROSS, _LARGEST_SIDE = 360, 2400


def sample_normals(context: Any, target: Any, width: int, height: int) -> tuple[NDArray[np.float16], tuple[float, ...]]:
    """Normals over the camera's frame, 0 off the mesh, as a camera turned onto it has them. Also that turn."""
    camera = context.scene.camera
    to_camera = (
        Matrix.LocRotScale(camera.matrix_world.translation, axes_of(camera), None).inverted() @ target.matrix_world
    )
    points, triangles, corner_normals = _triangles(target.evaluated_get(context.evaluated_depsgraph_get()), to_camera)
    frame, near = np.array(camera.data.view_frame(scene=context.scene)), camera.data.type == "PERSP"
    low, span = frame[:, :2].min(0), np.ptp(frame[:, :2], axis=0)
    if not math.isclose(span[0] / span[1], width / height, rel_tol=0.01):
        raise DeLightError(
            f"The plate is {width} x {height}: give the render the same shape, so that the mesh lines up"
        )
    ahead = points[points[:, 2] < 0]
    seen = np.clip(((ahead[:, :2] * (frame[0, 2] / ahead[:, 2:] if near else 1)) - low) / span, 0, 1)
    if not len(seen) or not np.ptp(seen, axis=0).min() > 0:
        raise DeLightError(f"The camera does not see {target.name}")

    scale = min(1, _RAYS_ACROSS / (np.ptp(seen, axis=0) * (width, height)).max(), _LARGEST_SIDE / max(width, height))
    size = np.round(np.array([width, height]) * scale).astype(int)
    (left, bottom), (right, top) = (seen.min(0) * size).astype(int), np.ceil(seen.max(0) * size).astype(int)
    cells = np.stack(np.meshgrid(np.arange(left, right), np.arange(bottom, top)), -1).reshape(-1, 2)
    places = np.column_stack([low + (cells + 0.5) / size * span, np.full(len(cells), frame[0, 2])])
    cast = BVHTree.FromPolygons(points.tolist(), triangles.tolist(), all_triangles=True).ray_cast
    hits = [cast((0, 0, 0), (x, y, z)) if near else cast((x, y, 0), (0, 0, -1)) for x, y, z in places.tolist()]
    struck = np.array([hit[2] is not None for hit in hits])
    if not struck.any():
        raise DeLightError(f"The camera does not see {target.name}")
    spots, faces = (np.array([hit[part] for hit in hits if hit[2] is not None]) for part in (0, 2))

    spokes = points[triangles[faces]] - spots[:, None]
    shares = np.linalg.norm(np.cross(np.roll(spokes, 1, 1), np.roll(spokes, 2, 1)), axis=2, keepdims=True)
    aim = Vector((0, 0, -1)).rotation_difference(Vector(spots.mean(0) if near else (0, 0, -1)))
    vectors = (shares * corner_normals[faces]).sum(1) @ np.array(aim.to_matrix())
    normals = np.zeros((size[1], size[0], 3), np.float16)
    normals[cells[struck, 1], cells[struck, 0]] = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-30)
    return normals[::-1], (aim.w, aim.x, aim.y, aim.z)


def _triangles(target: Any, to_camera: Matrix) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """In the camera's frame: points (V, 3), triangles of them (T, 3), and their corners' normals (T, 3, 3)."""

    def read(items: Any, name: str, kind: type) -> NDArray[Any]:
        values: NDArray[Any] = np.empty((len(items), 3), kind)
        items.foreach_get(name, values.ravel())
        return values

    mesh, matrix = target.data, np.array(to_camera)
    normals = read(mesh.corner_normals, "vector", np.float32) @ np.linalg.pinv(matrix[:3, :3])
    points = read(mesh.vertices, "co", np.float32) @ matrix[:3, :3].T + matrix[:3, 3]
    return (
        points,
        read(mesh.loop_triangles, "vertices", np.int32),
        normals[read(mesh.loop_triangles, "loops", np.int32)],
    )


def render_world(world: Any, heading: Matrix, path: Path) -> None:
    """Any world as an equirectangular map whose +Y is this heading. DeLight's lamps count as part of theirs."""
    if not world:
        raise DeLightError("The scene has no world to use")
    scene: Any = bpy.data.scenes.new("DeLight")
    lens: Any = bpy.data.cameras.new("DeLight")
    scene.camera, scene.world = add_object(scene.collection, "DeLight", lens), world.copy()
    try:
        if is_adjustable(world) and world.delight.lamps:
            node_of(scene.world, "TEX_ENVIRONMENT").image = world.delight.whole
        lens.type, lens.panorama_type = "PANO", "EQUIRECTANGULAR"
        # Such a camera has its own heading at the centre of the picture, and a map has +X there.
        scene.camera.rotation_euler = (heading @ Matrix.Rotation(-math.pi / 2, 3, "Z") @ tilt(0, 0)).to_euler()
        render, cycles = scene.render, scene.cycles
        render.engine, render.resolution_x, render.resolution_y, render.filepath = "CYCLES", 512, 256, str(path)
        cycles.samples, cycles.use_denoising, cycles.use_adaptive_sampling = 16, False, False
        cycles.pixel_filter_type, scene.world.cycles.sampling_method = "BOX", "NONE"
        scene.world.cycles_visibility.camera = True
        render.image_settings.file_format, render.image_settings.color_mode = "OPEN_EXR", "RGB"
        bpy.ops.render.render(write_still=True, scene=scene.name)
    finally:
        bpy.data.batch_remove([scene.camera, lens, scene.world, scene])
