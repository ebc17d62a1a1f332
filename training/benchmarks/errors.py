"""The measures by which an estimated light is judged."""

import torch
from torch import Tensor

from delight_engine.shading.directions import cell_directions, mean
from delight_engine.shading.renderer import irradiance, white_metal

RINGS = 48
_FLOOR = 0.01


def relighting_errors(estimate: Tensor, truth: Tensor) -> dict[str, float]:
    """Errors on a white mirror, a rough metal (GGX, roughness 0.4) and a matte ball, from polar lights."""
    truth, estimate = (light / mean(light).mean() for light in (truth, estimate))
    return {
        "mirror": scaled_log_error(estimate, truth),
        "rough": scaled_log_error(white_metal(estimate, 0.4), white_metal(truth, 0.4)),
        "matte": scaled_log_error(irradiance(estimate), irradiance(truth)),
    }


def log_error(estimate: Tensor, truth: Tensor) -> Tensor:
    """Mean squared difference of ln(x + 0.01) over the disc and the channels: (B,)."""
    return mean(((estimate + _FLOOR).log() - (truth + _FLOOR).log()).square()).mean((1, 2, 3))


def scaled_log_error(estimate: Tensor, truth: Tensor) -> float:
    """`log_error` after the one grey scale that makes it least."""
    return float(log_error(estimate * best_scale(estimate, truth), truth))


def best_scale(estimate: Tensor, truth: Tensor) -> Tensor:
    """One for a whole batch."""
    best = (mean(truth).sum() / mean(estimate).sum().clamp(min=1e-20)).log2()
    for reach in (4.0, 0.5, 0.06):
        stops = best + torch.linspace(-reach, reach, 17)
        best = stops[torch.stack([log_error(estimate * stop.exp2(), truth).mean() for stop in stops]).argmin()]
    return best.exp2()


def main_direction(light: Tensor) -> Tensor:
    """The first moment of a map's radiance, as a unit vector."""
    moment = mean(light.mean(1) * cell_directions(light.shape[-2])).flatten()
    return torch.nn.functional.normalize(moment, dim=0)


def degrees_between(a: Tensor, b: Tensor) -> float:
    return float(torch.rad2deg(torch.atan2(torch.linalg.cross(a, b).norm(), a @ b)))
