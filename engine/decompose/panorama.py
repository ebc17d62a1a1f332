"""The level, full-resolution map: the estimated light, with the picture's own detail where the ball is a mirror."""

import math

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from ..capture.cutout import Cutout
from ..capture.probe import sample
from ..capture.tone import undo_tone
from ..shading.blur import blur
from ..shading.directions import angles_of, cell_directions, mean, ring_angles, rotate
from ..shading.resample import look_up, turn
from .estimate import Estimate
from .refine import clarity, split

Environment = NDArray[np.float16 | np.float32]

_SMALLEST_ROWS, _LARGEST_ROWS = 256, 4096
_FIELD_ROWS = 512  # of the smooth fields that the picture's pixels are multiplied by and added to
_BAND_PIXELS = 1 << 18
_DETAIL_FADE = (0.08, 0.2)  # roughness over which the picture's finest detail stops being the light's
_HALF_MAX = 65504.0


def map_rows(radius: float, roughness: float) -> int:
    """A power of two that keeps the detail of the ball's centre. A rough ball has none to keep."""
    if roughness >= _DETAIL_FADE[1]:
        return _SMALLEST_ROWS * (2 if radius > 100 else 1)
    rows = 1 << math.ceil(math.log2(radius * math.pi / 2))
    return min(_LARGEST_ROWS, max(2 * _SMALLEST_ROWS, rows))


def panorama(estimate: Estimate, cutout: Cutout, camera: Tensor) -> Environment:
    """(rows, 2 * rows, 3) in the world frame, where `camera` has the ball's polar axes as its columns."""
    radius = cutout.ball.radius
    if estimate.published:
        return as_environment(turn(estimate.light, camera.T, _SMALLEST_ROWS))
    rows = map_rows(radius, estimate.roughness)
    light, behind = _smooth_behind(estimate, cutout)
    angles = angles_of(rotate(camera.T, cell_directions(min(rows, _FIELD_ROWS))))
    if estimate.roughness >= _DETAIL_FADE[1]:
        level = look_up(light, *angles)
        return as_environment(level * (mean(light) / mean(level).clamp(min=1e-30)))

    scale, offset, lowest = _detail_fields(estimate, light, behind, angles)
    output: Environment = np.empty((rows, 2 * rows, 3), _precision(light))
    factor = rows // scale.shape[-2]
    fields = F.pad(F.pad(torch.cat([scale, offset, lowest], 1), (1, 1, 0, 0), "circular"), (0, 0, 1, 1), "replicate")
    glaring = 8 * float(mean(estimate.probe.radiance * estimate.probe.weight).mean())
    band = max(1, _BAND_PIXELS // (2 * rows * factor))
    for top in range(0, scale.shape[-2], band):
        local = fields[..., top : top + band + 2, :]
        local = _magnified(local, factor)
        directions = rotate(camera.T, cell_directions(rows, slice(top * factor, (top + band) * factor)))
        pixels = _pixels(cutout, directions, glaring if rows < _LARGEST_ROWS else math.inf)
        if estimate.tone.any():
            pixels = undo_tone(pixels, estimate.tone)
        values = torch.maximum(torch.addcmul(local[:, 3:6], local[:, :3], pixels), local[:, 6:])
        if output.dtype == np.float16 and values.max() > _HALF_MAX:
            output = output.astype(np.float32)
        _store(output, top * factor, values)
    return output


def _magnified(padded: Tensor, factor: int) -> Tensor:
    """Bilinear interpolation, less the border of one cell. Between rows it is a matrix product, which is faster."""
    rows = torch.eye(padded.shape[-2])[None]
    between = F.interpolate(rows, scale_factor=factor, mode="linear")[0].T[factor:-factor]
    return between @ F.interpolate(padded, scale_factor=(1, factor), mode="bilinear")[..., factor:-factor]


def _pixels(cutout: Cutout, directions: Tensor, glaring: float) -> Tensor:
    """The picture where it mirrors these directions. A sun keeps to its own pixels, as interpolation would widen it."""
    x, y = cutout.ball.pixels(directions)
    smooth = sample(cutout.radiance, x, y)
    if glaring == math.inf or smooth.max() < glaring:
        return smooth
    nearest = sample(cutout.radiance, x, y, "nearest")
    return torch.lerp(smooth, nearest, (torch.maximum(smooth, nearest).amax(1, keepdim=True) / glaring - 1).clamp(0, 1))


def as_environment(level: Tensor) -> Environment:
    return _store(np.empty((*level.shape[2:], 3), _precision(level)), 0, level)


def _precision(light: Tensor) -> type[np.float16] | type[np.float32]:
    """Half floats, unless a sun overflows them or a very dim picture would lose its digits."""
    return np.float16 if light.max() < _HALF_MAX and mean(light).mean() > 1e-3 else np.float32


def _store(output: Environment, top: int, values: Tensor) -> Environment:
    torch.from_numpy(output)[top : top + values.shape[-2]] = values[0].permute(1, 2, 0)
    return output


def _smooth_behind(estimate: Estimate, cutout: Cutout) -> tuple[Tensor, Tensor]:
    """Blur the light straight behind the ball, which its rim squeezes into a few pixels, and give that blur's share."""
    light, radius = estimate.light, cutout.ball.radius
    hidden = math.degrees(estimate.probe.spread) + 2 * math.degrees(math.acos(1 - 1.2 / min(max(radius, 30), 110)))
    # On photographed paint, the rim's noise is as strong as its reflections, and would come out as rays.
    noisy = cutout.fringed * (1 - estimate.metallic)
    haze = min(1.0, max(0.8 * noisy, (estimate.roughness - 0.15) / 0.35))
    hidden, fade = hidden + 25 * noisy, 10 + 25 * haze
    share = ((torch.rad2deg(ring_angles(light.shape[-2])) - (184 - hidden - fade)) / fade).clamp(0, 1)
    share = share * share * (3 - 2 * share)
    # A sun there stays sharp: only what is not far above its surroundings is blurred.
    ambient = torch.minimum(light, 8 * mean(light).mean())
    soft = blur((ambient + 1e-3 * mean(light).mean()).log(), round(3 + 6 * haze)).exp()
    # Blurred in logarithms, a bright wall does not flood a dark one. Its energy is then given back.
    return light + share * (soft * (mean(share * ambient) / mean(share * soft)).nan_to_num(1.0) - ambient), share


def _detail_fields(
    estimate: Estimate, light: Tensor, behind: Tensor, angles: tuple[Tensor, Tensor]
) -> tuple[Tensor, Tensor, Tensor]:
    """Fields with which the map is max(scale * pixel + offset, lowest).

    That is the light, times the reflection in the picture over the reflection in the probe.
    """
    probe = estimate.probe
    diffuse, specular = split(estimate)
    floor = 1e-4 * mean(specular).mean()
    sharp = min(1.0, (_DETAIL_FADE[1] - estimate.roughness) / (_DETAIL_FADE[1] - _DETAIL_FADE[0]))
    whole = -F.max_pool2d(-probe.weight, 3, 1, 1)
    # Single pixels are noisier than cells, so paint shows its detail only in bright reflections.
    share = sharp * (1 - behind) * (10 * whole - 9).clamp(0, 1) * clarity(probe, 3 * diffuse, specular)
    reflection = torch.maximum(probe.radiance - diffuse, 0.5 * specular * (diffuse > 0)) + floor
    polar = torch.cat([light, probe.radiance, reflection, share], 1)
    light, seen, reflection, share = look_up(polar, *angles).split(3, 1)
    scale = share * light / reflection
    return scale, light - scale * seen, 0.1 * light * (1 - share) + 0.1 * light * (not estimate.metal)
