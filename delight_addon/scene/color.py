"""The engine's colours are linear Rec.709. From Blender 5.0 a file's working space need not be."""

from collections.abc import Iterable

import bpy
from mathutils import Color

from ...engine.errors import DeLightError

# In Blender's own colour configuration, and in those of ACES 1.3 and 1.2.
LINEAR = ("Linear Rec.709", "Linear Rec.709 (sRGB)", "Utility - Linear - sRGB")
SRGB = ("sRGB", "sRGB - Texture", "sRGB Encoded Rec.709 (sRGB)", "Utility - sRGB - Texture")
DATA = ("Non-Color", "Raw", "Utility - Raw")


def space_name(candidates: tuple[str, ...]) -> str:
    spaces = bpy.types.ColorManagedInputColorspaceSettings.bl_rna.properties["name"].enum_items.keys()
    if not (name := next((each for each in candidates if each in spaces), None)):
        raise DeLightError(f"The colour configuration has none of the spaces {', '.join(candidates)}")
    return name


def to_scene(rec709: Iterable[float]) -> tuple[float, float, float]:
    color = Color(tuple(rec709)).from_rec709_linear_to_scene_linear()
    return color.r, color.g, color.b


def from_scene(scene_linear: Iterable[float]) -> tuple[float, float, float]:
    color = Color(tuple(scene_linear)[:3]).from_scene_linear_to_rec709_linear()
    return color.r, color.g, color.b
