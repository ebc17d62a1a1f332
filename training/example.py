"""`python -m delight_training.example FOLDER`: render a ball with Cycles, decompose it, and save a scene lit by it."""

import os
import sys
import tempfile
from pathlib import Path

from delight_engine import Principled, decompose
from delight_engine.exr import write_exr


def make_example(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["BLENDER_USER_RESOURCES"] = scratch
        import bpy

        from . import cycles, extension

        cycles.set_material(cycles.ball_scene(), Principled((1.0, 0.77, 0.34), metallic=1, roughness=0.02))
        cycles.set_light(cycles.studio_light("courtyard"))
        probe = folder / "gold_ball.exr"
        write_exr(probe, cycles.render(512, 8).permute(1, 2, 0).numpy())
        result = decompose(probe, folder).folder

        extension.install(extension.build_zip(Path(scratch)))
        ball = cycles.ball_scene()
        bpy.data.objects.remove(ball)
        bpy.ops.mesh.primitive_monkey_add()
        bpy.context.object.modifiers.new("Subdivision", "SUBSURF")
        bpy.ops.object.shade_smooth()
        lens = bpy.data.cameras[0]
        lens.type, lens.lens, bpy.context.scene.render.film_transparent = "PERSP", 35, False
        bpy.ops.delight.decompose_probe(filepath=str(probe))
        bpy.ops.wm.save_as_mainfile(filepath=str(folder / "gold_ball.blend"), compress=True)
    print(f"The result is in {result}, and the scene in {folder / 'gold_ball.blend'}")


if __name__ == "__main__":
    make_example(Path(sys.argv[1]).absolute())
