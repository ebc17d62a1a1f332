"""Batches of photographed balls with their true light and material."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from delight_engine.capture.ball import Ball
from delight_engine.capture.probe import unwrap
from delight_engine.decompose.evidence import PROBE_RINGS, RINGS
from delight_engine.shading.directions import mean, mirrored
from delight_engine.shading.renderer import irradiance
from delight_engine.shading.resample import shrink

from .balls import BallSource
from .camera import photograph
from .dice import Dice
from .finishes import glass
from .lights import random_cameras, random_lights
from .materials import load_merl
from .panoramas import stack_panoramas

_RINGS = 96
_PICTURE_SIZES = (64, 88, 128, 128, 160, 176)
_GLASS_SHARE = 0.03


@dataclass(frozen=True)
class Examples:
    """A batch of balls. Maps are polar."""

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


class ProbeSource:
    """Makes examples from one split of the panoramas, and never from MERL's test materials."""

    def __init__(self, panoramas: Path, merl: Path | None, split: str, device: torch.device) -> None:
        self.sharp = stack_panoramas(panoramas, split, rows=256).to(device)  # glass magnifies
        self.panoramas = shrink(self.sharp, 128)
        self.balls = BallSource(load_merl(merl, "train") if merl else [])

    def batch(self, rng: Generator, size: int) -> dict[str, Tensor]:
        dice = Dice(rng, size, self.panoramas.device)
        cameras, balls, opaque = random_cameras(dice), self.balls.draw(dice), dice.chance(1 - _GLASS_SHARE)
        light = random_lights(dice, self.panoramas, cameras, _RINGS)
        ball = dice.for_some(
            ~opaque, lambda some, _, axes: glass(some, self.sharp, axes, _RINGS), balls.render(light), cameras
        )
        lamp = light.new_zeros(size, 3, RINGS, 2 * RINGS)
        lamp[..., 0] = dice.put(np.eye(RINGS)[rng.integers(4, RINGS // 2, size), None])
        lamp = lamp / mean(lamp)

        side = int(rng.choice(_PICTURE_SIZES))
        metal, phong = balls.values[:, 3] > 0.5, ~np.isnan(balls.phong[:, 0])
        shot = photograph(dice, ball, irradiance(shrink(light, 24)), light, metal, phong, side)
        layers = torch.cat([shot.pixels, shot.clipped, torch.ones_like(shot.mask), shot.blemish], 1) * shot.mask
        polar = unwrap(layers, Ball(side / 2, side / 2, side / 2), PROBE_RINGS)
        examples = Examples(
            sums=polar[:, :7],
            toned=shot.toned,
            known=dice.put(np.where(opaque[:, None], balls.known, np.nan)),
            light=shrink(light, PROBE_RINGS) * shot.exposure,
            clean=shrink(ball, PROBE_RINGS) * shot.exposure,
            lamp=lamp,
            lamp_lit=balls.render(lamp),
            blemish=(polar[:, 7:] / polar[:, 6:7].clamp(min=1e-3)).clamp(min=dice.each(~opaque)),
            opaque=dice.put(opaque, torch.bool),
            material=dice.put(balls.values),
            phong=dice.put(balls.phong),
            up=cameras[:, 2],
            tone=shot.tone,
        )
        return vars(examples)

    def mirrored(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        maps = {name: mirrored(batch[name]) for name in ("sums", "light", "clean", "blemish")}
        return batch | maps | {"up": batch["up"] * batch["up"].new_tensor([-1, 1, 1])}
