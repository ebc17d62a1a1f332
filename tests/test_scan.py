import json
import shutil

import numpy as np
import OpenImageIO as oiio
import pytest
import torch
import torch.nn.functional as F
from balls import as_map, picture, room, save
from surfaces import bump, light_error, normal_error, plane, rig, shade, shoot, sphere

from delight_engine import DeLightError, Principled, decompose, read_scan, scan
from delight_engine.cli import main
from delight_engine.scan import surface
from delight_training.benchmarks.errors import degrees_between, main_direction


def read(path):
    return oiio.ImageBuf(str(path)).get_pixels(oiio.FLOAT)


def test_the_result_folder(bump_folder, tmp_path):
    assert main(["scan", str(bump_folder), "--out", str(tmp_path), "--directx"]) == 0
    folder, (heights, normals) = tmp_path / "bump", bump()
    normal = read(folder / "normal.exr")
    assert np.abs(normal - normals.permute(1, 2, 0).numpy()).mean() < 0.015
    assert np.abs((2 * read(folder / "normal.png") - 1) * [1, -1, 1] - normal).max() < 1e-4
    assert np.corrcoef(read(folder / "height.exr").ravel(), heights.ravel())[0, 1] > 0.95
    assert read(folder / "height.exr").max() == pytest.approx(0.06, rel=0.25)
    assert np.median(read(folder / "albedo.exr"), (0, 1)) == pytest.approx([0.5, 0.35, 0.2], rel=0.15)
    assert read(folder / "roughness.exr").shape == (64, 96, 1) and (folder / "sheet.png").exists()
    assert json.loads((folder / "result.json").read_text())["format"] == 1 and read_scan(folder).warnings == []
    again = scan(bump_folder, lights=folder / "lights.lp")
    assert np.abs(again.normal - normal).max() < 1e-2


@pytest.mark.parametrize(("method", "limit"), [("default", 2), ("l2", 8), ("ps-fcn-n", 12), ("lcnet", 30)])
def test_every_method_finds_a_sphere_and_its_mask(tmp_path, method, limit):
    found = scan(shoot(tmp_path / "ball", sphere()), method=method)
    assert normal_error(found, sphere()) < limit
    assert (found.mask != (sphere()[2] > 0).numpy()).mean() < 0.03


@pytest.mark.parametrize(("kind", "encode"), [("uint8", True), ("uint8", False), ("uint16", True)])
def test_the_encoding_is_told_from_the_fit(tmp_path, kind, encode):
    found = scan(shoot(tmp_path / "ball", sphere(), kind=kind, encode=encode))
    assert f"taken as {'sRGB' if encode else 'linear'}" in " ".join(found.result.assumptions)
    assert normal_error(found, sphere()) < 2.5


def test_unknown_lights(tmp_path):
    found = scan(shoot(tmp_path / "ball", sphere(), listed=False), lights="estimate")
    assert light_error(found, rig()) < 5 and normal_error(found, sphere()) < 6


def test_a_flat_sample_under_unknown_lights_can_be_inverted(bump_folder):
    found, inverted = (scan(bump_folder, lights=choice) for choice in ("estimate", "inverted"))
    assert "bumps from dents" in found.result.warnings[0]
    assert np.abs(found.normal * [-1, -1, 1] - inverted.normal).mean() < 0.01


def test_a_chrome_ball_in_a_second_folder(tmp_path):
    chrome = shoot(tmp_path / "mirror", sphere(), listed=False, colour=(0.01,) * 3, shine=5, gloss=1500)
    found = scan(shoot(tmp_path / "object", bump()[1], listed=False), lights=chrome)
    assert light_error(found, rig()) < 1.5


def test_a_chrome_ball_in_the_frame(tmp_path):
    ball, normals = sphere(240, 160, -0.3, 0.15), bump(240, 160)[1]
    (tmp_path / "set").mkdir()
    for index, light in enumerate(rig()):
        frame = torch.where(ball[2] > 0, shade(ball, light, (0.01,) * 3, 5, 1500), shade(normals, light))
        save(tmp_path / "set" / f"{index}.jpg", frame)
    found = scan(tmp_path / "set")
    assert light_error(found, rig()) < 2 and not found.mask[80, 48] and normal_error(found, normals) < 4


def test_a_fifth_of_the_frames_spoilt(tmp_path):
    lights = rig(20)
    folder = shoot(tmp_path / "ball", sphere(), lights)
    faults = {2: 0 * sphere(), 7: shade(sphere(), lights[8]), 11: 0.3 * shade(sphere(), lights[11])}
    for index, frame in (faults | {16: shade(sphere(), lights[16]).roll(14, -1)}).items():
        save(folder / f"shot {index}.png", frame, "uint16", False)
    found = scan(folder)
    assert found.result.left_out == ["shot 2.png", "shot 7.png", "shot 16.png"]
    assert normal_error(found, sphere()) < 2


def test_a_grey_card_gives_the_true_base_color(tmp_path):
    card = (plane(96, 64)[0] < -0.25)[None]
    colour = torch.where(card, 0.18, torch.tensor([0.6, 0.3, 0.1]).view(3, 1, 1))
    warm_and_dim = torch.tensor([0.6, 0.5, 0.3]).view(3, 1, 1)
    found = scan(shoot(tmp_path / "card", bump()[1], colour=colour * warm_and_dim, shine=0), grey_card=(12, 32, 8))
    assert np.median(found.albedo[:, 30:], (0, 1)) == pytest.approx([0.6, 0.3, 0.1], rel=0.08)


def test_tiles_leave_no_seams(bump_folder, monkeypatch):
    whole = scan(bump_folder)
    monkeypatch.setattr(surface, "_LARGEST_TILE", 40)
    assert np.abs(scan(bump_folder).normal - whole.normal).max() < 1e-3


def test_faults_name_their_cause(bump_folder, tmp_path):
    def fails(words, folder, **options):
        with pytest.raises(DeLightError, match=words):
            scan(folder, **options)

    folder = shutil.copytree(bump_folder, tmp_path / "copy")
    save(folder / "shot 3.png", torch.rand(3, 20, 30))
    fails(r"shot 3\.png.*30 x 20.*one size", folder)
    (folder / "shot 3.png").unlink()
    fails("12 lights, but there are 11 pictures", folder)
    arc = F.normalize(rig() * torch.tensor([1, 0, 1]), dim=1)
    fails("one plane", shoot(tmp_path / "arc", bump()[1], arc))
    fails("one plane", shoot(tmp_path / "arc alone", bump()[1], arc, listed=False, shine=0))
    fails("3 to 1000 pictures", shoot(tmp_path / "two", bump()[1], rig(2)))
    fails("No such file", tmp_path / "absent")


def test_lights_in_the_wrong_order_get_a_warning(tmp_path):
    folder = shoot(tmp_path / "ball", sphere(), listed=False)
    np.savetxt(folder / "light_directions.txt", rig()[[5, 0, 9, 3, 11, 1, 7, 2, 10, 4, 8, 6]])
    assert "do not explain" in " ".join(scan(folder).result.warnings)


def test_a_scan_and_one_more_photo_give_that_photos_light(tmp_path):
    normals = sphere(200, 200)
    found = scan(shoot(tmp_path / "thing", normals), tmp_path / "out")
    ball = picture(Principled((0.6, 0.5, 0.4), 0, 0.3), room("sunset"))[None, :3]
    photo = F.grid_sample(ball, normals[:2].permute(1, 2, 0)[None] * torch.tensor([1, -1]), align_corners=False)
    light = decompose(save(tmp_path / "day.exr", photo[0]), normals=found.folder / "normal.exr", pitch=0, roll=0)
    assert degrees_between(main_direction(as_map(light.environment)), main_direction(room("sunset"))) < 20
