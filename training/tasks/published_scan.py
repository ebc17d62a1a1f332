"""Training PS-FCN, LCNet and their variants, on their authors' losses."""

from dataclasses import dataclass
from typing import cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from delight_engine.scan.published import lcnet
from delight_engine.scan.published.lcnet import LcNet, Output, classes_of
from delight_engine.scan.published.ps_fcn import TRAINING_LIGHTS, PsFcn, Variant
from delight_engine.weights import trained

from ..data.surfaces.sources import SurfaceSource, scenes
from .scan import as_shot, chord
from .task import Batch, Supply

_CROP = 32


@dataclass(frozen=True)
class Normals:
    variant: Variant
    estimated_lights: bool = False  # PS-FCN†, which learns from the shipped LCNet's lights

    def network(self) -> nn.Module:
        return PsFcn(self.variant)

    def source(self, supply: Supply, split: str) -> SurfaceSource:
        if self.estimated_lights:
            return SurfaceSource(supply.merl, scenes((TRAINING_LIGHTS,), lcnet.SIZE, lcnet.SIZE, 1))
        return SurfaceSource(supply.merl, scenes((TRAINING_LIGHTS, 32), 64, _CROP, 6))

    def losses(self, network: nn.Module, batch: Batch, bf16: bool) -> dict[str, Tensor]:
        pictures, lights, mask, truth = batch["pictures"], batch["lights"], batch["mask"], batch["normal"]
        with torch.autocast(mask.device.type, torch.bfloat16, bf16):
            if self.estimated_lights:
                calibrator = trained("lcnet", LcNet, mask.device)
                with torch.no_grad():
                    lights, intensities = calibrator.lights(calibrator(as_shot(batch), mask))
                pictures = as_shot(batch) / intensities[..., None, None, None]
                pictures, mask, truth = (part[..., 16:112:2, 16:112:2] for part in (pictures, mask, truth))
            normals = network(pictures if self.variant.calibrated else as_shot(batch), lights, mask[:, None])
        cosine, angle = (
            (error * mask).sum() / (mask.sum() + 1)
            for error in (1 - (normals * truth).sum(1), chord(normals, truth, 1))
        )
        return {"loss": 10 * cosine, "degrees": torch.rad2deg(angle)}


@dataclass(frozen=True)
class Lights:
    output: Output

    def network(self) -> nn.Module:
        return LcNet(self.output)

    def source(self, supply: Supply, split: str) -> SurfaceSource:
        return SurfaceSource(supply.merl, scenes((6, 12), lcnet.SIZE, lcnet.SIZE, 1))

    def losses(self, network: nn.Module, batch: Batch, bf16: bool) -> dict[str, Tensor]:
        with torch.autocast(batch["mask"].device.type, torch.bfloat16, bf16):
            answers = network(as_shot(batch), batch["mask"])
        directions, intensities = cast(LcNet, getattr(network, "module", network)).lights(answers)
        lights, strengths = batch["lights"], batch["intensities"]
        if self.output == "classes":
            wanted = classes_of(lights, strengths).flatten(0, 1).T
            loss = torch.stack(
                [F.cross_entropy(a.flatten(0, 1), b) for a, b in zip(answers, wanted, strict=True)]
            ).sum()
        elif self.output == "regressed":  # the supplement's equation 1
            loss = (1 - (directions * lights).sum(-1)).mean() + F.mse_loss(intensities, strengths)
        else:
            loss = 3 * F.mse_loss(directions * intensities[..., None], lights * strengths[..., None])
        return {"loss": loss, "degrees": torch.rad2deg(chord(directions, lights, -1).mean())}
