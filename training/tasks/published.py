"""Training DeLight-Net as the paper does: Phong balls, and a Huber loss on the light's logarithm and the material."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from delight_engine.decompose.published.networks import DeLightNet, phong_codes
from delight_engine.decompose.published.reflectance_map import FLOOR, LIGHT_SIZE, normalised
from delight_engine.shading.disc import disc_coordinates

from ..data.phong_balls import PhongSource
from .task import Batch, Supply


@dataclass(frozen=True)
class Published:
    joint: bool = False
    ldr: bool = False

    def network(self) -> nn.Module:
        return DeLightNet(self.joint)

    def source(self, supply: Supply, split: str) -> PhongSource:
        return PhongSource(supply.need("panoramas"), supply.need("merl"), split, self.ldr, supply.device)

    def losses(self, network: nn.Module, batch: Batch, bf16: bool) -> dict[str, Tensor]:
        log_map, level = normalised(batch["map"])
        with torch.autocast(log_map.device.type, torch.bfloat16, bf16):
            log_light, codes = network(log_map)
        # The corners are no part of the ball, but a look-up at its rim reads them.
        weight = torch.where(disc_coordinates(LIGHT_SIZE)[0] < 1, 1, 0.05).to(log_light)
        errors = F.smooth_l1_loss(log_light, (batch["light"] / level + FLOOR).log(), reduction="none")
        light = (errors * weight).mean() / weight.mean()
        material = F.smooth_l1_loss(codes, phong_codes(batch["phong"]))
        return {"loss": light + 0.5 * material, "light": light.detach(), "material": material.detach()}
