"""A result's light as a world."""

from pathlib import Path

import bpy

from ..engine.errors import DeLightError
from .nodes import add_node, empty_tree

# Linear Rec.709 in Blender's own colour configuration, and in those of ACES 1.3 and 1.2.
_LINEAR_REC709 = ("Linear Rec.709", "Linear Rec.709 (sRGB)", "Utility - Linear - sRGB")


def build_world(name: str, environment: Path) -> bpy.types.World:
    image = _packed_image(name, environment)
    world = bpy.data.worlds.new(name)
    tree = empty_tree(world)
    coordinates = add_node(tree, "ShaderNodeTexCoord", -720)
    mapping = add_node(tree, "ShaderNodeMapping", -520)
    texture = add_node(tree, "ShaderNodeTexEnvironment", -320)
    background = add_node(tree, "ShaderNodeBackground", -20)
    output = add_node(tree, "ShaderNodeOutputWorld", 180)
    texture.image = image
    tree.links.new(coordinates.outputs["Generated"], mapping.inputs["Vector"])
    tree.links.new(mapping.outputs["Vector"], texture.inputs["Vector"])
    tree.links.new(texture.outputs["Color"], background.inputs["Color"])
    tree.links.new(background.outputs["Background"], output.inputs["Surface"])
    return world


def _packed_image(name: str, path: Path) -> bpy.types.Image:
    spaces = bpy.types.ColorManagedInputColorspaceSettings.bl_rna.properties["name"].enum_items.keys()
    space = next((each for each in _LINEAR_REC709 if each in spaces), None)
    if space is None:
        raise DeLightError(f"The colour configuration has no linear Rec.709 space: none of {', '.join(_LINEAR_REC709)}")
    image = bpy.data.images.load(str(path))
    image.colorspace_settings.name = space
    image.pack()
    image.name = name
    # The temporary file is about to go. This is where unpacking will put it.
    image.filepath_raw = image.packed_files[0].filepath = f"//textures/{bpy.path.clean_name(image.name)}.exr"
    return image
