"""What DeLight keeps in a .blend file. None of it is needed to render."""

import json
import math
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    IntVectorProperty,
    PointerProperty,
    StringProperty,
)

from ...engine.materials import MAX_GLOSS
from ...engine.result import Result, parse_result
from ..scene import material, world
from .choices import ProbeChoices, ScanChoices


class DeLightProbe(bpy.types.PropertyGroup):
    """One result."""

    key: StringProperty(description="Stands for its pictures, so that a second run replaces it")
    text: StringProperty(description="Its result.json")
    environment: PointerProperty(type=bpy.types.Image)
    sheet: PointerProperty(type=bpy.types.Image)
    world: PointerProperty(type=bpy.types.World)
    material: PointerProperty(type=bpy.types.Material)
    photo: StringProperty(description="The path of its first picture, if that was a file")
    image: PointerProperty(type=bpy.types.Image, description="Its picture, if that was an image")
    as_shown: BoolProperty(description="Whether that image was read as Blender shows it, whatever its EXIF says")
    plate: PointerProperty(type=bpy.types.Image, description="The upright copy that Set Up Shot made")
    color_space: StringProperty(description="The one that was chosen for its picture, if any was")
    aim: FloatVectorProperty(size=4, default=(1, 0, 0, 0), description="From the camera's axis to a sampled object")

    @property
    def result(self) -> Result:
        return parse_result(json.loads(self.text))


class DeLightScan(ScanChoices, bpy.types.PropertyGroup):
    summary: StringProperty(description="What the last scan did, a line for each thing")
    warnings: StringProperty(description="The last scan's warnings, a line for each")


class DeLightSettings(ProbeChoices, bpy.types.PropertyGroup):
    summary: StringProperty(description="What the last decomposition did, a line for each thing")
    probes: CollectionProperty(type=DeLightProbe)
    active: IntProperty(name="Probe", description="The result that the buttons below use")
    scan: PointerProperty(type=DeLightScan)
    marked: PointerProperty(type=bpy.types.Image, description="A copy of the photo, to drag a circle and to paint on")
    unmarked: PointerProperty(type=bpy.types.Image, description="The same, as it was before any paint")
    marked_step: IntProperty(default=1, description="The photo's pixels to each of the copy's")
    marked_size: IntVectorProperty(size=2, description="The photo's")

    @property
    def probe(self) -> Any:
        return self.probes[self.active] if 0 <= self.active < len(self.probes) else None

    def forget_marks(self) -> None:
        """They were another photo's."""
        self.use_circle, self.marked, self.unmarked = False, None, None
        self.files.clear()


def _turn(axis: str, name: str, description: str) -> Any:
    return FloatProperty(
        name=name,
        description=description,
        subtype="ANGLE",
        soft_min=-math.pi,
        soft_max=math.pi,
        step=100,
        get=lambda self: world.get_turn(self.id_data, axis),
        set=lambda self, value: world.set_turn(self.id_data, axis, value),
        options=set(),
    )


class DeLightWorld(bpy.types.PropertyGroup):
    """The controls read and write the nodes themselves."""

    made_from: StringProperty(description="Stands for the result")
    fingerprint: StringProperty(description="Stands for the nodes as they were made")
    lamps: PointerProperty(type=bpy.types.Collection)
    whole: PointerProperty(type=bpy.types.Image, description="The map with its lamps still in it")
    exposure: FloatProperty(
        name="Exposure",
        description="Stops of light, for the map and its lamps",
        min=-30,
        max=30,
        soft_min=-8,
        soft_max=8,
        get=lambda self: math.log2(max(world.strength(self.id_data).default_value, 1e-9)),
        set=lambda self, value: setattr(world.strength(self.id_data), "default_value", 2**value),
        options=set(),
    )
    rotation: _turn("z", "Rotation", "Turns the light and its lamps about the vertical")
    pitch: _turn("x", "Pitch", "Corrects the camera's estimated pitch, to level the horizon")


def _drive(controls: Any, context: bpy.types.Context) -> None:
    material.drive(controls.id_data)


def _colour(name: str) -> Any:
    text = f"Phong's {name.lower()} colour. It drives either shader"
    return FloatVectorProperty(
        name=name, description=text, subtype="COLOR", min=0, soft_max=1, update=_drive, options=set()
    )


class DeLightMaterial(bpy.types.PropertyGroup):
    made_from: StringProperty(description="Stands for the result")
    fingerprint: StringProperty(description="Stands for the nodes as they were made")
    applied: FloatVectorProperty(size=7, description="The Phong values that the nodes last followed")
    diffuse: _colour("Diffuse")
    specular: _colour("Specular")
    gloss: FloatProperty(
        name="Gloss",
        description="Phong's exponent. It drives either shader",
        min=1,
        max=MAX_GLOSS,
        update=_drive,
        options=set(),
    )
