"""Training the default scan's two networks."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from delight_engine.scan.light_net import SIZE, LightNet
from delight_engine.scan.normal_net import NormalNet

from ..data.surfaces.sources import SurfaceSource, pixels_and_patches, scenes
from .task import Batch, Supply


class Normals:
    def network(self) -> nn.Module:
        return NormalNet()

    def source(self, supply: Supply, split: str) -> SurfaceSource:
        return SurfaceSource(supply.merl, pixels_and_patches)

    def losses(self, network: nn.Module, batch: Batch, bf16: bool) -> dict[str, Tensor]:
        pictures, mask, count = batch["patch pictures"], batch["patch mask"], batch["normal"].shape[1]
        lights = batch["patch lights"][..., None, None].expand_as(pictures)
        values, lights = (part.permute(2, 1, 0, 3, 4).flatten(2) for part in (pictures, lights))
        patches = values, batch["patch clipped"].transpose(0, 1).flatten(1), lights, mask[:, None]
        found, smoothed = network((batch["values"], batch["clipped"], batch["lights"]), patches, bf16)

        truth = torch.cat([batch["normal"], batch["patch normal"].transpose(0, 1).flatten(1)], 1)
        weight = torch.cat([mask.new_ones(count), 0.5 * mask.flatten()])
        errors = [chord(normal, truth, 0) for normal in found.normals]
        rounds = [(error * weight).sum() / weight.sum() for error in errors]
        neighbours = (chord(smoothed, batch["patch normal"], 1) * mask).sum() / mask.sum()
        doubt = (_laplace(errors[-1].detach(), found.doubt[0]) * weight).mean()

        known, loose = ~batch["material"][0].isnan(), slice(count)
        base, metallic, roughness = batch["material"].nan_to_num(0.5).split([3, 1, 1])
        colour, metal, rough = (
            (error.mean(0) * known).sum() / known.sum()
            for error in (
                (((found.matte * found.gain)[:, loose] + 0.02).log() - (base + 0.02).log()).abs(),
                F.binary_cross_entropy_with_logits(found.metal_logit[:, loose], metallic, reduction="none"),
                _laplace((found.roughness[:, loose] - roughness).abs(), found.roughness_doubt[:, loose]),
            )
        )
        loss = rounds[-1] + 0.2 * sum(rounds[:-1]) + 0.3 * neighbours
        loss = loss + 0.01 * doubt + 0.04 * colour + 0.015 * metal + 0.008 * rough
        before = (errors[-1][count:] * mask.flatten()).sum() / mask.sum()
        degrees = {"pixels": errors[-1][:count].mean(), "patches alone": before, "patches": neighbours}
        return {"loss": 10 * loss, "colour": colour} | {name: torch.rad2deg(each) for name, each in degrees.items()}


class Lights:
    def network(self) -> nn.Module:
        return LightNet()

    def source(self, supply: Supply, split: str) -> SurfaceSource:
        return SurfaceSource(supply.merl, scenes((4, 6, 8, 8, 12, 12, 16, 24), SIZE, SIZE, 6))

    def losses(self, network: nn.Module, batch: Batch, bf16: bool) -> dict[str, Tensor]:
        with torch.autocast(batch["mask"].device.type, torch.bfloat16, bf16):
            directions, log_intensities = network(as_shot(batch), batch["mask"])
        logs = batch["intensities"].log()
        intensity = (log_intensities - logs + logs.mean(1, keepdim=True)).abs().mean()
        # A flat sample's bumps look like dents under the opposite lights, so either answer will nearly do.
        right, opposite = (
            chord(directions * directions.new_tensor([s, s, 1]), batch["lights"], -1).mean(1) for s in (1, -1)
        )
        flat = batch["mask"].mean((1, 2)) == 1
        direction = torch.where(flat, torch.minimum(right, opposite + 0.02), right).mean()
        return {"loss": 4 * direction + 2 * intensity, "degrees": torch.rad2deg(direction), "intensity": intensity}


def as_shot(batch: Batch) -> Tensor:
    """A batch of scenes' pictures, with their lights' intensities left in."""
    return batch["pictures"] * batch["intensities"][..., None, None, None]


def chord(a: Tensor, b: Tensor, dim: int) -> Tensor:
    """Nearly the angle between unit vectors, in radians, with a gradient that stays finite."""
    return ((a - b).square().sum(dim) + 1e-5).sqrt()


def _laplace(error: Tensor, log_scale: Tensor) -> Tensor:
    return (error + 0.005) * (-log_scale).clamp(max=6).exp() + log_scale
