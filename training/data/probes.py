"""Batches of photographed balls with their true light and material."""

from dataclasses import dataclass, replace
from pathlib import Path

import torch
from numpy.random import Generator
from torch import Tensor

from delight_engine.capture.ball import Ball
from delight_engine.capture.probe import unwrap
from delight_engine.decompose.evidence import PROBE_RINGS
from delight_engine.materials import Phong
from delight_engine.shading.directions import camera_to_world
from delight_engine.shading.kernel import build_kernel, convolve
from delight_engine.shading.renderer import irradiance, principled_shader
from delight_engine.shading.resample import shrink

from .camera import photograph
from .finishes import glass, translucent, varnished
from .lights import random_light, random_pose
from .materials import Measured, load_merl, random_principled
from .panoramas import load_panoramas
from .phong_balls import phong_ball, random_phong

_RINGS = 96
_PICTURE_SIZES = (64, 88, 128, 128, 160, 176)
_MEASURED_SHARE = 0.38
_PHONG_SHARE = 0.09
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
    blemish: Tensor
    opaque: Tensor  # False for glass, of which only the blemish, all over, is to be learnt
    material: Tensor  # (B, 6), NaN where a measured material has no such value
    up: Tensor
    tone: Tensor


class ProbeSource:
    """Makes examples from one split of the panoramas, and never from MERL's test materials."""

    def __init__(self, panoramas: Path, merl: Path | None, split: str) -> None:
        self.sharp = load_panoramas(panoramas, split, rows=256)  # glass magnifies
        self.panoramas = [replace(place, radiance=shrink(place.radiance, 128)) for place in self.sharp]
        self.measured = load_merl(merl, "train") if merl else []
        self.kernels: dict[str, Tensor] = {}

    def batch(self, rng: Generator, size: int) -> dict[str, Tensor]:
        examples = [vars(self.example(rng)) for _ in range(size)]
        return {name: torch.cat([example[name] for example in examples]) for name in examples[0]}

    def example(self, rng: Generator) -> Example:
        camera = camera_to_world(*random_pose(rng))
        light = random_light(rng, self.panoramas, camera, _RINGS)
        known = torch.full((1, 6), torch.nan)
        opaque = rng.random() > _GLASS_SHARE
        if not opaque:
            ball, material = glass(rng, self.sharp[rng.integers(len(self.sharp))].radiance, camera, _RINGS), known
        elif self.measured and rng.random() < _PHONG_SHARE:  # as in matcaps and older renders, with no Fresnel
            values, material = random_phong(rng, self.measured), known.clone()
            material[0, 3:5] = torch.tensor(Phong.from_values(values.tolist()).as_principled().values()[3:5])
            ball = phong_ball(values, light)
        elif self.measured and rng.random() < _MEASURED_SHARE:
            measured = self.measured[rng.integers(len(self.measured))]
            material = known.clone()
            material[0, 3:5] = torch.tensor([measured.metallic, measured.roughness])
            ball = self._recoloured(rng, measured, light)
        else:
            material = random_principled(rng)[None]
            ball, finish = principled_shader(material, _RINGS).render(light), rng.random()
            if finish < _KNOWN_SHARE:
                known = material
            elif finish > 0.85 and material[0, 4] > 0.2:
                ball, material = varnished(rng, ball, light), known
            elif finish > 0.8 and material[0, 3] == 0:
                ball = translucent(rng, ball, material, light)

        size = int(rng.choice(_PICTURE_SIZES))
        shot = photograph(rng, ball, irradiance(shrink(light, 24)), light, bool(material[0, 3] > 0.5), size)
        layers = torch.cat([shot.pixels, shot.clipped, torch.ones_like(shot.mask), shot.blemish], 1) * shot.mask
        polar = unwrap(layers, Ball(size / 2, size / 2, size / 2), PROBE_RINGS)
        return Example(
            sums=polar[:, :7],
            toned=torch.tensor([float(shot.toned)]),
            known=known,
            light=shrink(light, PROBE_RINGS) * shot.exposure,
            clean=shrink(ball, PROBE_RINGS) * shot.exposure,
            blemish=(polar[:, 7:] / polar[:, 6:7].clamp(min=1e-3)).clamp(min=float(not opaque)),
            opaque=torch.tensor([opaque]),
            material=material,
            up=camera[2:],
            tone=shot.tone,
        )

    def _recoloured(self, rng: Generator, measured: Measured, light: Tensor) -> Tensor:
        """Render a measured material, often with its channels in another order: 67 colours are few."""
        if measured.name not in self.kernels:
            self.kernels[measured.name] = build_kernel(measured, _RINGS)
        shuffled = measured.metallic != 1 and rng.random() < 0.4
        order = torch.from_numpy(rng.permutation(3)) if shuffled else torch.arange(3)
        return convolve(self.kernels[measured.name], light[:, order])[:, order.argsort()].clamp(min=0)
