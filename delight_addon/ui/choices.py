"""The choices that the operators take, and that the panels keep in the scene."""

from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, EnumProperty, FloatProperty, FloatVectorProperty, StringProperty

from ...engine.names import COLOR_SPACES, METHODS, SCAN_METHODS

# An operator must not remember one photo's circle for the next.
FRESH: dict[str, Any] = {"options": {"SKIP_SAVE"}}
HIDDEN: dict[str, Any] = {"options": {"SKIP_SAVE", "HIDDEN"}}
# From 4.5 a path property must say that it understands "//".
_RELATIVE = {"options": {"SKIP_SAVE", "PATH_SUPPORTS_BLEND_RELATIVE"}} if bpy.app.version >= (4, 5, 0) else FRESH
FILE: dict[str, Any] = {"subtype": "FILE_PATH"} | _RELATIVE
FOLDER: dict[str, Any] = {"subtype": "DIR_PATH"} | _RELATIVE

SHADERS = [
    ("PRINCIPLED", "Principled", "A Principled BSDF"),
    ("PHONG", "Phong", "Diffuse plus Glossy, driven by the Phong parameters"),
]


def _listed(names: Any) -> list[tuple[str, str, str]]:
    return [(name, name, "") for name in names]


def _circle(what: str) -> Any:
    text = f"{what}, in pixels from the top left of the upright photo"
    return FloatVectorProperty(name="X, Y, Radius", description=text, default=(256, 256, 256), min=0, **FRESH)


def _color_space() -> Any:
    items = [("AUTO", "From File", "What the file says, or else what suits it"), *_listed(COLOR_SPACES)]
    return EnumProperty(name="Color Space", description="How to read the values", items=items, **FRESH)


def _forget_marks(choices: Any, context: bpy.types.Context) -> None:
    if isinstance(choices, bpy.types.PropertyGroup):
        choices.forget_marks()


class ProbeChoices:
    source: EnumProperty(
        name="Source",
        description="Where the probe comes from",
        items=[
            ("FILE", "File", "A photograph on disk", "FILE_IMAGE", 0),
            ("IMAGE", "Image", "An image in this file, packed or painted", "IMAGE_DATA", 1),
            ("MATCAP", "Matcap", "One of Blender's matcaps", "MATSPHERE", 2),
            ("PLATE", "Camera Plate", "The scene camera's background image", "CAMERA_DATA", 3),
            (
                "OBJECT",
                "Object on Plate",
                "The active mesh gives the normals, and the plate the colours",
                "MESH_MONKEY",
                4,
            ),
        ],
        update=_forget_marks,
        **FRESH,
    )
    filepath: StringProperty(name="Photo", description="A photograph or render of a ball", update=_forget_marks, **FILE)
    image: StringProperty(name="Image", description="An image of a ball", update=_forget_marks, **FRESH)
    matcap: StringProperty(name="Matcap", description="A matcap's name", update=_forget_marks, **FRESH)
    files: CollectionProperty(type=bpy.types.OperatorFileListElement, **HIDDEN)
    bracket: BoolProperty(name="Bracket", description="The photos are exposures of one ball", **FRESH)
    together: BoolProperty(
        name="Several Balls", description="The balls, in one photo or several, share a light", **FRESH
    )
    apply: EnumProperty(
        name="Apply",
        description="What to put into the scene",
        items=[
            ("BOTH", "Both", "The light and the material. A chrome or grey ball leaves the mesh's own material alone"),
            ("LIGHT", "Light", "Only the world"),
            ("MATERIAL", "Material", "Only the material, even that of a chrome or grey ball"),
        ],
        **FRESH,
    )
    shader: EnumProperty(name="Shader", description="The nodes of the new material", items=SHADERS, **FRESH)
    lamps: BoolProperty(
        name="Sun Lamps", description="Move suns and small bright sources from the map to lamps", **FRESH
    )
    use_world: BoolProperty(
        name="Use Current World", description="The light is the scene's: fit only the material", **FRESH
    )
    ball: EnumProperty(
        name="Ball",
        description="A known ball fixes the light's level and colour",
        items=[
            ("AUTO", "Any Material", "Estimate the material"),
            ("chrome", "Chrome", "A mirror ball"),
            ("grey", "18% Grey", "A grey reference ball"),
            ("PROBE", "As Active Probe", "The ball of the active result, photographed again"),
        ],
        **FRESH,
    )
    method: EnumProperty(
        name="Method", description="The others are the paper's, for comparison", items=_listed(METHODS), **FRESH
    )
    use_circle: BoolProperty(name="Circle", description="Say where the ball is, instead of searching for it", **FRESH)
    circle: _circle("The ball")
    mask: StringProperty(name="Mask", description="A picture that is black over stands, fingers and labels", **FILE)
    normals: StringProperty(name="Normals", description="The normal map of an object that is not a ball", **FILE)
    color_space: _color_space()
    focal_length: FloatProperty(
        name="Focal Length",
        description="35 mm equivalent. 0 takes it from the photo, if it is uncropped",
        min=0,
        **FRESH,
    )
    use_pose: BoolProperty(
        name="Pitch and Roll", description="Give the camera's tilt, instead of estimating it", **FRESH
    )
    pitch: FloatProperty(name="Pitch", description="Degrees. Negative looks down", min=-90, max=90, **FRESH)
    roll: FloatProperty(name="Roll", description="Degrees. Positive is anticlockwise", min=-180, max=180, **FRESH)

    def engine_options(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "circles": [list(self.circle)] if self.use_circle else [],
            "materials": [self.ball] if self.ball in ("chrome", "grey") else [],
            "mask": bpy.path.abspath(self.mask) or None,
            "normals": bpy.path.abspath(self.normals) or None,
            "color_space": None if self.color_space == "AUTO" else self.color_space,
            "focal_length": self.focal_length or None,
            "pitch": self.pitch if self.use_pose else None,
            "roll": self.roll if self.use_pose else None,
            "bracket": self.bracket,
            "together": self.together,
        }


class ScanChoices:
    directory: StringProperty(
        name="Folder", description="Photographs from a fixed camera, under a moved light", **FOLDER
    )
    plane: BoolProperty(
        name="New Plane", description="Add a displaced plane, instead of using the active mesh", default=True
    )
    lamps: BoolProperty(name="Add Lamps", description="A Sun lamp for each photograph's light", **FRESH)
    lights: StringProperty(name="Lights", description="A light file, or a folder of chrome ball pictures", **FILE)
    estimate: EnumProperty(
        name="Find Lights",
        description="Where the lights come from, if not from the file above",
        items=[
            ("AUTO", "Automatic", "A light file in the folder, a chrome ball in the frame, or else the pictures"),
            ("estimate", "From Pictures", "Ignore any file or ball"),
            ("inverted", "From Pictures, Inverted", "For a flat sample whose bumps came out as dents"),
        ],
        **FRESH,
    )
    mask: StringProperty(name="Mask", description="A picture that is white on the object", **FILE)
    use_circle: BoolProperty(name="Chrome Ball", description="Say where the chrome ball is", **FRESH)
    circle: _circle("The chrome ball")
    use_grey_card: BoolProperty(
        name="Grey Card", description="An 18% grey card in the frame fixes the Base Color", **FRESH
    )
    grey_card: _circle("A circle on the card")
    color_space: _color_space()
    method: EnumProperty(
        name="Method", description="The others are published ones", items=_listed(SCAN_METHODS), **FRESH
    )

    def engine_options(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "lights": bpy.path.abspath(self.lights) or (None if self.estimate == "AUTO" else self.estimate),
            "circle": list(self.circle) if self.use_circle else None,
            "mask": bpy.path.abspath(self.mask) or None,
            "grey_card": list(self.grey_card) if self.use_grey_card else None,
            "color_space": None if self.color_space == "AUTO" else self.color_space,
        }
