"""Training the default method: the light is judged by the balls it lights, the material by how it renders."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from delight_engine.capture.probe import probe_from_sums
from delight_engine.decompose.evidence import RINGS, weighted_mean
from delight_engine.decompose.looks import Looks, either
from delight_engine.decompose.network import Guess, ProbeNet
from delight_engine.shading.directions import mean
from delight_engine.shading.disc import from_angular, to_angular
from delight_engine.shading.renderer import irradiance, phong_shader, principled_shader, white_metal

from ..data.probes import Examples, ProbeSource
from .task import Batch, Supply

# Each error enters by its root, so that easy balls, which users care about most, are not drowned by hopeless ones.
_ROOT_WEIGHTS = {"mirror": 2.6, "glossy": 0.4, "rough": 1.5, "matte": 1.5, "resynthesis": 0.8}
_ROOT_WEIGHTS |= {"material": 0.6, "material lamp": 0.5, "phong": 0.4, "phong lamp": 0.4}
_PLAIN_WEIGHTS = {"level": 0.12, "roughness": 3.0, "values": 0.3, "metal": 0.45, "blemish": 2.0, "up": 0.7, "tone": 0.1}
_PLAIN_WEIGHTS |= {"gloss": 0.15, "phong colours": 0.7, "closer": 0.3, "sun": 0.3}
_EARLY_PASS_WEIGHT = 0.2
# A light is sunny if this share of it is in cells over so many times its mean.
_SUN_SHARE, _GLARE = 0.08, 60


def network() -> nn.Module:
    return ProbeNet()


def source(supply: Supply, split: str) -> ProbeSource:
    return ProbeSource(supply.need("panoramas"), supply.merl, split, supply.device)


def losses(network: nn.Module, batch: Batch, bf16: bool) -> dict[str, Tensor]:
    example = Examples(**batch)
    guesses = network(probe_from_sums(example.sums, example.toned), example.known, bf16)
    truth = _Truth(example)
    loss = example.up.new_zeros(())
    for guess in guesses:
        last = guess is guesses[-1]
        errors = truth.errors(guess, last)
        terms = [weight * (errors[name] + 2e-3).sqrt() for name, weight in _ROOT_WEIGHTS.items() if name in errors]
        terms += [weight * errors[name] for name, weight in _PLAIN_WEIGHTS.items()]
        loss = loss + torch.stack(terms).sum(0).mean() * (1 if last else _EARLY_PASS_WEIGHT)
    return {"loss": loss} | {name: error.detach().mean() for name, error in errors.items()}


class _Truth:
    """A batch's answers at the network's resolution, with the light scaled to mean 1."""

    def __init__(self, example: Examples) -> None:
        self.example = example
        self.scale = mean(example.light).mean(1, keepdim=True)
        maps = [example.light / self.scale, example.clean / self.scale, example.blemish, example.sums[:, 6:]]
        angular = F.avg_pool2d(to_angular(torch.cat(maps, 1)), 2)
        self.light, _, self.blemish, self.seen = angular.split([3, 3, 1, 1], 1)
        self.polar, self.clean = from_angular(angular[:, :6], RINGS).split(3, 1)
        self.balls = _relit(self.polar)
        glare = (example.light.mean(1) / self.scale[:, 0] - _GLARE).clamp(min=0)
        self.sunny = (mean(glare).flatten() > _SUN_SHARE).float()

    def errors(self, guess: Guess, last: bool) -> dict[str, Tensor]:
        """Each is (B,)."""
        example = self.example
        light = guess.log_light.exp() / self.scale
        polar = from_angular(light, RINGS)
        balls = _relit(polar)
        floor = 0.1 * mean(polar).mean(1, keepdim=True) + 1e-12
        gain = mean((self.balls["matte"] + 0.1).log() - (balls["matte"] + floor).log()).mean(1, keepdim=True).exp()

        mirror = ((light * gain + 0.01).log() - (self.light + 0.01).log()).square()
        errors = {"mirror": weighted_mean(mirror, torch.ones_like(self.seen)).mean((1, 2, 3))}
        errors |= {name: _log_error(ball * gain, self.balls[name], 0.01) for name, ball in balls.items()}

        errors |= self._material_errors(guess.looks, polar if last else None)
        blemish = _surprise(guess.blemish_logit, self.blemish.clamp(0, 1))
        errors["blemish"] = (blemish * self.seen).mean((1, 2, 3))
        errors["sun"] = _surprise(guess.sun_logit, self.sunny)
        errors["up"] = (guess.up - example.up).norm(dim=1)
        errors["tone"] = ((guess.tone - example.tone).abs() * example.tone.new_tensor([5, 1])).sum(1)
        return {name: error * (example.opaque | (name == "blemish")) for name, error in errors.items()}

    def _material_errors(self, looks: Looks, light: Tensor | None) -> dict[str, Tensor]:
        """With the guessed `light`, also how well the two together redraw the ball."""
        example, dark = self.example, 0.02 * mean(self.clean).mean(1, keepdim=True)
        principled, phong = principled_shader(looks.principled, RINGS), phong_shader(looks.phong, RINGS)
        errors, levels = {}, {}
        for name, shader in (("material", principled), ("phong", phong)):
            render = shader.render(self.polar)
            levels[name] = (mean(render).mean((1, 2, 3)) / mean(self.clean).mean((1, 2, 3))).log()
            errors[name] = _look_error(render, self.clean, 0.02)
        if light is not None:
            # A lamp alone shows the faint haze and tails that a whole scene's light hides.
            errors["material lamp"], errors["phong lamp"] = (
                _look_error(shader.render(example.lamp), example.lamp_lit, 0.01) for shader in (principled, phong)
            )
            errors["resynthesis"] = _log_error(
                either(looks.phong_logit > 0, phong, principled).render(light), self.clean, dark
            )

        wanted = example.material
        exact = ~wanted[:, 0].isnan()
        errors["level"] = torch.where(exact, levels["material"].abs(), (levels["material"].abs() - 1).relu())
        errors["level"] = errors["level"] + (levels["phong"] - levels["material"].detach()).abs()
        off = (looks.principled - wanted.nan_to_num()).abs() * ~wanted.isnan()
        errors["roughness"] = off[:, 4] * (1.2 - wanted[:, 4].nan_to_num()) * torch.where(exact, 1, 0.6)
        errors["values"] = off[:, :3].mean(1) + off[:, 5]
        errors["metal"] = _surprise(looks.metal_logit, wanted[:, 3].nan_to_num()) * ~wanted[:, 3].isnan()
        return errors | _phong_errors(looks, example.phong)


def _phong_errors(looks: Looks, wanted: Tensor) -> dict[str, Tensor]:
    """Only a Phong render has true Phong values. Its two colours answer for their proportions, not their level."""
    exact, wanted = ~wanted[:, 0].isnan(), wanted.nan_to_num(1.0)
    found, true = ((each[:, :6] / each[:, :6].sum(1, keepdim=True) + 0.005).log() for each in (looks.phong, wanted))
    return {
        "gloss": (looks.phong[:, 6] / wanted[:, 6]).log().abs() * exact,
        "phong colours": (found - true).abs().mean(1) * exact,
        "closer": _surprise(looks.phong_logit, exact.float()),
    }


def _surprise(logit: Tensor, truth: Tensor) -> Tensor:
    return F.binary_cross_entropy_with_logits(logit, truth, reduction="none")


def _look_error(render: Tensor, truth: Tensor, floor: float) -> Tensor:
    """A material answers for the look and the level for itself, so one grey scale is fitted first."""
    render, truth = (each / (mean(each).mean(1, keepdim=True) + 1e-12) for each in (render, truth))
    shift = mean((truth + floor).log() - (render + floor).log()).mean(1, keepdim=True)
    return _log_error(render * shift.exp(), truth, floor)


def _relit(light: Tensor) -> dict[str, Tensor]:
    return {"glossy": white_metal(light, 0.2), "rough": white_metal(light, 0.4), "matte": irradiance(light)}


def _log_error(a: Tensor, b: Tensor, floor: Tensor | float) -> Tensor:
    return mean(((a + floor).log() - (b + floor).log()).square()).mean((1, 2, 3))
