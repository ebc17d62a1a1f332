import pytest
import torch
from balls import RED_PAINT, errors, picture, room, save

from delight_engine import Phong, decompose
from delight_engine.capture.shoot import read_shoot
from delight_engine.decompose.material_fit import fit_phong
from delight_engine.decompose.published.methods import GLOSS_LEVELS
from delight_engine.decompose.published.networks import DeLightNet, phong_codes, phong_values
from delight_engine.decompose.published.reflectance_map import to_ldr, upsample
from delight_engine.options import Options
from delight_engine.shading.directions import camera_to_world
from delight_engine.shading.resample import shrink, turn
from delight_training.benchmarks.errors import RINGS, relighting_errors
from delight_training.benchmarks.relighting import grey_world_unwrap
from delight_training.benchmarks.similarity import dssim

PLASTIC = Phong((0.4, 0.1, 0.05), (0.1, 0.1, 0.1), 300)


@pytest.mark.parametrize("method", ["indep", "indep-ldr", "joint", "greedy"])
def test_each_beats_an_unwrap_and_sees_red_paint(tmp_path, method):
    file = save(tmp_path / "a.exr", picture(RED_PAINT, room(), 256))
    found = decompose(file, method=method)
    unwrap = relighting_errors(grey_world_unwrap(file), turn(room(), camera_to_world(), RINGS))
    red, green, _ = found.result.phong.diffuse
    assert found.result.method == method and errors(found, room())["mirror"] < unwrap["mirror"] and red > 2 * green


def test_the_closed_form_recovers_phong_under_the_true_light(tmp_path):
    probe = read_shoot([save(tmp_path / "a.exr", picture(PLASTIC, room()))], Options()).subjects[0].cutout.probe(64)
    found = fit_phong(probe, shrink(turn(room(), camera_to_world(), 128), 64), GLOSS_LEVELS)
    assert len(GLOSS_LEVELS) == 100 and found.values() == pytest.approx(PLASTIC.values(), rel=0.2)


def test_joint_shares_two_layers_and_both_halve_the_picture():
    apart, joint = DeLightNet(), DeLightNet(joint=True)
    assert len(list(apart.parameters())) - len(list(joint.parameters())) == 4  # two weights and two biases
    light, codes = joint(torch.zeros(2, 3, 128, 128))
    assert light.shape == (2, 3, 64, 64) and codes.shape == (2, 7)
    values = torch.tensor([PLASTIC.values()])
    assert torch.allclose(phong_values(phong_codes(values)), values, rtol=1e-4)


def test_upsampling_takes_its_edges_from_the_guide():
    guide = (5.0 * (torch.arange(128) >= 64)).expand(1, 3, 128, 128)
    fine = upsample(guide[..., ::2, ::2] / 5, guide)
    assert fine[..., 63].max() < 0.001 and fine[..., 64].min() > 0.999


def test_ldr_has_256_steps_between_two_percentiles():
    maps = torch.rand(1, 3, 128, 128, generator=torch.Generator().manual_seed(0))
    steps = to_ldr(maps).unique()
    assert len(steps) == 256 and [steps[0], steps[-1]] == pytest.approx([0.05, 0.95], abs=0.01)


def test_dssim_grows_with_the_damage():
    clean, mask = picture(RED_PAINT, room(), 128)[None].split([3, 1], 1)
    noise = torch.randn(clean.shape, generator=torch.Generator().manual_seed(0))
    none, some, more = (dssim(clean * (amount * noise).exp(), clean, mask) for amount in (0, 0.1, 0.4))
    assert none == pytest.approx(0, abs=1e-5) and none < some < more < 0.5
