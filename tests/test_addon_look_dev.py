"""What is done with results: lamps, controls, pairings, exports, and files that last."""

import importlib
import json
import math
import shutil

import bpy
import OpenImageIO as oiio
import pytest
import torch
from balls import CHROME, picture, relative_l1, room, save
from buttons import contents, node, press
from mathutils import Vector
from surfaces import bump, rig, shade

from delight_engine import Principled
from delight_training import cycles, extension


def suns():
    bpy.context.view_layer.update()
    return [each for each in bpy.context.scene.objects if each.type == "LIGHT"]


def read(path):
    return torch.from_numpy(oiio.ImageBuf(str(path)).get_pixels(oiio.FLOAT)).permute(2, 0, 1)


def test_lamps_keep_the_light_and_follow_the_world(ball, sunny_file):
    press(sunny_file)
    cycles.set_material(ball, Principled((0.8, 0.8, 0.8), 0, 1, 0))
    controls = bpy.context.scene.world.delight
    controls.rotation, controls.pitch, controls.exposure = 0.7, 0.2, 1
    before = cycles.render(16, 1024)
    bpy.ops.delight.add_lamps()
    assert suns() and cycles.relative_l1(cycles.render(16, 1024), before) < 0.03
    controls.rotation, controls.pitch = math.pi / 2, 0
    assert math.degrees(suns()[0].matrix_world.col[2].xyz.angle(Vector((1, 1, 1)))) < 1
    bpy.ops.delight.remove_lamps()
    assert not suns() and node(bpy.context.scene.world, "TEX_ENVIRONMENT").image == controls.whole


def test_an_overcast_sky_gives_no_lamp(ball, tmp_path):
    sky = room("city").clamp(max=2.5)
    assert not press(save(tmp_path / "a.jpg", picture(CHROME, 0.5 * sky)), lamps=True).result.lights and not suns()


@pytest.mark.parametrize("shader", ["PRINCIPLED", "PHONG"])
def test_the_phong_controls_drive_either_shader(ball, paint_file, shader):
    press(paint_file, shader=shader)
    controls = ball.active_material.delight
    controls.diffuse, controls.gloss = (0.1, 0.7, 0.1), 3
    if shader == "PHONG":
        assert node(ball.active_material, "BSDF_DIFFUSE").inputs["Color"].default_value[1] == pytest.approx(0.7)
        assert node(ball.active_material, "VALUE").outputs[0].default_value == 3
    else:
        sockets = node(ball.active_material, "BSDF_PRINCIPLED").inputs
        assert sockets["Base Color"].default_value[:3] == pytest.approx((0.1, 0.7, 0.1), abs=0.1)
        assert sockets["Roughness"].default_value == pytest.approx(0.6, abs=0.1)


def test_running_again_piles_nothing_up_and_keeps_edits(ball, paint_file, sunny_file, tmp_path):
    press(paint_file)
    press(sunny_file, lamps=True)
    once = contents()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    press(paint_file)
    assert not suns()
    probe = press(sunny_file, lamps=True)
    assert contents() == once and len(bpy.context.scene.delight.probes) == 2
    edited = probe.world
    edited.delight.exposure = 2
    assert press(sunny_file).world != edited and edited.delight.exposure == 2 and edited.use_fake_user


def test_any_material_under_any_light_and_back_into_a_matcap(ball, paint_file, sunny_file, tmp_path):
    press(paint_file, apply="LIGHT")
    press(sunny_file, apply="LIGHT")
    scene = bpy.context.scene
    bpy.ops.delight.export_light(filepath=str(tmp_path / "light.exr"))
    assert read(tmp_path / "light.exr").shape == (3, 512, 1024)
    scene.delight.active, scene.world.delight.rotation = 0, 1.0
    bpy.ops.delight.use_material()
    assert (scene.world.name, ball.active_material.name) == ("DeLight sunny", "DeLight ball")
    bpy.ops.delight.bake_matcap(filepath=str(tmp_path / "matcap.exr"), size=24)
    render = cycles.render(24, 1024)
    assert cycles.relative_l1(torch.cat([read(tmp_path / "matcap.exr"), render[3:]]), render) < 0.08
    for _ in range(2):
        bpy.ops.delight.reference_balls()
    assert len(scene.objects) == 6 and sum(each.is_shadow_catcher for each in scene.objects) == 1


def test_a_file_renders_the_same_without_the_add_on_or_the_photo(ball, sunny_file, tmp_path):
    photo = shutil.copy(sunny_file, tmp_path)
    press(photo, lamps=True, apply="LIGHT")
    bpy.context.scene.world.delight.rotation = 1.0
    before = cycles.render(24, 16)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    (tmp_path / sunny_file.name).unlink()
    bpy.ops.preferences.addon_disable(module=extension.MODULE)
    try:
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"), use_scripts=False)
        assert cycles.relative_l1(cycles.render(24, 16), before) < 1e-4
    finally:
        bpy.ops.preferences.addon_enable(module=extension.MODULE)
    assert bpy.context.scene.delight.probe.result.lights and press(sunny_file)


@pytest.mark.skipif(bpy.app.version < (5, 0, 0), reason="working spaces came with Blender 5.0")
def test_an_acescg_file(ball, paint_file):
    bpy.ops.wm.set_working_color_space(working_space="ACEScg", convert_colors=False)
    red, green, blue = press(paint_file).result.principled.base_color
    socket = node(ball.active_material, "BSDF_PRINCIPLED").inputs["Base Color"]
    assert socket.default_value[0] == pytest.approx(0.613 * red + 0.340 * green + 0.047 * blue, abs=0.01)


def test_a_scanned_plane_under_one_of_its_lamps_resembles_that_photograph(ball, bump_folder):
    bpy.data.objects.remove(ball)
    bpy.context.scene.world = None
    for _ in range(2):
        assert bpy.ops.delight.scan_surface(directory=str(bump_folder), lamps=True) == {"FINISHED"}
    assert len(suns()) == 12 and len(bpy.data.images) == 6
    for sun in suns():
        sun.hide_render = sun.name != "shot 10.png"
    cycles.place_camera(-90, 0, 5)
    assert relative_l1(cycles.render(96, 4, 64)[:3], shade(bump()[1], rig()[10])) < 0.08
    plane = bpy.data.objects["DeLight bump"].evaluated_get(bpy.context.evaluated_depsgraph_get())
    top = max(plane.data.vertices, key=lambda vertex: vertex.co.z).co
    assert tuple(top) == pytest.approx((0.4, 0.2, 0.12), abs=0.04)


def test_the_batch_script_saves_files_and_keeps_the_users(client, sunny_file, bump_folder, tmp_path, capfd):
    def batch(*arguments):
        bpy.ops.wm.read_homefile(use_empty=True)
        code = command.main([*map(str, arguments), "--out", str(tmp_path), "--blend"])
        return code, json.loads(next(line for line in capfd.readouterr().out.splitlines() if line.startswith('{"done')))

    command = importlib.import_module(f"{extension.MODULE}.delight_addon.command")
    code, summary = batch("decompose", sunny_file, tmp_path / "absent.jpg", "--lamps")
    assert (code, summary["done"], summary["failed"]) == (1, 1, 1)
    bpy.ops.wm.open_mainfile(filepath=summary["results"][0]["blend"])
    assert suns() and bpy.context.scene.world.name == "DeLight sunny"
    bpy.context.scene.name = "Mine"
    bpy.ops.wm.save_mainfile()
    mine = (tmp_path / "sunny" / "scene.blend").read_bytes()
    assert (
        batch("decompose", sunny_file, "--force")[0] == 0 and (tmp_path / "sunny" / "scene.blend").read_bytes() == mine
    )
    assert batch("scan", bump_folder)[0] == 0 and (tmp_path / "bump" / "scene.blend").exists()
