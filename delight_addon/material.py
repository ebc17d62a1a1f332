"""A result's material as nodes."""

from collections.abc import Sequence
from typing import Any

import bpy
from mathutils import Color

from ..engine.materials import Phong, Principled
from .nodes import add_node, empty_tree


def build_material(name: str, values: Principled | Phong) -> bpy.types.Material:
    material = bpy.data.materials.new(name)
    tree = empty_tree(material)
    if isinstance(values, Principled):
        surface = _principled(tree, values)
        material.diffuse_color = _scene_color(values.base_color)
        material.metallic, material.roughness = values.metallic, values.roughness
    else:
        surface = _phong(tree, values)
        material.diffuse_color = _scene_color([a + b for a, b in zip(values.diffuse, values.specular, strict=True)])
    tree.links.new(surface, add_node(tree, "ShaderNodeOutputMaterial", 300).inputs["Surface"])
    return material


def _principled(tree: bpy.types.NodeTree, values: Principled) -> Any:
    node = add_node(tree, "ShaderNodeBsdfPrincipled", 0)
    for socket, value in (values.sockets() | {"Base Color": _scene_color(values.base_color)}).items():
        node.inputs[socket].default_value = value
    return node.outputs["BSDF"]


def _phong(tree: bpy.types.NodeTree, values: Phong) -> Any:
    """Cycles has no Phong lobe. Beckmann's has the same bell, at roughness (2 gloss + 1) ^ -1/4."""
    gloss = add_node(tree, "ShaderNodeValue", -700, -160, "Gloss")
    gloss.outputs[0].default_value = values.gloss
    width = add_node(tree, "ShaderNodeMath", -500, -160)
    width.operation, width.inputs[1].default_value, width.inputs[2].default_value = "MULTIPLY_ADD", 2, 1
    roughness = add_node(tree, "ShaderNodeMath", -300, -160, "Roughness")
    roughness.operation, roughness.inputs[1].default_value = "POWER", -0.25

    diffuse = add_node(tree, "ShaderNodeBsdfDiffuse", -100)
    diffuse.inputs["Color"].default_value = _scene_color(values.diffuse)
    glossy = add_node(tree, "ShaderNodeBsdfAnisotropic", -100, -160)
    glossy.distribution, glossy.inputs["Color"].default_value = "BECKMANN", _scene_color(values.specular)
    both = add_node(tree, "ShaderNodeAddShader", 100)
    tree.links.new(gloss.outputs[0], width.inputs[0])
    tree.links.new(width.outputs[0], roughness.inputs[0])
    tree.links.new(roughness.outputs[0], glossy.inputs["Roughness"])
    tree.links.new(diffuse.outputs[0], both.inputs[0])
    tree.links.new(glossy.outputs[0], both.inputs[1])
    return both.outputs[0]


def _scene_color(rec709: Sequence[float]) -> tuple[float, ...]:
    """From 5.0 a file's working space need not be Rec.709."""
    color = Color(rec709).from_rec709_linear_to_scene_linear()
    return color.r, color.g, color.b, 1.0
