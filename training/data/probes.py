"""Batches of photographed balls with their true light and material."""

from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import torch
from numpy.random import Generator
from torch import Tensor

from delight_engine.capture.ball import Ball
from delight_engine.capture.probe import unwrap
from delight_engine.decompose.evidence import PROBE_RINGS, RINGS
from delight_engine.materials import Phong
from delight_engine.shading.directions import camera_to_world, mean
from delight_engine.shading.kernel import build_kernel, convolve
from delight_engine.shading.renderer import irradiance
from delight_engine.shading.resample import shrink

from .camera import photograph
from .finishes import Material, glass, plain, translucent, varnished
from .lights import random_light, random_pose
from .materials import Measured, load_merl, random_principled
from .panoramas import load_panoramas
from .phong_balls import phong_ball, random_phong

_RINGS = 96
_PICTURE_SIZES = (64, 88, 128, 128, 160, 176)
_MEASURED_SHARE = 0.4
_PHONG_SHARE = 0.17
_KNOWN_SHARE = 0.12
_GLASS_SHARE = 0.03


@dataclass(frozen=True)
class Example:
    """One ball, or a batch of them. Maps are polar."""

    sums: Tensor  # the probe, as `Probe.sums` gives it
    toned: Tensor
    known: Tensor  # (B, 6): the material where the user would name it, else NaN
    light: Tensor
    clean: Tensor  # the ball without the photograph's flaws
    lamp: Tensor  # one bright cell, at the rings of the network's renders
    lamp_lit: Tensor  # the ball under that alone
    blemish: Tensor
    opaque: Tensor  # False for glass, of which only the blemish, all over, is to be learnt
    material: Tensor  # (B, 6), NaN where a measured material has no such value
    phong: Tensor  # (B, 7), NaN unless the ball is a Phong render
    up: Tensor
    tone: Tensor


def _unknown(count: int) -> Tensor:
    return torch.full((1, count), torch.nan)


@dataclass(frozen=True)
class _Made:
    """A material, with the fields of `Example` that describe it."""

    render: Material
    values: Tensor
    known: Tensor = field(default_factory=partial(_unknown, 6))
    phong: Tensor = field(default_factory=partial(_unknown, 7))


class ProbeSource:
    """Makes examples from one split of the panoramas, and never from MERL's test materials."""

    def __init__(self, panoramas: Path, merl: Path | None, split: str) -> None:
        self.sharp = load_panoramas(panoramas, split, rows=256)  # glass magnifies
        self.panoramas = [replace(place, radiance=shrink(place.radiance, 128)) for place in self.sharp]
        self.measured = load_merl(merl, "train") if merl else []
        self.kernels: dict[tuple[str, int], Tensor] = {}

    def batch(self, rng: Generator, size: int) -> dict[str, Tensor]:
        examples = [vars(self.example(rng)) for _ in range(size)]
        return {name: torch.cat([example[name] for example in examples]) for name in examples[0]}

    def example(self, rng: Generator) -> Example:
        camera = camera_to_world(*random_pose(rng))
        light = random_light(rng, self.panoramas, camera, _RINGS)
        lamp = torch.zeros(1, 3, RINGS, 2 * RINGS)
        lamp[..., rng.integers(4, RINGS // 2), 0] = 1
        opaque = rng.random() > _GLASS_SHARE
        made = self._material(rng)
        if opaque:
            ball = made.render(light)
        else:
            ball = glass(rng, self.sharp[rng.integers(len(self.sharp))].radiance, camera, _RINGS)

        size = int(rng.choice(_PICTURE_SIZES))
        shot = photograph(rng, ball, irradiance(shrink(light, 24)), light, bool(made.values[0, 3] > 0.5), size)
        layers = torch.cat([shot.pixels, shot.clipped, torch.ones_like(shot.mask), shot.blemish], 1) * shot.mask
        polar = unwrap(layers, Ball(size / 2, size / 2, size / 2), PROBE_RINGS)
        return Example(
            sums=polar[:, :7],
            toned=torch.tensor([float(shot.toned)]),
            known=made.known if opaque else _unknown(6),
            light=shrink(light, PROBE_RINGS) * shot.exposure,
            clean=shrink(ball, PROBE_RINGS) * shot.exposure,
            lamp=lamp / mean(lamp),
            lamp_lit=made.render(lamp / mean(lamp)),
            blemish=(polar[:, 7:] / polar[:, 6:7].clamp(min=1e-3)).clamp(min=float(not opaque)),
            opaque=torch.tensor([opaque]),
            material=made.values,
            phong=made.phong,
            up=camera[2:],
            tone=shot.tone,
        )

    def _material(self, rng: Generator) -> _Made:
        values = _unknown(6)
        if self.measured and rng.random() < _PHONG_SHARE:  # as in matcaps and older renders, with no Fresnel
            phong = random_phong(rng, self.measured)
            values[0, 3:5] = torch.tensor(Phong.from_values(phong.tolist()).as_principled().values()[3:5])
            return _Made(partial(phong_ball, phong), values, phong=phong[None])
        if self.measured and rng.random() < _MEASURED_SHARE:
            measured = self.measured[rng.integers(len(self.measured))]
            values[0, 3:5] = torch.tensor([measured.metallic, measured.roughness])
            return _Made(self._recoloured(rng, measured), values)

        values, finish = random_principled(rng)[None], rng.random()
        if finish > 0.85 and values[0, 4] > 0.2:
            return _Made(varnished(rng, values), _unknown(6))
        if finish > 0.8 and values[0, 3] == 0:
            return _Made(translucent(rng, values), values)
        return _Made(plain(values), values, values if finish < _KNOWN_SHARE else _unknown(6))

    def _recoloured(self, rng: Generator, measured: Measured) -> Material:
        """A measured material, often with its channels in another order: 67 colours are few."""
        shuffled = measured.metallic != 1 and rng.random() < 0.4
        order = torch.from_numpy(rng.permutation(3)) if shuffled else torch.arange(3)

        def render(light: Tensor) -> Tensor:
            key = measured.name, light.shape[-2]
            if key not in self.kernels:
                self.kernels[key] = build_kernel(measured, light.shape[-2])
            return convolve(self.kernels[key], light[:, order])[:, order.argsort()].clamp(min=0)

        return render
