"""The sphere renderer: a material becomes a linear, differentiable map from polar light to the ball's polar picture."""

from dataclasses import dataclass

import torch
from torch import Tensor

from ..materials import Phong, Principled
from . import brdf
from .directions import ring_angles
from .kernel import convolve
from .lobes import ggx_kernel, lambert_kernel, phong_kernel
from .perspective import incidence_angle


@dataclass(frozen=True)
class Lobe:
    """A kernel between two gains, each (B, C, rings, 1): one on the light's rings and one on the ball's."""

    kernel: Tensor
    gain_in: Tensor
    gain_out: Tensor

    def render(self, light: Tensor) -> Tensor:
        return self.gain_out * convolve(self.kernel, self.gain_in * light)

    def adjoint(self, picture: Tensor) -> Tensor:
        return self.gain_in * convolve(self.kernel.mT, self.gain_out * picture)

    def albedo(self) -> Tensor:
        """What the lobe shows under a uniform white light: (B, C, rings, 1)."""
        return self.gain_out * (self.kernel[:, :, 0] @ self.gain_in.expand(-1, -1, self.kernel.shape[-1], -1))


@dataclass(frozen=True)
class Shader:
    """A batch of materials, ready to render."""

    diffuse: Lobe
    specular: Lobe

    def render(self, light: Tensor) -> Tensor:
        """Polar light (B, 3, rings, 2 * rings) to the ball's polar picture."""
        return (self.diffuse.render(light) + self.specular.render(light)).clamp(min=0)

    def adjoint(self, picture: Tensor) -> Tensor:
        """Send a polar picture back to the directions that lit it."""
        return self.diffuse.adjoint(picture) + self.specular.adjoint(picture)


def principled_shader(values: Tensor, rings: int, spread: float = 0.0) -> Shader:
    """Cycles' Principled BSDF with multiscatter GGX and IOR 1.5.

    `values` is (B, 6): Base Color, Metallic, Roughness, Specular IOR Level.
    """
    base, metallic, roughness, level = values[..., None, None].split([3, 1, 1, 1], 1)
    kernel = ggx_kernel(roughness.flatten(), rings, spread)
    incidence = incidence_angle(ring_angles(rings), spread).to(values)
    # Seen from afar, the angle between light and half vector depends on the light's ring alone, so Fresnel is a gain.
    metal = brdf.metal_fresnel(base, incidence.cos())
    coat = brdf.dielectric_fresnel(0.08 * level, incidence.cos())

    uniform = kernel[:, :, 0]
    white = uniform.sum(-1, keepdim=True).clamp(1e-4, 1)
    projected = torch.sin(2 * incidence) / torch.sin(2 * incidence).sum()
    mean_white = (white * projected).sum(-2, keepdim=True)

    def albedos(fresnel: Tensor) -> tuple[Tensor, Tensor]:
        """With one bounce, and with the further bounces that Cycles adds as a gain (Turquin 2019)."""
        mean_fresnel = (fresnel * projected).sum(-2, keepdim=True)
        further = mean_fresnel * mean_white / (1 - mean_fresnel * (1 - mean_white))
        single = uniform @ fresnel
        return single, single * (1 + further * (1 - white) / white)

    (metal_single, metal_all), (coat_single, coat_all) = albedos(metal), albedos(coat)
    single = torch.lerp(coat_single, metal_single, metallic).clamp(min=1e-9)
    bounces = torch.lerp(coat_all, metal_all, metallic) / single
    below_coat = (1 - metallic) * (1 - coat_all).clamp(min=0) * base
    return Shader(
        Lobe(lambert_kernel(rings, spread).to(values), torch.ones_like(level), below_coat),
        Lobe(kernel, torch.lerp(coat, metal, metallic), bounces),
    )


def phong_shader(values: Tensor, rings: int, spread: float = 0.0) -> Shader:
    """The paper's seven parameters. `values` is (B, 7): diffuse colour, specular colour, gloss."""
    diffuse, specular, gloss = values[..., None, None].split([3, 3, 1], 1)
    one = torch.ones_like(gloss)
    kernel = phong_kernel(gloss.flatten(), rings, spread)
    return Shader(Lobe(lambert_kernel(rings, spread).to(values), one, diffuse), Lobe(kernel, one, specular))


def shader_of(material: Principled | Phong, rings: int, spread: float = 0.0) -> Shader:
    make = phong_shader if isinstance(material, Phong) else principled_shader
    return make(torch.tensor([material.values()]), rings, spread)


def irradiance(light: Tensor) -> Tensor:
    """What a white matte ball shows under this polar light."""
    return convolve(lambert_kernel(light.shape[-2]).to(light), light).clamp(min=0)


def white_metal(light: Tensor, roughness: float) -> Tensor:
    """What a white GGX ball shows under this polar light."""
    return convolve(ggx_kernel(torch.tensor([roughness]), light.shape[-2]).to(light), light).clamp(min=0)
