"""Whether untagged pictures are linear or sRGB, told from how well a matte surface explains each reading."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..capture.srgb import encode_srgb
from .calibrate import factorise
from .checks import gains, matte_fit, samples
from .lambert import dot, typical
from .methods import Method
from .stack import Stack, thumbnails

_PICTURES, _CELLS = 24, 1500


def decoded(
    stack: Stack, mask: NDArray[np.bool_], directions: Tensor | None, intensities: Tensor | None, method: Method
) -> tuple[Stack, str]:
    """The stack under the better reading, and a sentence that says which that is."""
    unsure = [photo for photo, _ in stack.frames if not photo.tagged and photo.codes.dtype.kind == "u"]
    if not unsure:
        return stack, f"The colour space was taken as {stack.frames[0][0].space.name}."
    errors, some = {}, list(range(0, len(stack.frames), 1 + (len(stack.frames) - 1) // _PICTURES))
    for space in ("srgb", "linear"):
        view = thumbnails(stack.read_as(space).only(some), mask, _CELLS)
        values, usable = samples(view)
        grey = values.mean(0)
        if directions is None:
            towards, strength = method.calibrate(view)
            lights, normals, _ = factorise(grey, usable, towards * strength.mean(0))
            errors[space] = _error(space, grey, dot(normals[:, None], lights[..., None]).clamp(min=0))
        elif intensities is None:
            errors[space] = _error_of_directions(space, grey, usable, directions[:, some])
        else:
            grey, scale = (values / intensities[:, some, None]).mean(0), intensities[:, some, None].mean(0)
            errors[space] = _error(space, grey * scale, matte_fit(grey, usable, directions[:, some])[0] * scale)
    # Cameras encode their JPEGs, and what keeps 16 bits is more often linear. Three pictures fit either way.
    deep = unsure[0].codes.itemsize > 1
    bar = 0.6 if unsure[0].path.suffix.lower() in (".jpg", ".jpeg") else 1.1 if deep else 0.9
    linear = errors["linear"] < bar * errors["srgb"] if len(stack.frames) > 3 else deep
    return stack.read_as("linear" if linear else "srgb"), (
        f"The files name no colour space and were taken as {'linear' if linear else 'sRGB'}: a matte fit is off by "
        f"{errors['linear']:.1%} as linear and {errors['srgb']:.1%} as sRGB."
    )


def _error_of_directions(space: str, grey: Tensor, usable: Tensor, directions: Tensor) -> float:
    """With free intensities a flat sample fits either reading, so that the lamps may be equal counts too."""
    strength, errors = torch.ones(len(grey), 1), []
    for _ in range(4):
        matte, dull = matte_fit(grey / strength, usable, directions)
        errors.append(_error(space, grey, matte * strength))
        strength = strength * gains(dull, matte)[:, None]
    return 0.8 * errors[-1] + 0.2 * errors[0]


def _error(space: str, grey: Tensor, matte: Tensor) -> float:
    """In the file's own values, so that the two readings can be compared."""
    grey, matte = (encode_srgb(part) if space == "srgb" else part for part in (grey, matte))
    return float(((grey - matte).abs() / typical(grey)).quantile(0.6)) + 1e-3
