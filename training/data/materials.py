"""Materials to photograph: measured BRDFs, and random Principled ones."""

import colorsys
import csv
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor

from delight_engine.materials import Phong
from delight_engine.shading.brdf import Angles

# The neural fits are 3 to 4 times too dark. This makes them plausible, and no level is learnt from them.
_MERL_GAIN = 3.0

# Head-on reflectance of gold, copper, brass and bronze in linear Rec.709, then the yellow lacquers of baubles.
_WARM_METALS: tuple[tuple[float, float, float], ...] = (
    (1.0, 0.77, 0.34),
    (0.95, 0.64, 0.54),
    (0.91, 0.78, 0.42),
    (0.8, 0.5, 0.25),
)
_WARM_METALS += ((0.95, 0.85, 0.3), (0.9, 0.9, 0.35), (1.0, 0.85, 0.5))


@dataclass(frozen=True)
class Measured:
    """A MERL material, as the small network of Sztrajman et al. (2021). Calling it evaluates the BRDF."""

    name: str
    layers: tuple[tuple[Tensor, Tensor], ...]
    roughness: float  # of its GGX fit
    metallic: float  # 1 or 0 where that fit leaves no doubt, else NaN
    phong: Phong  # its fit

    def __call__(self, angles: Angles) -> Tensor:
        cos_in, sin2_half, cos_diff = torch.broadcast_tensors(angles.cos_in, angles.sin2_half, angles.cos_diff)
        lit = cos_in > 0
        ci, sh, cd = cos_in[lit], sin2_half[lit].sqrt(), cos_diff[lit]
        ch, sd = (1 - sh.square()).clamp(min=0).sqrt(), (1 - cd.square()).clamp(min=0).sqrt()
        dx = ((ch * cd - ci) / sh.clamp(min=1e-6)).clamp(-sd, sd)
        x = torch.stack([sh, torch.zeros_like(sh), ch, dx, (sd.square() - dx.square()).clamp(min=0).sqrt(), cd], 1)
        for weight, bias in self.layers:
            x = torch.addmm(bias, x, weight).relu_()
        values = cos_in.new_zeros(3, *cos_in.shape)
        values[:, lit] = x.expm1().T * ci * _MERL_GAIN
        return values


def load_merl(folder: Path, split: str) -> list[Measured]:
    """The `train` or `test` materials of a folder with `neural.npz`, `split.csv` and the two tables of fits."""
    splits, fits, phongs = (_rows(folder / f"{name}.csv") for name in ("split", "ggx_fits", "phong_fits"))
    arrays = dict(np.load(folder / "neural.npz"))
    materials = []
    for index, name in enumerate(arrays["names"].tolist()):
        if splits[name]["split"] == split:
            layers = tuple(
                (torch.from_numpy(arrays[f"W{n}"][index]), torch.from_numpy(arrays[f"b{n}"][index])) for n in (1, 2, 3)
            )
            colours = [
                _MERL_GAIN * float(phongs[name][f"{part}_{channel}"]) for part in ("kd", "ks") for channel in "rgb"
            ]
            phong = Phong.from_values([*colours, float(phongs[name]["n"])])
            materials.append(Measured(name, layers, float(fits[name]["alpha"]) ** 0.5, _metallic(fits[name]), phong))
    return materials


def random_principled(rng: Generator) -> Tensor:
    """Six values, as `principled_shader` takes them. Chrome and grey balls are as common here as they are on set."""
    kind = rng.random()
    metallic, level = 0.0, float(np.clip(rng.normal(0.5, 0.08), 0.1, 1))
    roughness = rng.uniform(0, rng.choice([0.3, 0.6, 1.0]))
    if kind < 0.14:
        metallic, roughness = 1.0, rng.choice([0, rng.uniform(0, 0.12)])
        colour = rng.uniform(0.55, 0.95) * np.exp(rng.normal(0, 0.012, 3))
    elif kind < 0.24:
        roughness, level = rng.uniform(0.4, 1), rng.choice([level, rng.uniform(0, 0.5)])
        colour = rng.choice([0.18, _log_uniform(rng, 0.12, 0.85)]) * np.exp(rng.normal(0, 0.012, 3))
    elif kind < 0.48:
        metallic, roughness = 1.0, rng.uniform(0, 0.08) if rng.random() < 0.3 else roughness
        choices = [
            np.ones(3),
            np.array(_WARM_METALS[rng.integers(len(_WARM_METALS))]),
            _hue(rng, rng.uniform(0.2, 0.95)),
        ]
        colour = choices[rng.choice(3, p=[0.28, 0.55, 0.17])] * rng.uniform(0.5, 1) * np.exp(rng.normal(0, 0.03, 3))
    else:
        metallic = rng.uniform(0, 1) if kind < 0.51 else 0.0
        saturation = rng.uniform(0, 0.1) if rng.random() < 0.25 else rng.uniform(0.05, 1) ** 0.6
        colour = _hue(rng, saturation) ** rng.choice([1, 2]) * (
            _log_uniform(rng, 0.01, 0.3) if rng.random() < 0.25 else rng.uniform(0.2, 0.9)
        )
    # Whole steps of roughness need no blending of kernels.
    return torch.tensor([*np.clip(colour, 0.003, 0.98), metallic, round(roughness * 50) / 50, level]).float()


def _log_uniform(rng: Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def _hue(rng: Generator, saturation: float) -> NDArray[np.float64]:
    return np.array(colorsys.hsv_to_rgb(rng.random(), saturation, 1))


def _metallic(fit: dict[str, str]) -> float:
    diffuse, f0 = (max(float(fit[f"{name}_{channel}"]) for channel in "rgb") for name in ("kd", "f0"))
    if f0 < 0.035 or float(fit["alpha"]) > 0.4:
        return 0.0
    return 1.0 if f0 > 0.06 and f0 > 4 * diffuse else float("nan")


def _rows(path: Path) -> dict[str, dict[str, str]]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        return {row["name"]: row for row in csv.DictReader(file)}
