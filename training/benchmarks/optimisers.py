"""Rivals that learn nothing: they fit a light and a material to the one probe."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from delight_engine import Phong, Principled
from delight_engine.capture.probe import Probe
from delight_engine.shading.directions import angles_of, cell_directions, mean
from delight_engine.shading.disc import ball_picture
from delight_engine.shading.renderer import phong_shader
from delight_engine.shading.resample import look_up

from .errors import RINGS

Rival = Callable[[Probe], tuple[Tensor, Phong | Principled]]  # a probe to its polar light and its material

_STEPS = 300
# Of the light's gradients, the entropy of its values, and the material's distance from a usual one.
_PRIOR_WEIGHTS = (0.01, 0.01, 0.001)


@torch.enable_grad()
def lombardi_nishino(probe: Probe, priors: bool) -> tuple[Tensor, Phong]:
    """In the manner of Lombardi and Nishino (2012): a log-space fit, under heavy-tailed gradients and low entropy."""
    probe = probe.shrunk(32)
    level = mean(probe.radiance * probe.weight).mean()
    target = (probe.radiance / level + 0.01).log()
    log_light = torch.zeros_like(target, requires_grad=True)
    usual = torch.tensor([[-1.0, -1, -1, -2, -2, -2, 4]])
    logs = usual.clone().requires_grad_()
    optimiser = torch.optim.Adam([{"params": [log_light], "lr": 0.1}, {"params": [logs], "lr": 0.03}])
    for _ in range(_STEPS):
        render = phong_shader(logs.exp(), probe.rings).render(log_light.exp())
        loss = mean(((render + 0.01).log() - target).square() * probe.weight).mean()
        if priors:
            steps = (log_light - log_light.roll(1, -1)).square() + F.pad(log_light.diff(dim=-2), (0, 0, 0, 1)).square()
            grey = log_light.mean(1, keepdim=True)
            histogram = mean((-2 * (grey - torch.linspace(-5, 8, 27).view(-1, 1, 1)).square()).softmax(1)) + 1e-9
            terms = (
                mean((steps + 1e-3) ** 0.4).mean(),
                -(histogram * histogram.log()).sum(),
                (logs - usual).square().mean(),
            )
            loss = loss + sum(weight * term for weight, term in zip(_PRIOR_WEIGHTS, terms, strict=True))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        logs.data[:, 6].clamp_(0, 9)
    light = look_up(log_light.detach().exp() * level, *angles_of(cell_directions(RINGS)))
    return light, Phong.from_values(logs.detach().exp()[0].tolist())


def mitsuba(probe: Probe) -> tuple[Tensor, Principled]:
    """Mitsuba 3, with a 64-pixel picture, a 64 x 32 map, and 32 samples a pixel, 8 for the gradients."""
    import drjit as dr
    import mitsuba as mi

    mi.set_variant("llvm_ad_rgb")
    level = mean(probe.radiance * probe.weight).mean()
    picture, coverage = ball_picture(torch.cat([probe.radiance / level, probe.weight], 1), 64)
    target = mi.TensorXf((picture[0, :3] + 0.01).log().permute(1, 2, 0).contiguous().numpy())
    inside = mi.TensorXf(((coverage > 0.99) * picture[0, 3:]).expand(3, -1, -1).permute(1, 2, 0).contiguous().numpy())
    film = {"type": "hdrfilm", "width": 64, "height": 64, "rfilter": {"type": "box"}}
    material = {"type": "principled", "base_color": {"type": "rgb", "value": 0.5}, "metallic": 0.5, "roughness": 0.3}
    scene = mi.load_dict(
        {
            "type": "scene",
            "integrator": {"type": "prb", "max_depth": 2},
            "sensor": {
                "type": "orthographic",
                "to_world": mi.ScalarTransform4f().look_at([0, 0, 5], [0, 0, 0], [0, 1, 0]),
                "film": film,
            },
            "ball": {"type": "sphere", "bsdf": material},
            "light": {"type": "envmap", "bitmap": mi.Bitmap(torch.ones(32, 64, 3).numpy())},
        }
    )
    parameters, names = (
        mi.traverse(scene),
        [f"ball.bsdf.{name}.value" for name in ("base_color", "metallic", "roughness")],
    )
    optimiser: Any = mi.ad.Adam(lr=0.005, params={name: parameters[name] for name in names})
    optimiser["light"] = dr.log(parameters["light.data"] * 2)
    optimiser.set_learning_rate({"light": 0.02})
    for step in range(_STEPS):
        for name in names:
            optimiser[name] = dr.clip(optimiser[name], 0.03, 0.99)
            parameters[name] = optimiser[name]  # the optimiser keeps a copy, and only that gets gradients
        parameters["light.data"] = dr.exp(optimiser["light"])
        parameters.update()
        render = mi.render(scene, parameters, spp=32, spp_grad=8, seed=step)
        dr.backward(dr.mean(inside * dr.square(dr.log(render + 0.01) - target), axis=None))
        optimiser.step()

    # Ask the emitter itself, which leaves no mapping to get wrong.
    rays = dr.zeros(mi.SurfaceInteraction3f, 2 * RINGS * RINGS)
    rays.wi = -mi.Vector3f(cell_directions(RINGS).flatten(1).numpy())
    light = torch.from_numpy(scene.environment().eval(rays).numpy()).reshape(1, 3, RINGS, -1) * level
    return light, Principled.from_values(
        [*(value for name in names for value in parameters[name].numpy().ravel().tolist()), 0.5]
    )
