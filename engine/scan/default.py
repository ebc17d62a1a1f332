"""Running the default method's network on a tile."""

import torch
from torch import Tensor

from ..device import has_bfloat16, network_device
from ..weights import trained
from .normal_net import NormalNet
from .stack import View

_MOST_LIGHTS = 128  # in one set; more are split into sets whose answers are averaged
_VALUES_AT_ONCE = 1 << 15  # few enough to stay in the processor's cache


def default_maps(view: View, lights: Tensor) -> Tensor:
    """As `Method.maps`."""
    device, inside = network_device(), view.mask > 0
    bf16 = has_bfloat16(device)  # the network was trained in it
    network, sets = trained("scan-normals", NormalNet, device), -(-lights.shape[1] // _MOST_LIGHTS)
    cells, total = inside.flatten().nonzero()[:, 0], torch.zeros((), device=device)
    for some in (slice(first, None, sets) for first in range(sets)):
        directions, answers = lights[:, some, None].to(device), []
        step = max(256, (_VALUES_AT_ONCE << 6 * (device.type != "cpu")) // directions.shape[1])
        values, clipped = view.values[:, some].flatten(2), view.clipped[some].flatten(1)
        for part in cells.split(step):
            found = network.pixels(values[..., part].to(device), clipped[:, part].to(device), directions, bf16)
            sureness = (-2 * (found.roughness_doubt + 3)).clamp(-8, 3).exp()
            # Very rough metal looks matte, and matte is far more common. Only metal is much brighter than it looks.
            metal = found.metal_logit.sigmoid() * ((0.65 - found.roughness) / 0.15).clamp(0, 1)
            gain = found.gain.clamp(max=1.08)
            parts = [found.matte * gain, found.roughness, sureness, metal, found.gain / gain, found.context]
            answers.append(torch.cat(parts))
        total = total + torch.cat(answers, 1) / sets
    maps = total.new_zeros(len(total), *inside.shape)
    maps[:, inside] = total
    normals = network.neighbours(maps[None, 7:], inside[None, None].to(maps), bf16)[0]
    return torch.cat([normals, maps[:7]]).cpu()
