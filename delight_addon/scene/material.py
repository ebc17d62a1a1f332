"""A result's material as nodes, and the Phong controls that drive them."""

from typing import Any

import bpy

from ...engine.materials import Phong, Principled, roughness_of
from .color import from_scene, to_scene
from .nodes import add_node, empty_tree, node_of


def build_material(name: str, principled: Principled, phong: Phong | None = None, use_phong: bool = False) -> Any:
    material: Any = bpy.data.materials.new(name)
    tree = empty_tree(material)
    surface = _phong(tree, phong) if phong and use_phong else _principled(tree, principled)
    tree.links.new(surface, add_node(tree, "ShaderNodeOutputMaterial", 300).inputs["Surface"])
    material.diffuse_color = (*to_scene(principled.base_color), 1)
    material.metallic, material.roughness = principled.metallic, principled.roughness
    if phong:
        controls = material.delight
        controls.diffuse, controls.specular = to_scene(phong.diffuse), to_scene(phong.specular)
        controls.gloss = phong.gloss
        controls.applied = _controls(material)
    return material


def drive(material: Any) -> None:
    """Follow the Phong controls. A Principled BSDF moves by as much as they did, which keeps its better fit."""
    now, before = _controls(material), list(material.delight.applied)
    if not before[6]:  # still being built
        return
    material.delight.applied = now
    if node := node_of(material, "BSDF_PRINCIPLED"):
        metallic, change = node.inputs["Metallic"].default_value, [a - b for a, b in zip(now, before, strict=True)]
        base = node.inputs["Base Color"].default_value
        base[:3] = [max(0, base[at] + change[at] + metallic * change[at + 3]) for at in range(3)]
        moves = {"Specular IOR Level": (1 - metallic) * sum(change[3:6]) / 0.24}
        for name, move in (moves | {"Roughness": roughness_of(now[6]) - roughness_of(before[6])}).items():
            node.inputs[name].default_value = max(0, node.inputs[name].default_value + move)
    elif all(nodes := _phong_nodes(material)):
        diffuse, glossy, gloss = nodes
        diffuse.inputs["Color"].default_value[:3], glossy.inputs["Color"].default_value[:3] = now[:3], now[3:6]
        gloss.outputs[0].default_value = now[6]


def values_of(material: Any) -> list[float] | None:
    """What its nodes now say: six Principled values, or seven Phong ones."""
    if node := node_of(material, "BSDF_PRINCIPLED"):
        others = (node.inputs[name].default_value for name in ("Metallic", "Roughness", "Specular IOR Level"))
        return [*from_scene(node.inputs["Base Color"].default_value), *others]
    if all(nodes := _phong_nodes(material)):
        diffuse, glossy = (from_scene(node.inputs["Color"].default_value) for node in nodes[:2])
        return [*diffuse, *glossy, nodes[2].outputs[0].default_value]
    return None


def _controls(material: Any) -> list[float]:
    return [*material.delight.diffuse, *material.delight.specular, material.delight.gloss]


def _phong_nodes(material: Any) -> list[Any]:
    return [node_of(material, kind) for kind in ("BSDF_DIFFUSE", "BSDF_GLOSSY", "VALUE")]


def _principled(tree: bpy.types.NodeTree, values: Principled) -> Any:
    node = add_node(tree, "ShaderNodeBsdfPrincipled", 0)
    for socket, value in (values.sockets() | {"Base Color": (*to_scene(values.base_color), 1)}).items():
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
    diffuse.inputs["Color"].default_value = (*to_scene(values.diffuse), 1)
    glossy = add_node(tree, "ShaderNodeBsdfAnisotropic", -100, -160)
    glossy.distribution, glossy.inputs["Color"].default_value = "BECKMANN", (*to_scene(values.specular), 1)
    both = add_node(tree, "ShaderNodeAddShader", 100)
    tree.links.new(gloss.outputs[0], width.inputs[0])
    tree.links.new(width.outputs[0], roughness.inputs[0])
    tree.links.new(roughness.outputs[0], glossy.inputs["Roughness"])
    tree.links.new(diffuse.outputs[0], both.inputs[0])
    tree.links.new(glossy.outputs[0], both.inputs[1])
    return both.outputs[0]
