"""Decomposing under a known map: only the materials are left to fit."""

import math
from dataclasses import replace

from torch import Tensor

from ..shading.directions import mean
from ..shading.resample import turn
from .estimate import Estimate
from .material_fit import fit_principled
from .panorama import Environment, as_environment
from .refine import misfit_of

_PLAUSIBLE_STOPS = 3.5  # between the map's level and the level that the ball alone suggests


def under_known_light(
    estimates: list[Estimate], cameras: list[Tensor], light: Tensor
) -> tuple[list[Estimate], Environment, float]:
    """The fitted balls, the map, and its gain: 1, unless no material could look so under the map as it is."""
    fits = [_fit(estimate, camera, light) for estimate, camera in zip(estimates, cameras, strict=True)]
    gain = fits[0][1]
    return [estimate for estimate, _ in fits], as_environment(light * gain), gain


def _fit(estimate: Estimate, camera: Tensor, light: Tensor) -> tuple[Estimate, float]:
    polar = turn(light, camera, estimate.probe.rings)
    ratio = float(mean(estimate.light).sum() / mean(polar).sum())
    exact, scaled = (
        fit_principled(replace(estimate, light=polar * gain, pinned=False), freedom, either_kind=True)
        for gain, freedom in ((1.0, 1e-4), (ratio, 1.0))
    )
    exact_error, scaled_error = misfit_of(exact), misfit_of(scaled)
    if abs(math.log2(ratio)) > _PLAUSIBLE_STOPS or scaled_error < 0.7 * exact_error - 0.01:
        return scaled, float(mean(scaled.light).sum() / mean(polar).sum())
    return exact, 1.0
