import math

import numpy as np
import pytest
import torch
from balls import CHROME, GREY, RED_PAINT, on_backdrop, picture, room, save

from delight_engine import DeLightError
from delight_engine.capture.locate import locate
from delight_engine.capture.photo import read_photo
from delight_training import cycles


def assert_near(outline, x, y, radius, tolerance=0.03):
    assert math.hypot(outline.x - x, outline.y - y) < tolerance * radius
    assert outline.radius == pytest.approx(radius, rel=tolerance)


@pytest.mark.parametrize(
    ("material", "light", "seed"), [(CHROME, "forest", 1), (RED_PAINT, "city", 2), (GREY, "interior", 3)]
)
def test_finds_a_ball_on_a_stand_among_clutter(tmp_path, material, light, seed):
    circle = cycles.cluttered_scene(np.random.default_rng(seed), material, light, -20, 35, 360, 240)
    frame = cycles.render(360, 12, 240)[:3]
    location = locate(read_photo(save(tmp_path / "set.jpg", 0.8 * frame / frame.quantile(0.97))))
    assert_near(location.outlines[0], *circle)
    assert not location.rendered


def test_finds_a_tight_crop_and_knows_it_for_a_photo(tmp_path):
    location = locate(read_photo(save(tmp_path / "a.jpg", on_backdrop(300, 300, (picture(CHROME, room(), 296), 2, 3)))))
    assert_near(location.outlines[0], 150, 151, 148, 0.01)
    assert not location.rendered


@pytest.mark.parametrize(("name", "channels"), [("a.exr", 4), ("a.exr", 3), ("a.png", 4), ("a.jpg", 3)])
def test_a_disc_that_touches_all_edges_is_a_render(tmp_path, name, channels):
    location = locate(read_photo(save(tmp_path / name, picture(RED_PAINT, room())[:channels])))
    assert_near(location.outlines[0], 80, 80, 80, 1e-3)
    assert location.rendered and not location.warnings


def test_a_small_ball_on_black_is_not_the_whole_frame(tmp_path):
    padded = torch.nn.functional.pad(picture(RED_PAINT, room()), (30, 50, 10, 70))
    assert_near(locate(read_photo(save(tmp_path / "a.exr", padded[:3]))).outlines[0], 110, 90, 80, 0.015)
    assert_near(locate(read_photo(save(tmp_path / "b.exr", padded))).outlines[0], 110, 90, 80, 0.002)


def test_every_matcap_fills_its_frame():
    for path in (cycles.studio_light("city").parents[1] / "matcap").glob("*.exr"):
        if not any(word in path.name for word in ("check", "toon")):
            location = locate(read_photo(path))
            assert location.rendered and location.outlines[0].radius == pytest.approx(256, rel=0.02), path.name


@pytest.mark.parametrize("frame", [on_backdrop(400, 300), on_backdrop(300, 300), torch.full((3, 200, 200), 0.4)])
def test_without_a_ball_it_points_to_the_circle(tmp_path, frame):
    with pytest.raises(DeLightError, match="--circle"):
        locate(read_photo(save(tmp_path / "a.png", frame)))
