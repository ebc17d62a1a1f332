"""Run by `blender -b` under Xvfb: a cube's shadow on a floor in EEVEE, with the sun in the map and then as a lamp."""

import json
import sys
from pathlib import Path

import bpy

probe, report = sys.argv[sys.argv.index("--") + 1 :]
scene = bpy.context.scene
bpy.data.objects.remove(bpy.data.objects["Light"])
bpy.ops.mesh.primitive_plane_add(size=12, location=(0, 0, -1))
scene.camera.location, scene.camera.rotation_euler = (0, 0, 10), (0, 0, 0)
scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 8
scene.render.resolution_x = scene.render.resolution_y = 64
scene.render.image_settings.file_format, scene.eevee.taa_render_samples = "OPEN_EXR", 4
bpy.ops.delight.decompose_probe(filepath=probe, apply="LIGHT")


def row(name):
    """The floor's brightness along a line that crosses the shadow, behind the cube."""
    scene.render.filepath = str(Path(report).with_name(f"{name}.exr"))
    bpy.ops.render.render(write_still=True)
    return bpy.data.images.load(scene.render.filepath).pixels[:][4 * 64 * 48 + 1 : 4 * 64 * 49 : 4]


facts = {"engine": scene.render.engine, "map": row("map")}
bpy.ops.delight.add_lamps()
facts["lamp"] = row("lamp")
Path(report).write_text(json.dumps(facts))
