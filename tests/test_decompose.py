import math

import numpy as np
import pytest
import torch
from balls import CHROME, GREY, RED_PAINT, as_map, errors, lamp, on_backdrop, picture, relative_l1, room, save

from delight_engine import Phong, Principled, decompose, render
from delight_engine.shading.directions import camera_to_world, mean
from delight_engine.shading.disc import disc_coordinates
from delight_engine.shading.renderer import irradiance
from delight_engine.shading.resample import shrink, turn
from delight_training import cycles
from delight_training.benchmarks.errors import RINGS, degrees_between, log_error, main_direction, relighting_errors
from delight_training.benchmarks.relighting import grey_world_unwrap
from delight_training.benchmarks.scenes import SIZE


def test_chrome_is_recognised_and_loses_nothing_against_an_unwrap(tmp_path):
    path = save(tmp_path / "a.exr", picture(CHROME, room(), SIZE))
    found, truth, unwrap = decompose(path), turn(room(), camera_to_world(), RINGS), grey_world_unwrap(path)
    assert found.result.principled.reference() == "chrome"
    assert found.result.warnings == []
    assert errors(found, room())["mirror"] < relighting_errors(unwrap * mean(truth), truth)["mirror"]
    assert torch.allclose(mean(as_map(found.environment)), mean(room()), rtol=0.05)


def test_a_low_suns_glow_is_not_taken_for_roughness(tmp_path):
    cycles.set_material(cycles.ball_scene(), Principled((0.8, 0.8, 0.8), 1, 0.02))
    cycles.set_light(cycles.studio_light("sunrise"))
    result = decompose(save(tmp_path / "a.exr", cycles.render(128, 96))).result
    assert result.principled.roughness < 0.05 and result.fit_error < 0.02


def test_paint_is_separated_from_its_light(paint_file):
    found = decompose(paint_file)
    material = found.result.principled
    assert material.metallic == 0 and material.roughness == pytest.approx(0.2, abs=0.08)
    assert material.base_color[0] > 4 * material.base_color[1]
    assert errors(found, room())["matte"] < 0.06


@pytest.mark.parametrize(("shader", "limit"), [("principled", 0.1), ("phong", 0.15)])
def test_light_and_material_redraw_the_probe(tmp_path, shader, limit):
    probe = picture(RED_PAINT, room("forest"))
    drawn = render(decompose(save(tmp_path / "a.exr", probe), tmp_path).folder, size=160, shader=shader)
    assert relative_l1(torch.from_numpy(drawn).permute(2, 0, 1)[:3], probe[:3]) < limit


def test_noise_on_a_photographed_paints_rim_makes_no_rays(tmp_path):
    ball = picture(
        Principled((0.6, 0.08, 0.05), 0, 0.05), torch.full((1, 3, 64, 128), 0.5) + 0.1 * lamp((0, -1, 1), 9, 64)
    )
    radius, phi = disc_coordinates(160)
    ball[:3] *= 1 + 0.25 * (radius > 0.93) * (40 * phi).sin()
    found = decompose(
        save(tmp_path / "a.png", on_backdrop(240, 240, (ball, 40, 40))), circles=[(120, 120, 80)], pitch=0, roll=0
    )
    behind = turn(as_map(found.environment), camera_to_world(), 128)[..., 100:120, :].mean(1).log()
    assert torch.fft.rfft(behind, norm="forward")[..., 40].abs().mean() < 0.01


def test_gold_is_not_taken_for_chrome(tmp_path):
    gold = Principled((0.9, 0.8, 0.3), 1, 0)
    red, _, blue = decompose(save(tmp_path / "a.jpg", picture(gold, 0.4 * room("city")))).result.principled.base_color
    assert red > 1.6 * blue


@pytest.mark.parametrize("exposure", [1e-5, 3e4])
def test_exposure_only_scales_the_light(paint_file, tmp_path, exposure):
    plain = decompose(paint_file)
    scaled = decompose(save(tmp_path / "a.exr", picture(RED_PAINT, room())[:3] * exposure))
    assert scaled.result.principled.values() == pytest.approx(plain.result.principled.values(), abs=0.002)
    assert relative_l1(as_map(scaled.environment) / exposure, as_map(plain.environment)) < 0.01


@pytest.mark.parametrize("material", [CHROME, RED_PAINT])
@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_rolled_camera_gives_the_same_level_map(tmp_path, material, quarters):
    pixels = picture(material, room())
    upright = decompose(save(tmp_path / "a.exr", pixels), roll=0)
    rolled = decompose(save(tmp_path / "b.exr", pixels.rot90(-quarters, (1, 2))), roll=90 * quarters)
    first, second = (shrink(as_map(each.environment), 48) for each in (upright, rolled))
    assert relative_l1(second, first) < 0.02


@pytest.mark.parametrize("material", [CHROME, RED_PAINT, GREY])
def test_one_lamp_in_the_dark(tmp_path, material):
    direction = torch.tensor([0.5, -0.7, 0.5])
    found = decompose(save(tmp_path / "a.exr", picture(material, lamp(direction.tolist()))))
    assert degrees_between(main_direction(as_map(found.environment)), direction) < 5
    assert degrees_between(torch.tensor(found.result.lights[0].direction), direction) < 5


@pytest.mark.parametrize(("material", "name"), [(CHROME, "chrome"), (GREY, "grey")])
def test_a_named_ball_keeps_the_colours_of_gels(tmp_path, material, name):
    gels = {(1, -0.5, 0.4): [1, 0.1, 0.7], (-1, -0.2, 0.5): [0.05, 0.7, 1]}
    light = 0.3 * room() + sum(lamp(place, 12) * torch.tensor(gel).view(3, 1, 1) for place, gel in gels.items())
    found = decompose(save(tmp_path / "a.exr", picture(material, light)), materials=[name], pitch=0, roll=0)
    assert relative_l1(*(irradiance(shrink(each, 32)) for each in (as_map(found.environment), light))) < 0.08


def test_a_lamp_has_the_strength_of_its_irradiance(tmp_path):
    found = decompose(save(tmp_path / "a.exr", picture(CHROME, room() + lamp((0, -1, 1), 2))), materials=["chrome"])
    assert found.result.lights[0].strength == pytest.approx(4 * math.pi, rel=0.1)
    assert math.degrees(found.result.lights[0].angle) == pytest.approx(4, abs=2)


@pytest.mark.parametrize("material", [CHROME, Principled((0.6, 0.5, 0.3), 0, 0.4)])
def test_a_clipped_or_blurred_sun_becomes_a_narrow_lamp(tmp_path, material):
    direction = torch.tensor([0.5, -0.5, 0.7])
    sky = 0.4 * (
        room("sunrise").clamp(max=2.5) + 1.5 * lamp(direction.tolist(), 0.7) + 0.1 * lamp(direction.tolist(), 12)
    )
    sun = decompose(save(tmp_path / "a.jpg", picture(material, sky))).result.lights[0]
    assert degrees_between(torch.tensor(sun.direction), direction) < 5 and math.degrees(sun.angle) < 6


def test_a_clipped_soft_box_stays_soft(tmp_path):
    light = 0.3 * (room("interior").clamp(max=2.5) + 3 * lamp((0.5, -0.5, 0.7), 9))
    found = decompose(save(tmp_path / "a.jpg", picture(CHROME, light)))
    assert all(math.degrees(each.angle) > 9 for each in found.result.lights[:1])


def test_a_phong_metal_keeps_its_faint_diffuse_part(tmp_path):
    brass = Phong((0.04, 0.03, 0.01), (0.4, 0.3, 0.12), 150)
    found = decompose(save(tmp_path / "a.exr", picture(brass, room("interior")))).result
    assert 0.01 < sum(found.phong.diffuse) / sum(found.phong.specular) < 0.3 and 75 < found.phong.gloss < 300
    assert 0.85 < found.principled.metallic < 1


def test_a_phong_render_is_not_fitted_with_a_fresnel_rim(tmp_path):
    wood = Phong((0.3, 0.12, 0.05), (0.1, 0.09, 0.09), 20)
    probe = picture(wood, room("forest"))
    found = decompose(save(tmp_path / "a.exr", probe), tmp_path)
    drawn = torch.from_numpy(render(found.folder, size=160, shader="phong")).permute(2, 0, 1)
    assert found.result.balls[0].closer == "phong" and relative_l1(drawn[:3], probe[:3]) < 0.04


def test_a_given_pitch_levels_the_map(tmp_path):
    found = decompose(save(tmp_path / "a.exr", picture(CHROME, room(), pitch=-35)), pitch=-35)
    assert log_error(shrink(as_map(found.environment), 32), shrink(room(), 32)) < 0.05


def test_pitch_is_estimated_from_a_photo(tmp_path):
    frame = on_backdrop(300, 240, (picture(CHROME, 0.3 * room("city"), 200, pitch=-30), 40, 20))
    assert decompose(save(tmp_path / "a.jpg", frame)).result.pitch == pytest.approx(-30, abs=10)


def test_a_near_off_centre_ball_needs_the_focal_length(tmp_path):
    cycles.set_material(cycles.ball_scene(), CHROME)
    cycles.set_light(cycles.studio_light("courtyard"))
    camera = cycles.bpy.context.scene.camera
    camera.data.type, camera.data.lens, camera.location = "PERSP", 28, (-1.3, -5, 0.3)
    path = save(tmp_path / "a.exr", cycles.render(480, 4, 320))
    lens, distant = (errors(decompose(path, focal_length=mm, pitch=0, roll=0), room()) for mm in (28, None))
    assert lens["mirror"] < 0.25 * distant["mirror"]


def test_the_map_follows_the_ball_and_keeps_its_detail(tmp_path):
    stripes = 1 + 0.5 * torch.sin(torch.arange(2048) * (2 * math.pi / 16))  # far finer than the solver's grid
    light = torch.nn.functional.interpolate(room(), (1024, 2048), mode="bilinear") * stripes
    found = decompose(save(tmp_path / "a.exr", picture(CHROME, light, 1200)))
    assert found.environment.shape == (1024, 2048, 3)
    facing = np.s_[..., 400:600, 1300:1800]
    assert relative_l1(as_map(found.environment)[facing], light[facing]) < 0.08


def test_a_known_material_fixes_level_and_colour(tmp_path):
    light = room() * torch.tensor([3.0, 2, 1]).view(3, 1, 1)
    found = decompose(save(tmp_path / "a.exr", picture(GREY, light)), materials=["grey"])
    assert found.result.principled.base_color == (0.18, 0.18, 0.18)
    assert torch.allclose(mean(as_map(found.environment)), mean(light), rtol=0.25)


def test_an_earlier_result_is_a_known_material(paint_file, tmp_path):
    first = decompose(paint_file, tmp_path)
    again = decompose(
        save(tmp_path / "b.exr", picture(first.result.principled, room("city"))), materials=[first.folder]
    )
    assert again.result.principled == first.result.principled
    assert torch.allclose(mean(as_map(again.environment)), mean(room("city")), rtol=0.25)


@pytest.mark.parametrize("material", [RED_PAINT, Principled((0.9, 0.6, 0.3), 1, 0.4)])
def test_a_known_light_gives_the_material(tmp_path, material):
    light = save(tmp_path / "light.exr", room()[0])
    found = decompose(save(tmp_path / "a.exr", picture(material, room())), light=light)
    assert found.result.principled.values()[:5] == pytest.approx(material.values()[:5], abs=0.03)
    assert relative_l1(as_map(found.environment), room()) < 1e-3


def test_a_mask_leaves_a_label_out(tmp_path):
    ball, mask = picture(RED_PAINT, room()), torch.ones(3, 160, 160)
    ball[:3, 50:90, 90:125], mask[:, 48:92, 88:127] = 5, 0
    found = decompose(save(tmp_path / "a.exr", ball), mask=save(tmp_path / "mask.png", mask))
    assert found.result.circle == (80, 80, 80)
    assert found.result.principled.metallic == 0 and errors(found, room())["matte"] < 0.06


def test_a_small_mark_hardly_matters(paint_file, tmp_path):
    ball = picture(RED_PAINT, room())
    ball[:3, 100:112, 60:70] = 0.01
    marked, clean = (
        shrink(as_map(decompose(path).environment), 8) for path in (save(tmp_path / "a.exr", ball), paint_file)
    )
    assert log_error(marked, clean) < 0.05


def test_any_shape_with_its_normals(tmp_path):
    """Bumps that lean by up to 60 degrees, each pixel coloured as the ball is where it has that normal."""
    steps = torch.arange(300) * 0.07
    slopes = torch.broadcast_tensors(1.3 * steps.sin(), 1.3 * (1.3 * steps).cos()[:, None], torch.ones(()))
    normals = torch.nn.functional.normalize(torch.stack(slopes, -1), dim=-1)
    ball = picture(Principled((0.9, 0.7, 0.4), 1, 0.3), room())[None, :3]
    photo = torch.nn.functional.grid_sample(ball, normals[None, ..., :2] * torch.tensor([1, -1]), align_corners=False)
    np.save(tmp_path / "normals.npy", normals.numpy())
    found = decompose(save(tmp_path / "a.exr", photo[0]), normals=tmp_path / "normals.npy", pitch=0, roll=0)
    facing = np.s_[..., 4:12, 20:28]
    ratio = (shrink(as_map(found.environment), 16) / shrink(room(), 16))[facing].mean(1).log()
    assert ratio.std() < 0.45


@pytest.mark.parametrize(
    ("material", "size", "gain", "words"),
    [(CHROME, 32, 0.3, "too small"), (CHROME, 160, 30, "clipped"), (GREY, 160, 1, "matte")],
)
def test_warnings(tmp_path, material, size, gain, words):
    found = decompose(save(tmp_path / "a.png", picture(material, gain * room(), size)))
    assert any(words in warning for warning in found.result.warnings)


@pytest.mark.parametrize("seed", range(4))
def test_any_finite_picture_gives_a_finite_light(tmp_path, seed):
    noise = torch.randn(3, 64, 64, generator=torch.Generator().manual_seed(seed))
    wild = [(8 * noise).exp(), (noise > 3).float(), noise.abs() * torch.tensor([1, 0, 0]).view(3, 1, 1), 2 + 0 * noise]
    found = decompose(save(tmp_path / "a.exr", wild[seed]), tmp_path, circles=[(32, 32, 30)])
    assert np.isfinite(found.environment).all() and found.environment.min() >= 0
