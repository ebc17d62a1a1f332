"""From a tile of the pictures to its maps, by each method. A tile's values have the lights' intensities divided out."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from ..device import network_device
from ..weights import trained
from . import lambert
from .calibrate import calibrate
from .default import default_maps
from .published import lcnet
from .published.ps_fcn import PsFcn, Variant
from .stack import View, squared

_LUMA = torch.tensor([0.2989, 0.587, 0.114])


@dataclass(frozen=True)
class Method:
    # A tile and its lights (3, L) to (10, H, W): normal, albedo, roughness, the weight of that, the chance of metal,
    # and the albedo's gain if it is one.
    maps: Callable[[View, Tensor], Tensor]
    calibrate: Callable[[View], tuple[Tensor, Tensor]] = calibrate
    corrects_frames: bool = False
    ignores_lights: bool = False


def _least_squares(view: View, lights: Tensor) -> Tensor:
    grey = torch.tensordot(_LUMA, view.values, 1).clamp(max=1).flatten(1)
    return _as_matte(view, lights, F.normalize(torch.linalg.pinv(lights.T) @ grey, dim=0))


def ps_fcn_maps(network: Callable[[], PsFcn], view: View, lights: Tensor) -> Tensor:
    parts = view.values.transpose(0, 1)[None], lights.T[None], view.mask[None, None]
    return _as_matte(view, lights, network()(*(part.to(network_device()) for part in parts))[0].flatten(1).cpu())


def lcnet_lights(network: Callable[[], lcnet.LcNet], view: View) -> tuple[Tensor, Tensor]:
    pictures, mask = (part.to(network_device()) for part in squared(view, lcnet.SIZE))
    directions, intensities = network().lights(network()(pictures[None], mask[None]))
    return directions[0].T.cpu(), intensities.clamp(min=0.05).expand(3, -1).cpu()


def _as_matte(view: View, lights: Tensor, normals: Tensor) -> Tensor:
    """The published methods find only normals, so their material is a matte fit."""
    shading = (lights.T @ normals).clamp(min=0)
    colour = lambert.albedo(view.values.flatten(2), shading, 1 - 0.99 * view.clipped.flatten(1))
    finish = torch.tensor([[0.5], [1], [0], [1]]).expand(-1, normals.shape[1])
    return torch.cat([normals, colour, finish]).unflatten(1, view.mask.shape)


_normalised = partial(PsFcn, Variant(normalised=True))
_ps_fcn_n = partial(ps_fcn_maps, lambda: trained("ps-fcn-n", _normalised, network_device()))

default = Method(default_maps, corrects_frames=True)
l2 = Method(_least_squares)
ps_fcn_n = Method(_ps_fcn_n)
lcnet_ps_fcn = Method(
    _ps_fcn_n, partial(lcnet_lights, lambda: trained("lcnet", lcnet.LcNet, network_device())), ignores_lights=True
)
