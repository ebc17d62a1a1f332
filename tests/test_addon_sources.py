"""Every source of a probe, and the camera."""

import math

import bpy
import numpy as np
import pytest
import torch
from balls import CHROME, RED_PAINT, lamp, on_backdrop, picture, room, save
from buttons import node, press
from mathutils import Vector
from PIL import Image

from delight_engine import Principled, decompose
from delight_engine.exr import write_exr
from delight_training import cycles


def values(probe):
    return probe.result.principled.values()


def carry_plate(path):
    image = bpy.data.images.load(str(path))
    bpy.context.scene.camera.data.background_images.new().image = image
    return image


@pytest.mark.parametrize("suffix", [".exr", ".png"])
def test_an_image_on_disk_packed_or_painted(ball, tmp_path, suffix):
    path = save(tmp_path / f"a{suffix}", picture(RED_PAINT, 0.5 * room()))
    image, expected = bpy.data.images.load(str(path)), decompose(path).result.principled.values()
    assert values(press(source="IMAGE", image=image.name)) == expected
    image.pack()
    path.unlink()
    assert values(press(source="IMAGE", image=image.name)) == expected
    pixels = np.array(image.pixels).reshape(-1, 4)[:, [2, 1, 0, 3]].ravel()
    image.pixels = pixels
    assert values(press(source="IMAGE", image=image.name))[:3] == pytest.approx(expected[2::-1], abs=0.15)
    assert image.is_dirty and np.array_equal(image.pixels, pixels)


def test_a_matcap(ball):
    name = next(each.name for each in bpy.context.preferences.studio_lights if each.type == "MATCAP" and each.path)
    assert "matcap" in " ".join(press(source="MATCAP", matcap=name).result.assumptions)


def test_several_files(ball, chrome_file, paint_file):
    files = [{"name": str(paint_file)}]
    with pytest.raises(RuntimeError, match="Bracket"):
        press(chrome_file, files=files)
    assert len(press(chrome_file, files=files, together=True).result.balls) == 2


def test_marking_shows_the_found_ball_and_takes_paint_as_a_mask(ball, tmp_path):
    frame = on_backdrop(300, 240, (picture(RED_PAINT, 0.4 * room()), 60, 20))
    frame[:, 70:110, 150:185] = 1
    settings = bpy.context.scene.delight
    settings.filepath = str(save(tmp_path / "a.png", frame))
    bpy.ops.delight.mark_ball()
    assert tuple(settings.circle) == pytest.approx((140, 100, 80), abs=2)
    pixels = np.array(settings.marked.pixels).reshape(240, 300, 4)
    pixels[::-1][66:114, 146:189, :3] = 0, 1, 0
    settings.marked.pixels = pixels.ravel()
    mask = torch.ones_like(frame)
    mask[:, 66:114, 146:189] = 0
    expected = decompose(settings.filepath, mask=save(tmp_path / "mask.png", mask))
    assert values(press(use_panel=True)) == values(expected)
    settings.use_circle, settings.filepath = True, "another.jpg"
    assert not settings.use_circle and not settings.marked


def test_the_world_stays_level_and_follows_the_heading(ball, sunny_file):
    bpy.context.scene.camera.rotation_euler = (math.radians(50), 0, math.radians(70))
    press(sunny_file)
    assert bpy.context.scene.world.delight.rotation == pytest.approx(math.radians(70), abs=1e-4)
    assert bpy.context.scene.world.delight.pitch == pytest.approx(0, abs=1e-4)


def near_camera(material, light="courtyard"):
    """A ball seen off centre through a wide, tilted, rolled lens. Returns it and its picture."""
    mesh = cycles.ball_scene()
    cycles.set_material(mesh, material)
    cycles.set_light(cycles.studio_light(light))
    cycles.place_camera(-25, 12, 4)
    camera = bpy.context.scene.camera
    camera.data.type, camera.data.lens, camera.rotation_euler.z = "PERSP", 30, camera.rotation_euler.z + 0.15
    return mesh, cycles.render(240, 8, 160)


def test_a_ball_on_its_own_plate_looks_like_the_real_one(client, tmp_path):
    mesh, photo = near_camera(CHROME)
    write_exr(tmp_path / "plate.exr", photo.permute(1, 2, 0).numpy())
    carry_plate(tmp_path / "plate.exr")
    mesh.active_material = None
    press(source="PLATE")
    again = cycles.render(240, 8, 160)
    assert cycles.relative_l1(*(torch.nn.functional.avg_pool2d(each, 4) for each in (again, photo))) < 0.1


def test_sampling_an_object(client, tmp_path):
    towards = Vector((1, -0.6, 0.9)).normalized()
    mesh, _ = near_camera(Principled((0.7, 0.5, 0.3), 0, 0.3))
    mesh.scale = 1.2, 0.8, 1
    cycles.set_light(save(tmp_path / "light.exr", (0.1 + lamp(tuple(towards), 5))[0]))
    write_exr(tmp_path / "plate.exr", cycles.render(240, 8, 160).permute(1, 2, 0).numpy())
    carry_plate(tmp_path / "plate.exr")
    press(source="OBJECT", lamps=True)
    bpy.context.view_layer.update()
    sun = next(each for each in bpy.context.scene.objects if each.type == "LIGHT")
    assert math.degrees(sun.matrix_world.col[2].xyz.angle(towards)) < 6


def test_set_up_shot_renders_the_plate(ball, tmp_path):
    frame = on_backdrop(180, 120, (picture(CHROME, 0.3 * room(), 60), 90, 50))
    path = save(tmp_path / "a.tif", frame.rot90(1, (1, 2)), Orientation=6)
    bpy.data.objects.remove(ball)
    probe, scene = press(path, focal_length=35), bpy.context.scene
    for _ in range(2):
        bpy.ops.delight.set_up_shot()
    assert len(scene.objects) == 3 and node(scene.world, "TEX_ENVIRONMENT").image == probe.environment
    x, y, _ = cycles.world_to_camera_view(scene, scene.camera, Vector((0, 0, 0.5)))
    assert (180 * x, 120 * (1 - y)) == pytest.approx((120, 80), abs=2)
    scene.cycles.samples, scene.render.filepath = 2, str(tmp_path / "render.png")
    bpy.ops.render.render(write_still=True)
    render, plate = (
        np.asarray(Image.open(each))[..., :3].astype(int)
        for each in (scene.render.filepath, save(tmp_path / "up.png", frame))
    )
    assert np.abs(render - plate).max() <= 2


def test_the_current_world_leaves_only_the_material_to_fit(ball, paint_file):
    cycles.set_light(cycles.studio_light("courtyard"))
    world = bpy.context.scene.world
    found = values(press(paint_file, use_world=True))
    assert bpy.context.scene.world == world and len(bpy.data.scenes) == 1
    assert found[4] == pytest.approx(0.2, abs=0.04) and found[1] / found[0] == pytest.approx(0.08 / 0.6, rel=0.1)
