"""The network's two descriptions of a ball's material, Principled and Phong, and how its outputs become them."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from ..materials import MAX_GLOSS
from ..shading.renderer import Lobe, Shader, phong_shader, principled_shader

CODES = 15  # outputs that are read here
FACTS = 14  # that are fed back to the next pass
_PHONG_FROM = -1.5  # a Phong ball loses far more by Principled values than a doubtful one by Phong's
_POLISHED = 0.05  # a metal this smooth is a mirror, whose picture needs no sharpening
_GLOSS_RANGE = math.log(MAX_GLOSS)


@dataclass(frozen=True)
class Looks:
    principled: Tensor  # (B, 6), as `principled_shader` takes it
    phong: Tensor  # (B, 7), as `phong_shader` takes it
    metal_logit: Tensor  # (B,)
    haze: Tensor  # (B,): the share of a metal that scatters diffusely, as dust and polishing marks do
    phong_logit: Tensor  # (B,): whether the ball is a Phong render, as many matcaps are

    def detach(self) -> "Looks":
        return Looks(*(part.detach() for part in vars(self).values()))

    def phong_like(self) -> bool:
        """For one ball."""
        return bool(self.phong_logit > _PHONG_FROM)

    def facts(self) -> Tensor:
        closer = self.phong_logit[:, None] > 0
        return torch.cat([2 * self.principled - 1, 0.3 * (self.phong + 1e-3).log() * closer, closer], 1)

    def tidy(self) -> Tensor:
        """One ball's Principled values as an artist would set them: metal or not, and roughness in whole steps."""
        red, green, blue, metallic, roughness, level = self.principled[0].tolist()
        haze, faint = float(self.haze), 0.002 + 0.5 * roughness**4  # a rough lobe's own tail hides more
        # Half-metals are hazy paints. A sharp ball that could be either is a dusty mirror.
        if 0.3 < metallic / (1 - haze) < 0.7 and roughness >= 0.2:
            metallic = round(metallic, 2)
        elif self.metal_logit > 0:
            metallic, level = round(1 - haze, 3) if haze > faint else 1.0, 0.5
        else:
            metallic = 0.0
        roughness = 0.0 if roughness < _POLISHED and metallic > 0.5 else round(roughness, 2)
        return torch.tensor([[red, green, blue, metallic, roughness, round(level, 2)]])

    def shader(self, rings: int) -> Shader:
        """Each ball by the closer of its two descriptions."""
        principled, closer = principled_shader(self.principled, rings), self.phong_logit > 0
        if closer.is_cpu and not closer.any():  # to ask a GPU would be to wait for it
            return principled
        return either(closer, phong_shader(self.phong, rings), principled)


def either(first: Tensor, a: Shader, b: Shader) -> Shader:
    """`a` for the balls (B,) that are `first`, and `b` for the others."""

    def pick(x: Tensor, y: Tensor) -> Tensor:
        return x if x is y else torch.where(first.view(-1, *[1] * (x.ndim - 1)), x, y)

    return Shader(
        *(
            Lobe(*map(pick, vars(x).values(), vars(y).values()))
            for x, y in ((a.diffuse, b.diffuse), (a.specular, b.specular))
        )
    )


def looks_of(codes: Tensor, hue: Tensor, known: Tensor) -> Looks:
    """`hue` (B, 3) is the logarithm of the ball's own colour, from which the base colour starts."""
    base, metal, roughness, level, haze, colours, gloss, closer = codes.split([3, 1, 1, 1, 1, 6, 1, 1], 1)
    haze = (2 * haze - 4.5).sigmoid()
    # Metallic is steeper than the odds of a metal, so that doubt does not pass for haze.
    parts = [(base + hue - 0.5).sigmoid(), (5 * metal).sigmoid() * (1 - haze), (roughness - 0.7).sigmoid()]
    principled = torch.where(known.isnan(), torch.cat([*parts, level.sigmoid()], 1), known)

    # Phong starts from the same look.
    base, metallic, roughness, level = principled.detach().split([3, 1, 1, 1], 1)
    start = torch.cat([(1.02 - metallic) * base, torch.lerp(0.08 * level + 0.005, base, metallic)], 1)
    sharpness = ((0.25 / (roughness + 0.02) ** 4).log() / _GLOSS_RANGE).logit(0.08)
    phong = [
        ((0.9 * start).logit(1e-4) + colours).sigmoid(),
        ((sharpness + 0.5 * gloss).sigmoid() * _GLOSS_RANGE).exp(),
    ]
    closer = torch.where(known[:, :1].isnan(), 2 * closer - 2, -10)
    return Looks(principled, torch.cat(phong, 1), 2 * metal[:, 0], haze[:, 0], closer[:, 0])
