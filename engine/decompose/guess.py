"""Running the trained network on one probe."""

from dataclasses import dataclass

import torch
from torch import Tensor

from ..capture.probe import Probe, probe_from_sums
from ..device import network_device
from ..shading.blur import blur
from ..shading.directions import mirrored
from ..shading.disc import from_angular
from ..weights import trained
from .evidence import PROBE_RINGS
from .looks import Looks
from .network import ProbeNet


@dataclass(frozen=True)
class Opinion:
    """The network's last guess. Maps are angular."""

    log_light: Tensor
    blemish: Tensor  # 0 to 1
    looks: Looks
    sunny: float  # the probability
    up: Tensor
    tone: Tensor

    def light(self, rings: int) -> Tensor:
        """Interpolated in logarithms, which is smooth, and given back the energy that this costs lamps."""
        smooth = from_angular(self.log_light, rings, "bicubic").exp()
        floor = 1e-4 * smooth.mean()
        energy = from_angular(self.log_light.exp(), rings)
        return smooth * (blur(energy, 5) + floor).clamp(min=floor) / (blur(smooth, 5) + floor).clamp(min=floor)


def consult(probe: Probe, roll: float, known: Tensor | None = None) -> Opinion:
    """The mean of the guesses for the probe and for its mirror image, both turned upright as the network expects."""
    quarters = round(roll / 90) % 4
    sums = probe.shrunk(PROBE_RINGS).sums().roll(-quarters * PROBE_RINGS // 2, -1)
    device = network_device()
    both = probe_from_sums(torch.cat([sums, mirrored(sums)]).to(device), probe.toned.repeat(2).to(device))
    guess = trained("default", ProbeNet, device)(both, None if known is None else known.repeat(2, 1).to(device))[-1]
    logs, blemish = (
        torch.stack([maps[0], maps[1].flip(-1)]).cpu().rot90(-quarters, (2, 3))
        for maps in (guess.log_light, guess.blemish_logit)
    )
    x, y, z = (guess.up.cpu() * torch.tensor([[1, 1, 1], [-1, 1, 1]])).mean(0)
    for _ in range(quarters):
        x, y = y, -x
    return Opinion(
        # The mean of the logarithms would lose a sun that the two put a pixel apart.
        log_light=logs.logsumexp(0, keepdim=True) - torch.tensor(2.0).log(),
        blemish=blemish.mean(0, keepdim=True).sigmoid(),
        looks=Looks(*(part.mean(0, keepdim=True).cpu() for part in vars(guess.looks).values())),
        sunny=float(guess.sun_logit.mean().sigmoid()),
        up=torch.stack([x, y, z]),
        tone=guess.tone.mean(0, keepdim=True).cpu().clamp(min=0),
    )
