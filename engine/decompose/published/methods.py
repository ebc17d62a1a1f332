"""The paper's methods: `indep`, `indep-ldr`, `joint` and `greedy`."""

import math
from dataclasses import replace
from functools import partial

import torch

from ...capture.cutout import Cutout, check_visible
from ...materials import MAX_GLOSS, Phong, Principled
from ...weights import trained
from ..estimate import Estimate
from ..material_fit import fit_phong, fit_principled
from ..refine import balance
from .networks import DeLightNet, phong_values
from .reflectance_map import FLOOR, RINGS, normalised, reflectance_map, to_ldr, to_polar, upsample

GLOSS_LEVELS = torch.logspace(0, math.log10(MAX_GLOSS), 100).tolist()


def _estimate(weights: str, closed_form: bool, cutout: Cutout, known: Principled | None = None) -> Estimate:
    probe = cutout.probe(RINGS)
    check_visible(probe)
    picture = reflectance_map(probe)
    log_map, level = normalised(to_ldr(picture) if weights == "indep-ldr" else picture)
    coarse, codes = trained(weights, DeLightNet)(log_map)
    light = level * to_polar((upsample(coarse, log_map).exp() - FLOOR).clamp(min=0.1 * FLOOR), RINGS)
    phong = fit_phong(probe, light, GLOSS_LEVELS) if closed_form else Phong.from_values(phong_values(codes)[0].tolist())

    material = torch.tensor([phong.as_principled().values()])
    # The paper's camera is level, and it knows nothing of tone curves.
    found = Estimate(probe, light, material, torch.tensor([0.0, 1, 0]), torch.zeros(1, 2), published=True)
    if known is None:
        return replace(fit_principled(found, 1e-4), phong=phong, phong_like=True)
    given = torch.tensor([known.values()])
    return balance(replace(found, material=torch.where(given.isnan(), material, given), pinned=True))


indep = partial(_estimate, "indep", False)
indep_ldr = partial(_estimate, "indep-ldr", False)
joint = partial(_estimate, "joint", False)
greedy = partial(_estimate, "indep", True)
