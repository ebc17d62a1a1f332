"""The default method's network. Each pixel is read as a set of lights, and then corrected from its neighbours."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..layers import Conv, compress, rectified
from .lambert import albedo, dot, halfway, robust_fit, solve, typical, unit

_WIDTH, _MEMORY, _ROUNDS, _CLUES = 48, 128, 3, 16


@dataclass(frozen=True)
class Pixels:
    """What the network believes of each pixel. All are (C, P)."""

    normals: list[Tensor]  # after each round
    doubt: Tensor  # the logarithm of the last one's expected error
    matte: Tensor  # the colour of a matte fit
    gain: Tensor  # from that to the Base Color
    metal_logit: Tensor
    roughness: Tensor
    roughness_doubt: Tensor
    context: Tensor  # what the neighbours are told


class _Round(nn.Module):
    """Look at each light against the current normal, pool over the lights, and weigh them for least squares."""

    def __init__(self, first: bool) -> None:
        super().__init__()
        self.from_clues, self.mix = _matrix(_WIDTH, _CLUES), _matrix(_WIDTH, _WIDTH)
        self.from_before = None if first else _matrix(_WIDTH, _WIDTH, 1.0)
        self.from_memory, self.bias = nn.Linear(_MEMORY, _WIDTH), nn.Parameter(torch.zeros(_WIDTH, 1))
        self.gather = nn.Linear(2 * _WIDTH + 8, _MEMORY)
        self.think = nn.Sequential(
            nn.LayerNorm(_MEMORY), nn.Linear(_MEMORY, _MEMORY), nn.SiLU(), nn.Linear(_MEMORY, _MEMORY)
        )
        self.weight_head = _matrix(1, _WIDTH, 0.1)
        self.head = nn.Linear(_MEMORY, 16)
        self.head.weight.data.mul_(0.05)

    def forward(self, clues: Tensor, facts: Tensor, before: Tensor, memory: Tensor) -> tuple[Tensor, ...]:
        # Each pass over x costs as much as a product does, so work in place.
        x, shape = clues.flatten(1).T @ self.from_clues.T, (*clues.shape[1:], _WIDTH)
        if self.from_before is not None:
            x.addmm_(before, self.from_before.T.to(x))
        x.view(shape).add_(self.from_memory(memory)).relu_()
        x = F.linear(x, self.mix, self.bias[:, 0]).relu_()
        sets = x.view(shape)
        memory = memory + self.gather(torch.cat([sets.sum(0) * (2 / len(sets)), 0.5 * sets.amax(0), facts.T.to(x)], 1))
        memory = memory + self.think(memory)
        with torch.autocast(x.device.type, enabled=False):
            answer = self.head(memory).T.contiguous()
        return x, memory, (x @ self.weight_head.T).view(clues.shape[1:]).float(), answer


class NormalNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.rounds = nn.ModuleList(_Round(first=index == 0) for index in range(_ROUNDS))
        steps = (Conv(32, 32, gain=1.4, dilation=reach) for reach in (2, 4))
        self.near, self.far = rectified(Conv(16, 32, gain=1.4)), rectified(*steps)
        self.join, self.head = rectified(Conv(32, 24, gain=1.4)), Conv(24, 3, gain=0.03)

    def pixels(self, values: Tensor, clipped: Tensor, lights: Tensor, bf16: bool = False) -> Pixels:
        """From values (3, L, P), where they are clipped (L, P), and unit lights (3, L, P or 1)."""
        level = typical(values.mean(0))
        values = values / level
        grey = values.mean(0)
        start, prior = robust_fit(grey, lights, 1 - clipped, 1)
        # Turning everything so that the first guess has azimuth 0 leaves the network one dimension less to learn.
        cos, sin = F.normalize(start[:2] + 1e-9, dim=0)
        given, lights, first = lights, _turned(lights, cos, -sin), unit(_turned(start, cos, -sin))
        half, normal, weight = halfway(lights), first, prior

        logs = (values + 0.05).log()
        colour = ((values * prior).sum(1) / prior.sum(0) + 0.05).log()
        hue, usual = logs - logs.mean(0), colour - colour.mean(0)
        # Against the surface's own hue, a highlight is pale and light from its neighbours is deep.
        depth = dot(hue - usual[:, None], (usual / (dot(usual, usual) + 0.01).sqrt())[:, None])
        fixed = [*lights, 0.6 * (grey + 0.02).log(), grey.clamp(max=3) - 1, logs.amin(0), compress(3 * depth), clipped]
        count = torch.full_like(level, len(grey)).log() - 3
        facts = [count, *usual.sort(0).values[::2], *lights.mean(1), 4 * given[2].std(0).expand_as(level)]

        x, memory, normals = grey, grey.new_zeros(len(level), _MEMORY), []
        precision = torch.bfloat16 if bf16 else grey.dtype
        fixed = [clue.to(precision) for clue in fixed]
        for step in self.rounds:
            normal = normal.detach()
            changing = _against(normal, grey, lights, half, weight.detach())
            clues = torch.stack([*fixed, *(clue.to(precision) for clue in changing)])
            with torch.autocast(grey.device.type, torch.bfloat16, bf16):
                x, memory, trust, answer = step(clues, torch.stack([*facts, normal[2]]), x, memory)
            weight = prior * ((2 * trust).sigmoid() + 1e-4)
            fitted = unit(_turned(solve(grey, given, weight), cos, -sin))
            normal = unit(torch.lerp(normal, fitted, answer[3].sigmoid()) + 0.5 * answer[:3])
            normals.append(_turned(normal, cos, sin))

        matte = albedo(values, dot(normal[:, None], lights).clamp(min=0).detach(), weight.detach())
        brightness = (level / level.mean()).log()[None]
        context = [normals[-1], 3 * (normals[-1] - unit(start)), answer[4:5] / 2, answer[9:14], usual[::2], brightness]
        return Pixels(
            normals=normals,
            doubt=answer[4:5] - 2,
            matte=(matte + 1e-3) * level,
            gain=answer[5:6].clamp(-6, 6).exp(),
            metal_logit=3 * answer[6:7] - 1,
            roughness=answer[7:8].sigmoid(),
            roughness_doubt=answer[8:9] - 2,
            context=torch.cat(context),
        )

    def neighbours(self, context: Tensor, mask: Tensor, bf16: bool = False) -> Tensor:
        """Normals (B, 3, H, W), from `Pixels.context` as pictures and their masks (B, 1, H, W)."""
        sums = F.avg_pool2d(torch.cat([context[:, -3:] * mask, mask], 1), 5, 1, 2)
        contrast = context[:, -3:] - sums[:, :3] / (sums[:, 3:] + 1e-6)
        inputs = torch.cat([context[:, :-3], compress(2 * contrast), torch.ones_like(mask)], 1) * mask
        with torch.autocast(mask.device.type, torch.bfloat16, bf16):
            near = self.near(inputs.contiguous(memory_format=torch.channels_last))
            change = self.head(self.join(near + self.far(near)))
        # A pixel that is sure of itself keeps its own detail.
        return F.normalize(context[:, :3] + change.float() * (2 * context[:, 6:7].detach()).sigmoid(), dim=1)

    def forward(self, loose: tuple[Tensor, ...], patches: tuple[Tensor, ...], bf16: bool) -> tuple[Pixels, Tensor]:
        """For training: both lots of pixels at once, and the normals of the patches, whose last part is their mask."""
        *parts, mask = patches
        values, clipped, lights = (torch.cat(pair, -1) for pair in zip(loose, parts, strict=True))
        found = self.pixels(values, clipped, lights, bf16)
        context = found.context[:, -mask.numel() :].view(-1, len(mask), *mask.shape[2:]).transpose(0, 1)
        return found, self.neighbours(context, mask, bf16)


def _against(normal: Tensor, grey: Tensor, lights: Tensor, half: Tensor, weight: Tensor) -> list[Tensor]:
    """How each light's value stands to a matte surface with this normal, and how near to a highlight it is."""
    shading = dot(normal[:, None], lights)
    matte = shading.clamp(min=0) * albedo(grey[None], shading.clamp(min=0), weight)
    residual, off = compress(4 * (grey - matte)), half[:2] - normal[:2, None]
    away = 1.0005 - dot(normal[:, None], half)
    pull = off * (away + 0.01).rsqrt()
    ratio = ((grey + 0.05) / (matte + 0.05)).log()
    return [2 * shading - 1, residual, ratio, -0.5 * away.log() - 1.5, *pull, *(pull * residual)]


def _turned(vectors: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    x, y, z = vectors
    return torch.stack(torch.broadcast_tensors(cos * x - sin * y, sin * x + cos * y, z))


def _matrix(outputs: int, inputs: int, gain: float = 1.3) -> nn.Parameter:
    return nn.Parameter(torch.randn(outputs, inputs) * (gain / inputs**0.5))
