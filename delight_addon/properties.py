"""The choices that the panel keeps in the scene and that the operator takes."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, FloatVectorProperty, StringProperty

from ..engine.names import COLOR_SPACES

# From 4.5 a path property must say that it understands "//".
_PATH: dict[str, Any] = {"subtype": "FILE_PATH"}
if bpy.app.version >= (4, 5, 0):
    _PATH["options"] = {"PATH_SUPPORTS_BLEND_RELATIVE"}


class ProbeChoices:
    filepath: StringProperty(name="Photo", description="A photograph or render of a ball", **_PATH)
    apply: EnumProperty(
        name="Apply",
        description="What to put into the scene",
        items=[
            ("BOTH", "Both", "The light and the material. A chrome or grey ball leaves the mesh's own material alone"),
            ("LIGHT", "Light", "Only the world"),
            ("MATERIAL", "Material", "Only the material, even that of a chrome or grey ball"),
        ],
    )
    shader: EnumProperty(
        name="Shader",
        description="The nodes of the new material",
        items=[
            ("PRINCIPLED", "Principled", "A Principled BSDF"),
            ("PHONG", "Phong", "Diffuse plus Glossy, driven by the Phong parameters"),
        ],
    )
    ball: EnumProperty(
        name="Ball",
        description="A known ball fixes the light's level and colour",
        items=[
            ("AUTO", "Any Material", "Estimate the material"),
            ("chrome", "Chrome", "A mirror ball"),
            ("grey", "18% Grey", "A grey reference ball"),
        ],
    )
    use_circle: BoolProperty(name="Circle", description="Say where the ball is, instead of searching for it")
    circle: FloatVectorProperty(
        name="X, Y, Radius", description="The ball, in pixels from the photo's top left", default=(256, 256, 256), min=0
    )
    mask: StringProperty(name="Mask", description="A picture that is black over stands, fingers and labels", **_PATH)
    color_space: EnumProperty(
        name="Color Space",
        description="How to read the photo's values",
        items=[("AUTO", "From File", "What the file says; otherwise sRGB, or linear for floats")]
        + [(name, name, "") for name in COLOR_SPACES],
    )
    focal_length: FloatProperty(
        name="Focal Length", description="35 mm equivalent. 0 takes it from the photo, if it is uncropped", min=0
    )
    use_pose: BoolProperty(name="Pitch and Roll", description="Give the camera's tilt, instead of estimating it")
    pitch: FloatProperty(name="Pitch", description="Degrees. Negative looks down", min=-90, max=90)
    roll: FloatProperty(name="Roll", description="Degrees. Positive is anticlockwise", min=-180, max=180)

    def engine_options(self) -> dict[str, Any]:
        return {
            "circles": [list(self.circle)] if self.use_circle else [],
            "materials": [] if self.ball == "AUTO" else [self.ball],
            "mask": bpy.path.abspath(self.mask) or None,
            "color_space": None if self.color_space == "AUTO" else self.color_space,
            "focal_length": self.focal_length or None,
            "pitch": self.pitch if self.use_pose else None,
            "roll": self.roll if self.use_pose else None,
        }


class DeLightSettings(ProbeChoices, bpy.types.PropertyGroup):
    summary: StringProperty(description="What the last decomposition did, a line for each thing")
    warnings: StringProperty(description="The last decomposition's warnings, a line for each")
