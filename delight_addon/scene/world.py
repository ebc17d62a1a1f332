"""A result's light as a world. Its Mapping node is the one record of how the light is turned."""

from typing import Any

import bpy
from mathutils import Matrix

from ...engine.errors import DeLightError
from .nodes import add_node, empty_tree, node_of


def build_world(name: str, image: bpy.types.Image) -> Any:
    world: Any = bpy.data.worlds.new(name)
    tree = empty_tree(world)
    coordinates = add_node(tree, "ShaderNodeTexCoord", -720)
    mapping = add_node(tree, "ShaderNodeMapping", -520)
    texture = add_node(tree, "ShaderNodeTexEnvironment", -320)
    background = add_node(tree, "ShaderNodeBackground", -20)
    output = add_node(tree, "ShaderNodeOutputWorld", 180)
    texture.image = world.delight.whole = image
    tree.links.new(coordinates.outputs["Generated"], mapping.inputs["Vector"])
    tree.links.new(mapping.outputs["Vector"], texture.inputs["Vector"])
    tree.links.new(texture.outputs["Color"], background.inputs["Color"])
    tree.links.new(background.outputs["Background"], output.inputs["Surface"])
    return world


def is_adjustable(world: Any) -> bool:
    """Whether this is one of DeLight's worlds, with its nodes still there."""
    kinds = ("MAPPING", "TEX_ENVIRONMENT", "BACKGROUND")
    return bool(world and world.delight.whole and all(node_of(world, kind) for kind in kinds))


def adjustable(scene: Any) -> Any:
    """The scene's world, which must be one of those."""
    if not is_adjustable(scene.world):
        raise DeLightError("The scene's world is not one of DeLight's: press Use Light first")
    return scene.world


def strength(world: Any) -> Any:
    return node_of(world, "BACKGROUND").inputs["Strength"]


def rotation(world: Any) -> Any:
    """The socket that turns a direction in the scene to one in the map."""
    return node_of(world, "MAPPING").inputs["Rotation"]


def orientation(world: Any) -> Matrix:
    """The map's axes in the scene."""
    return rotation(world).default_value.to_matrix().transposed()


def orient(world: Any, axes: Matrix) -> None:
    rotation(world).default_value = axes.transposed().to_euler()


def get_turn(world: Any, axis: str) -> float:
    return float(getattr(orientation(world).to_euler(), axis))


def set_turn(world: Any, axis: str, angle: float) -> None:
    turns = orientation(world).to_euler()
    setattr(turns, axis, angle)
    orient(world, turns.to_matrix())
