"""Adding objects without operators, and finding them again by their role."""

from collections.abc import Callable
from typing import Any

import bmesh
import bpy


def add_object(collection: Any, name: str, data: Any, role: str = "") -> Any:
    added = bpy.data.objects.new(name, data)
    added["delight"] = role
    collection.objects.link(added)
    return added


def find(scene: Any, role: str) -> Any:
    return next((each for each in scene.objects if each.get("delight") == role), None)


def mesh_of(name: str, build: Callable[..., Any], **size: Any) -> Any:
    """From one of `bmesh.ops`' primitives, smooth and with UVs."""
    mesh, shape = bpy.data.meshes.new(name), bmesh.new()
    shape.loops.layers.uv.new("UVMap")
    build(shape, calc_uvs=True, **size)
    shape.to_mesh(mesh)
    shape.free()
    mesh.shade_smooth()
    return mesh
