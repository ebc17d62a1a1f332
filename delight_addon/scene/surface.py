"""A scan as a material, a displaced plane and lamps."""

import math
from pathlib import Path
from typing import Any

import bmesh
import bpy
from mathutils import Matrix

from ...engine.scan.result import ScanResult, read_scan
from .color import DATA, LINEAR
from .edits import keep, supersede
from .images import discard_unused, packed_image, rename
from .lamps import add_sun
from .library import assign
from .nodes import add_node, empty_tree
from .objects import add_object, find, mesh_of

_WIDTH, _SEGMENTS = 2.0, 384
_MAPS = {"Base Color": "albedo.exr", "Metallic": "metallic.exr", "Roughness": "roughness.exr", "Alpha": "mask.png"}


def apply_scan(scene: Any, folder: Path, name: str, key: str, target: Any, plane: bool, lamps: bool) -> list[str]:
    """On a plane of its own, or else on `target` through its UVs. Gives a line about each thing done."""
    result, name = read_scan(folder), f"DeLight {name}"
    stamp = f"scan {key} {plane}"
    earlier = [each for each in bpy.data.materials if each.delight.made_from == stamp]
    material = _material(name, folder, plane)
    material.delight.made_from = stamp
    supersede(earlier[-1] if earlier else None, material, name)
    for node in material.node_tree.nodes:
        if node.type == "TEX_IMAGE":
            rename(node.image, f"{name} {node.label}")
    if plane:
        target = find(scene, stamp) or _plane(scene, name, stamp, result)
        _displace(target, folder / "height.exr")
    if obstacle := assign(target, material):
        keep(material)
    done = [f"Material: {material.name}" + (f", not assigned: {obstacle}" if obstacle else f", on {target.name}")]
    if lamps and not find(scene, f"lamp {key}"):
        _add_lamps(scene, name, f"lamp {key}", result, target if plane else None)
        done.append(f"{len(result.lights)} lamps, of which the first is on")
    return done


def _material(name: str, folder: Path, displaced: bool) -> Any:
    material = bpy.data.materials.new(name)
    tree = empty_tree(material)
    shader = add_node(tree, "ShaderNodeBsdfPrincipled", 0)
    tree.links.new(shader.outputs["BSDF"], add_node(tree, "ShaderNodeOutputMaterial", 300).inputs["Surface"])
    bend = add_node(tree, "ShaderNodeNormalMap", -220, -560)
    # A displaced plane already has the broad shape, which a tangent-space map would add a second time.
    bend.space = "OBJECT" if displaced else "TANGENT"
    tree.links.new(bend.outputs["Normal"], shader.inputs["Normal"])
    sockets = {file: shader.inputs[socket] for socket, file in _MAPS.items() if displaced or socket != "Alpha"}
    for index, (file, socket) in enumerate((sockets | {"normal.png": bend.inputs["Color"]}).items()):
        texture = add_node(tree, "ShaderNodeTexImage", -560, 560 - 280 * index, Path(file).stem)
        texture.image = packed_image(f"{name} {texture.label}", folder / file, LINEAR if file == "albedo.exr" else DATA)
        texture.extension = "EXTEND" if displaced else "REPEAT"
        tree.links.new(texture.outputs["Color"], socket)
    return material


def _plane(scene: Any, name: str, role: str, result: ScanResult) -> Any:
    """Its own axes are the camera's: x right, y up the picture and z out of it."""
    width, height = result.size
    across, down = (max(2, min(side, round(_SEGMENTS * side / max(result.size)))) for side in result.size)
    shape = Matrix.Diagonal((1, height / width, 1, 1))
    mesh = mesh_of(name, bmesh.ops.create_grid, x_segments=across, y_segments=down, size=_WIDTH / 2, matrix=shape)
    plane = add_object(scene.collection, name, mesh, role)
    plane.location = scene.cursor.location
    relief = plane.modifiers.new("Height", "DISPLACE")
    relief.texture, relief.texture_coords = bpy.data.textures.new(name, "IMAGE"), "UV"
    relief.direction, relief.mid_level, relief.strength = "Z", 0, _WIDTH
    relief.texture.extension, relief.texture.use_clamp = "EXTEND", False
    return plane


def _displace(plane: Any, heights: Path) -> None:
    relief = next((each for each in plane.modifiers if each.type == "DISPLACE" and each.texture), None)
    if relief:
        old, relief.texture.image = relief.texture.image, packed_image(f"{plane.name} height", heights, DATA)
        discard_unused(old)
        rename(relief.texture.image, f"{plane.name} height")


def _add_lamps(scene: Any, name: str, role: str, result: ScanResult, parent: Any) -> None:
    collection = bpy.data.collections.new(f"{name} Lamps")
    scene.collection.children.link(collection)
    for index, light in enumerate(result.lights):
        sun = add_sun(collection, light.file, light.direction, [math.pi * part for part in light.intensity], 0.02)
        sun["delight"], sun.parent = role, parent
        sun.hide_render = sun.hide_viewport = index > 0
