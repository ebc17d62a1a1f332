"""A world's suns as Sun lamps. Plain drivers tie them to its nodes, so they follow it without the add-on."""

from pathlib import Path
from typing import Any

import bpy
from mathutils import Vector

from ...engine.result import parse_lamp
from .color import LINEAR, to_scene
from .edits import lamp_data, seal, untouched
from .images import discard_unused, packed_image
from .nodes import node_of
from .objects import add_object
from .world import rotation, strength


def add_lamps(scene: Any, world: Any, split: dict[str, Any]) -> None:
    """`split` is the engine's answer: the lamps, and the map without them."""
    pristine = untouched(world)
    remove_lamps(world)
    node_of(world, "TEX_ENVIRONMENT").image = packed_image(
        f"{world.name} without lamps", Path(split["ambient"]), LINEAR
    )
    collection = world.delight.lamps = bpy.data.collections.new(f"{world.name} Lamps")
    rig = add_object(collection, f"{world.name} Rotation", None)
    rig.rotation_mode = "ZYX"  # with each angle negated, the inverse of the Mapping node
    for axis in range(3):
        _drive(rig.driver_add("rotation_euler", axis), world, rotation(world), f"[{axis}]", "-value")
    for lamp in map(parse_lamp, split["lamps"]):
        sun = add_sun(
            collection, "DeLight Sun", lamp.direction, [lamp.strength * part for part in lamp.color], lamp.angle
        )
        sun.parent = rig
        _drive(sun.data.driver_add("energy"), world, strength(world), "", f"value * {sun.data.energy:.7g}")
    show_lamps(scene)
    if pristine:
        seal(world)


def remove_lamps(world: Any) -> None:
    """Put their energy back into the map."""
    pristine, texture = untouched(world), node_of(world, "TEX_ENVIRONMENT")
    bpy.data.batch_remove(lamp_data(world))
    ambient, texture.image, world.delight.lamps = texture.image, world.delight.whole, None
    discard_unused(ambient)
    if pristine:
        seal(world)


def show_lamps(scene: Any) -> None:
    """Have in the scene the lamps of its own world, and no other's."""
    own, children = scene.world and scene.world.delight.lamps, scene.collection.children
    for lamps in {world.delight.lamps for world in bpy.data.worlds} - {own, None}:
        if lamps in children.values():
            children.unlink(lamps)
    if own and own not in scene.collection.children_recursive:
        children.link(own)


def add_sun(collection: Any, name: str, towards: Any, irradiance: Any, angle: float) -> Any:
    color = [max(0.0, part) for part in to_scene(irradiance)]
    light: Any = bpy.data.lights.new(name, "SUN")
    light.energy, light.color, light.angle = max(color), [part / (max(color) or 1) for part in color], angle
    sun = add_object(collection, name, light)
    sun.location, sun.rotation_euler = 4 * Vector(towards), Vector(towards).to_track_quat("Z", "Y").to_euler()
    return sun


def _drive(curve: Any, world: Any, socket: Any, index: str, expression: str) -> None:
    variable = curve.driver.variables.new()
    variable.name, target = "value", variable.targets[0]
    target.id_type, target.id = "WORLD", world
    target.data_path = f"node_tree.{socket.path_from_id('default_value')}{index}"
    curve.driver.expression = expression
