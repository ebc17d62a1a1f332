"""The default method's network: guess, render, look at what is left, and guess again."""

from dataclasses import dataclass
from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..capture.probe import Probe
from ..layers import Conv, compress
from ..shading.disc import angular_shares
from .evidence import FLOOR, RINGS, SIZE, View, probe_features, view_of, weigh, weighted_mean
from .looks import CODES, FACTS, Looks, looks_of
from .unet import UNet


@dataclass(frozen=True)
class Guess:
    """What one pass believes. Maps are angular: (B, C, SIZE, SIZE)."""

    log_light: Tensor  # in the probe's own units
    looks: Looks
    sun_logit: Tensor  # (B,): whether small sources give much of the light
    blemish_logit: Tensor  # where the picture shows something other than the ball's material
    up: Tensor  # (B, 3): the world's up axis in the camera's frame
    tone: Tensor  # (B, 2): the camera's curve


class Pass(nn.Module):
    """One U-Net, with the layers that feed it and read it."""

    def __init__(self, channels: int, facts: int, widths: tuple[int, ...], memory: int) -> None:
        super().__init__()
        self.stem = Conv(channels, widths[0], 2, 2)
        self.facts = nn.Linear(facts, memory)
        self.shift = nn.Linear(facts, widths[0])
        self.body = UNet(widths, SIZE // 2, memory)
        self.map_head = Conv(widths[0], 4 * 8, 3, gain=0.03)
        readout = nn.Linear(memory, 9 + CODES)
        readout.weight.data.mul_(0.1)
        self.vector_head = nn.Sequential(nn.LayerNorm(memory), readout)

    def forward(self, maps: Tensor, facts: Tensor, hidden: Tensor, memory: Tensor) -> tuple[Tensor, ...]:
        x = self.stem(maps.contiguous(memory_format=torch.channels_last))
        hidden, memory = self.body(x + (hidden + self.shift(facts)[..., None, None]).to(x), memory + self.facts(facts))
        with torch.autocast(maps.device.type, enabled=False):
            vector = self.vector_head(memory.float())
        return F.pixel_shuffle(self.map_head(hidden).float().contiguous(), 2), vector, hidden, memory


class ProbeNet(nn.Module):
    """A first pass reads the probe; a second, run `repeats` times, corrects it from the evidence of a render."""

    def __init__(self, widths: tuple[int, ...] = (48, 80, 112, 128), memory: int = 256, repeats: int = 2) -> None:
        super().__init__()
        self.repeats = repeats
        self.detail = Conv(1, widths[0], 4, 4)
        self.position = nn.Parameter(torch.zeros(1, SIZE // 2, SIZE // 2, widths[0]))
        self.first = Pass(12, 12, widths, memory)
        self.later = Pass(25, 15 + FACTS, widths, memory)

    def forward(self, probe: Probe, known: Tensor | None = None, bf16: bool = False) -> list[Guess]:
        """One guess a pass. `known` (B, 6) gives materials that need no estimating; NaN marks the others."""
        stored, detail = view_of(probe)
        batch, toned = len(detail), probe.toned[:, None]
        known = detail.new_full((batch, 6), torch.nan) if known is None else known
        given = ~known[:, :1].isnan()
        colour = (stored.average(stored.radiance) + 10 * FLOOR).log().flatten(1)
        exposure = toned * (stored.level.flatten(1).log() + 2).clamp(-4, 4)
        facts = torch.cat([colour, toned, exposure, given.float(), 2 * known.nan_to_num(0.0)], 1)
        steps = torch.linspace(-1, 1, SIZE).to(detail).expand(batch, 1, SIZE, SIZE)
        place = torch.cat([steps, steps.mT], 1)
        autocast = torch.autocast(detail.device.type, torch.bfloat16, bf16)

        inputs = torch.cat([probe_features(stored), place], 1)
        with autocast:
            hidden = self.detail(detail).contiguous(memory_format=torch.channels_last)
            hidden = hidden + self.position.permute(0, 3, 1, 2).to(hidden)
            maps, vector, hidden, memory = self.first(inputs, facts, hidden, detail.new_zeros(()))
        maps = _smoothed(maps)
        grey_world = ((stored.radiance + FLOOR).log() - colour[..., None, None]) * stored.weight
        mirrored = maps[:, 3:4].sigmoid()
        log_light = maps[:, :3] + mirrored * grey_world + vector[:, :3, None, None] + 1
        guesses = [_guess(stored, log_light, vector, maps, known, toned)]

        view = stored.untoned(guesses[0].tone.detach().clamp(min=0), probe.toned)
        inputs = torch.cat([probe_features(view), place], 1)
        for _ in range(self.repeats):
            looks, trust = guesses[-1].looks.detach(), (-guesses[-1].blemish_logit.detach()).sigmoid()
            evidence = weigh(view, trust, log_light.detach().clamp(-12, 12), looks.shader(RINGS))
            log_light = log_light + evidence.gain
            level = view.average(log_light.detach()).flatten(1)
            clues = [
                0.5 * (log_light.detach() - level.mean(1).view(-1, 1, 1, 1)),
                0.5 * compress(20 * evidence.residual),
                0.5 * compress(30 * evidence.pull),
                0.7 * evidence.unwrap,
                1 - trust,
            ]
            state = torch.cat([facts, level - level.mean(1, keepdim=True), looks.facts()], 1)
            with autocast:
                maps, change, hidden, memory = self.later(torch.cat([inputs, *clues], 1), state, 0.5 * hidden, memory)
            maps = _smoothed(maps)
            mirrored, pulled = (maps[:, 3:4] - 1).sigmoid(), 4 * (maps[:, 4:5] - 1).sigmoid()
            log_light = log_light + maps[:, :3] + change[:, :3, None, None]
            log_light = log_light + mirrored * evidence.unwrap + pulled * (1 - mirrored) * evidence.pull
            log_light = _gather_lamps(log_light, maps[:, 6:7].sigmoid() * (1 - mirrored), maps[:, 7:])
            vector = vector + change
            guesses.append(_guess(view, log_light, vector, maps, known, toned))
        return guesses


def _smoothed(maps: Tensor) -> Tensor:
    """Take out the pixel shuffle's checkerboard. Fine detail comes from the evidence instead."""
    matrix = _gaussian(0.7).to(maps)
    matrix = matrix / matrix.sum(1, keepdim=True)
    return matrix @ maps @ matrix.T


def _gather_lamps(log_light: Tensor, share: Tensor, focus: Tensor) -> Tensor:
    """Move a share of each bright blob's energy into its peak.

    Convolutions draw smooth maps, but a lamp is small even when its place is uncertain.
    """
    log_light = log_light.clamp(-14, 14)
    grey = log_light.detach().mean(1, keepdim=True)
    above = grey - weighted_mean(grey, torch.ones_like(grey))
    moved = log_light.exp() * share * (2 * above - 2.5).sigmoid()
    peak = (2.5 * above + 4 * focus).clamp(-10, 30).exp()
    area, spread = angular_shares(SIZE).to(peak) + 1e-6, _gaussian(1.6).to(peak)
    gathered = peak * (spread @ (moved * area / (spread @ (peak * area) @ spread)) @ spread)
    return ((log_light.exp() - moved).clamp(min=0) + gathered + 1e-7).log()


@cache
def _gaussian(pixels: float) -> Tensor:
    steps = torch.arange(SIZE)
    distance = (steps - steps[:, None]).abs() / pixels
    return (-0.5 * distance.square()).exp() * (distance < 4)


def _guess(view: View, log_light: Tensor, vector: Tensor, maps: Tensor, known: Tensor, toned: Tensor) -> Guess:
    hue = (view.average(view.radiance) + 10 * FLOOR).log().flatten(1)
    _, up, tone, codes, sun = vector.split([3, 3, 2, CODES, 1], 1)
    return Guess(
        log_light=log_light.clamp(-14, 14) + view.level.log(),
        looks=looks_of(codes, hue, known),
        sun_logit=4 * sun[:, 0],
        blemish_logit=2 * maps[:, 5:6] - 4,
        up=F.normalize(0.5 * up + vector.new_tensor([0, 1, 0.2]), dim=1),
        tone=tone * vector.new_tensor([0.2, 1.0]) * toned,
    )
