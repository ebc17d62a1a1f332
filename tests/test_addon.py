import os
import venv

import bpy
import pytest
import torch
from balls import RED_PAINT, lamp, save
from buttons import contents, press

from delight_engine import Principled
from delight_engine.exr import write_exr
from delight_training import cycles


def test_the_button_makes_a_world_and_a_material(ball, paint_file):
    press(paint_file)
    nodes = sorted(bpy.context.scene.world.node_tree.nodes, key=lambda node: node.location.x)
    assert [node.type for node in nodes] == ["TEX_COORD", "MAPPING", "TEX_ENVIRONMENT", "BACKGROUND", "OUTPUT_WORLD"]
    assert nodes[2].image.packed_file
    assert {node.type for node in ball.active_material.node_tree.nodes} == {"BSDF_PRINCIPLED", "OUTPUT_MATERIAL"}


def test_everything_survives_saving_and_reopening(ball, paint_file, tmp_path):
    press(paint_file)
    before = contents()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    assert contents() == before and "Mine" in bpy.data.materials and "My world" in bpy.data.worlds
    assert max(bpy.context.scene.world.delight.whole.pixels[:3]) > 0


def test_only_the_active_slot_changes(ball, paint_file):
    ball.data.materials.append(bpy.data.materials.new("Second"))
    ball.active_material_index = 1
    press(paint_file)
    assert [slot.name for slot in ball.material_slots] == ["Mine", "DeLight ball"]


def test_light_or_material_alone(ball, paint_file):
    press(paint_file, apply="MATERIAL")
    assert bpy.context.scene.world.name == "My world" and ball.active_material.name == "DeLight ball"
    press(paint_file, apply="LIGHT")
    assert bpy.context.scene.world.name == "DeLight ball" and len(bpy.data.materials) == 2


def test_a_reference_ball_does_not_displace_a_material(ball, chrome_file):
    press(chrome_file)
    assert ball.active_material.name == "Mine"
    ball.active_material = None
    press(chrome_file)
    assert ball.active_material.name.startswith("DeLight")


@pytest.mark.parametrize(
    ("material", "light", "shader", "limit"),
    [
        (RED_PAINT, "interior", "PRINCIPLED", 0.1),
        (Principled((1.0, 0.77, 0.34), 1, 0.3), "sunset", "PRINCIPLED", 0.1),
        (RED_PAINT, "forest", "PHONG", 0.15),
    ],
)
def test_cycles_redraws_the_probe(client, tmp_path, material, light, shader, limit):
    cycles.set_material(cycles.ball_scene(), material)
    cycles.set_light(cycles.studio_light(light))
    probe = cycles.render(96, 96)
    write_exr(tmp_path / "probe.exr", probe.permute(1, 2, 0).numpy())
    cycles.ball_scene()
    press(tmp_path / "probe.exr", shader=shader)
    assert cycles.relative_l1(cycles.render(96, 96), probe) < limit


def test_nothing_is_mirrored_or_turned(client, tmp_path):
    """Three coloured lamps, seen again from another side by a matte ball."""
    places = [(1, -0.3, 0.2), (-0.4, -0.5, 1), (-0.8, 0.3, -0.5)]
    light = 0.1 + sum(
        lamp(place, 12) * colour.view(3, 1, 1) for place, colour in zip(places, torch.eye(3), strict=True)
    )
    cycles.set_material(cycles.ball_scene(), Principled((0.7, 0.7, 0.7), 1, 0))
    cycles.set_light(save(tmp_path / "light.exr", light[0]))
    write_exr(tmp_path / "probe.exr", cycles.render(128, 8).permute(1, 2, 0).numpy())
    cycles.set_material(bpy.context.object, Principled((0.8, 0.8, 0.8), 0, 1))
    cycles.place_camera(-70, 30, 5)
    truth = cycles.render(24, 256)
    press(tmp_path / "probe.exr", apply="LIGHT", ball="chrome")
    assert cycles.relative_l1(cycles.render(24, 256), truth) < 0.06


def test_a_bad_file_leaves_the_scene_alone(ball, tmp_path):
    (tmp_path / "a.jpg").touch()
    before = contents()
    with pytest.raises(RuntimeError, match=r"a\.jpg: the file is empty"):
        press(tmp_path / "a.jpg")
    assert contents() == before


def test_the_child_stays_warm_and_comes_back_after_a_crash(client, ball, chrome_file):
    press(chrome_file)
    first = client._child.process
    press(chrome_file)
    assert client._child.process is first
    job = client.Job(client._child.runtime)
    job.send("decompose", {"files": [str(chrome_file)], "options": {}, "with_lamps": False})
    first.kill()
    first.wait()
    with pytest.raises(client.DeLightError, match="stopped unexpectedly"):
        job.poll()
    job.close()
    press(chrome_file)


def test_a_python_without_torch_gets_a_plain_message(ball, chrome_file, tmp_path, monkeypatch):
    venv.create(tmp_path / "bare", symlinks=os.name != "nt")
    monkeypatch.setenv(
        "DELIGHT_PYTHON", str(tmp_path / "bare" / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
    )
    with pytest.raises(RuntimeError, match=r"PyTorch.*Preferences"):
        press(chrome_file)
    monkeypatch.setenv("DELIGHT_PYTHON", str(tmp_path / "absent"))
    with pytest.raises(RuntimeError, match="Cannot start"):
        press(chrome_file)
