import math
from functools import partial

import pytest
import torch
import torch.nn.functional as F
from balls import lamp, relative_l1, room

from delight_engine import Principled, render
from delight_engine.shading import brdf
from delight_engine.shading.blur import blur
from delight_engine.shading.directions import camera_to_world, cell_directions, cell_shares, mean, pitch_and_roll
from delight_engine.shading.kernel import build_kernel, convolve
from delight_engine.shading.renderer import phong_shader, principled_shader
from delight_engine.shading.resample import enlarge, shrink, turn
from delight_training import cycles
from delight_training.data.materials import Measured


def measured():
    generator = torch.Generator().manual_seed(0)
    sizes = ((6, 21), (21, 21), (21, 3))
    layers = tuple((0.2 * torch.randn(size, generator=generator), torch.full(size[1:], 0.3)) for size in sizes)
    return Measured("random", layers, 0.5, 0.0, None)


def direct_integral(lobe, light, mirrored, spread):
    """The rendering equation, summed over a fine grid, at the point of the ball that mirrors this direction."""
    eye = torch.tensor([0, 0, 1 / math.sin(spread) if spread else 1e6])
    normal = torch.tensor([0.0, 0, 1])
    for _ in range(200):
        viewer = F.normalize(eye - normal, dim=0)
        normal = F.normalize(3 * normal + F.normalize(viewer + mirrored, dim=0), dim=0)
    rows = light.shape[-2]
    directions = cell_directions(rows).permute(1, 2, 0)
    half = F.normalize(directions + viewer, dim=-1)
    angles = brdf.Angles((directions @ normal).clamp(min=0), viewer @ normal, 1 - (half @ normal) ** 2, half @ viewer)
    return (lobe(angles) * light[0] * 4 * math.pi * cell_shares(rows)).sum((1, 2))


@pytest.mark.parametrize("spread", [0.0, 0.25])
@pytest.mark.parametrize(
    "lobe",
    [
        brdf.lambert,
        partial(brdf.phong, gloss=40),
        partial(brdf.ggx, roughness=0.2),
        partial(brdf.ggx, roughness=0.7),
        measured(),
    ],
    ids=["lambert", "phong", "glossy", "rough", "measured"],
)
def test_matches_the_direct_integral(lobe, spread):
    light = blur(room(), 6).clamp(min=0)
    fast = convolve(build_kernel(lobe, 48, spread), shrink(light, 48))
    for row, column in [(0, 5), (9, 70), (22, 31), (35, 90), (41, 12)]:
        slow = direct_integral(lobe, light, cell_directions(48)[:, row, column], spread)
        assert relative_l1(fast[0, :, row, column], slow) < 0.025


@pytest.mark.parametrize(
    ("material", "light"),
    [
        (Principled((0.9, 0.6, 0.3), 1, 0.2), "courtyard"),
        (Principled((0.9, 0.6, 0.3), 1, 0.9), "sunset"),
        (Principled((0.8, 0.1, 0.05), 0, 0.25), "interior"),
        (Principled((0, 0, 0), 0, 0.5, 0.8), "city"),
        (Principled((0.2, 0.5, 0.8), 0.5, 0.6), "sunrise"),
    ],
)
def test_matches_cycles(material, light):
    cycles.set_material(cycles.ball_scene(-20, 5), material)
    cycles.set_light(cycles.studio_light(light))
    ours = render(material, cycles.studio_light(light), size=32, pitch=-20, roll=5)
    assert cycles.relative_l1(torch.from_numpy(ours).permute(2, 0, 1), cycles.render(32, 768)) < 0.04


@pytest.mark.parametrize("roughness", [0, 0.3, 1])
def test_white_metal_vanishes_in_a_furnace(roughness):
    shader = principled_shader(torch.tensor([[1, 1, 1, 1, roughness, 0.5]]), 32)
    assert torch.allclose(shader.render(torch.ones(1, 3, 32, 64)), torch.ones(()), atol=0.01)


@pytest.mark.parametrize(
    ("make", "values"),
    [(principled_shader, [0.5, 0.3, 0.2, 0.4, 0.31, 0.5]), (phong_shader, [0.3, 0.2, 0.1, 0.2, 0.3, 0.4, 30.0])],
)
def test_is_batched_and_differentiable(make, values):
    light, values = shrink(room(), 16), torch.tensor([values], requires_grad=True)
    make(values, 16).render(light).square().mean().backward()
    steps = 0.002 * values.detach() * torch.eye(values.shape[1])
    up, down = (
        make(values.detach() + sign * steps, 16).render(light.expand(len(steps), -1, -1, -1)) for sign in (1, -1)
    )
    numeric = (up.square() - down.square()).mean((1, 2, 3)) / (2 * steps.diag())
    assert torch.allclose(values.grad[0], numeric, rtol=0.05, atol=1e-4)


def test_adjoint_is_the_transpose():
    torch.manual_seed(0)
    shader, light, ball = (
        principled_shader(torch.rand(2, 6), 16, 0.1),
        torch.rand(2, 3, 16, 32),
        torch.rand(2, 3, 16, 32),
    )
    assert torch.isclose((shader.render(light) * ball).sum(), (light * shader.adjoint(ball)).sum(), rtol=1e-4)


@pytest.mark.parametrize("row", [0, 3, 60, 128, 255])
def test_resampling_keeps_one_pixel_of_sun(row):
    sun = torch.zeros(1, 1, 256, 512)
    sun[..., row, 77] = 1
    light = sun / mean(sun) + 1
    turned = turn(light, camera_to_world(-31, 7, 50), 48)
    for resampled in (shrink(light, 48), shrink(light, 64), turned, blur(light, 8), enlarge(turned, 96)):
        assert float(mean(resampled)) == pytest.approx(2, rel=0.03)
    assert float(turned.median()) == pytest.approx(1, rel=0.05)


def test_the_front_view_looks_along_y():
    polar = turn(lamp((0, -1, 0), 5), camera_to_world(), 32)
    assert int(polar[0, 0].mean(1).argmax()) == 0
    assert pitch_and_roll(camera_to_world(-25, 10, 70)[2]) == pytest.approx((-25, 10), abs=1e-3)
