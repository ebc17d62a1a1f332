"""Single pixels, each among walls that shadow it and bounce light to it. No two share anything, so they teach fast."""

import torch
from torch import Tensor

from delight_engine.scan.lambert import dot, unit
from delight_engine.shading.brdf import metal_fresnel

from ..materials import Measured
from .chance import chance, log_uniform, uniform
from .reflectance import TO_CAMERA, Finish, random_finish, reflect, reflect_measured
from .rigs import mismeasured, random_lights, record

_MEASURED_RUNS, _MEASURED_SHARE = 6, 0.24


def random_pixels(lights_each: int, count: int, measured: list[Measured]) -> dict[str, Tensor]:
    lights, finish, normal = random_lights(lights_each, count), random_finish(count), _facing(count)
    # On an edge or a rough patch, a pixel holds two normals.
    other = unit(normal + torch.randn(3, 1, count) * log_uniform(0.02, 0.7, count))
    mixed = uniform(0, 0.5, count) * chance(0.25, count) * (other[2, 0] > 0)
    values = torch.lerp(reflect(finish, normal, lights), reflect(finish, other, lights), mixed)

    run = int(count * _MEASURED_SHARE) // _MEASURED_RUNS if measured else 0
    for index in range(_MEASURED_RUNS * bool(run)):
        part, brdf = slice(index * run, (index + 1) * run), measured[int(torch.randint(len(measured), ()))]
        values[..., part], mixed[part] = reflect_measured(brdf, normal[..., part], lights[..., part]), 0
        finish.base[..., part], finish.metallic[part] = torch.tensor(brdf.phong.diffuse).view(3, 1, 1), 0

    values, clipped = record(_among_walls(values, finish, normal, lights), count)
    material = torch.cat([finish.base[:, 0], finish.metallic[None], finish.roughness[None]])
    material[:, : run * _MEASURED_RUNS] = torch.nan
    normal = unit(torch.lerp(normal, other, mixed))[:, 0]
    return {"values": values, "clipped": clipped, "lights": mismeasured(lights), "normal": normal, "material": material}


def _facing(count: int) -> Tensor:
    """Normals (3, 1, count), as common as they are in pictures of objects and of flat samples."""
    z = torch.where(chance(0.12, count), 1 - log_uniform(1e-4, 0.1, count), torch.rand(count) ** 0.55)
    turn, across = uniform(0, 7, count), (1 - z.square()).sqrt()
    return torch.stack([across * turn.cos(), across * turn.sin(), z])[:, None]


def _among_walls(values: Tensor, finish: Finish, normal: Tensor, lights: Tensor) -> Tensor:
    count = normal.shape[-1]
    mirrored, hollow = 2 * normal[2] * normal - TO_CAMERA, chance(0.6, count)
    visible, bounce = torch.ones_like(lights[0]), torch.zeros_like(values)
    tint = torch.where(chance(0.65, count), finish.base, random_finish(count).base)
    for probability in (1.0, 0.4, 0.2):
        # A wall is a plane that the camera sees the front of, so it never hides the pixel itself.
        wall, there = _facing(count), hollow & chance(probability, count)
        wall = unit(wall * torch.tensor([1, 1, 0.85]).view(3, 1, 1))
        lit = dot(wall, lights)
        # A ledge overhangs its foot, and a low wall lets grazing light over.
        edge = (lit + 0.15 * torch.randn(count).clamp(min=-1) * chance(0.5, count)) / log_uniform(0.005, 0.08, count)
        visible = visible * torch.where(there, edge.clamp(-15, 15).sigmoid(), 1)
        filled = there * (1 - dot(wall, normal)) / 2 * uniform(0.2, 1.1, count)
        shaded = (0.3 + 0.7 * (8 * dot(normal, lights)).sigmoid()) * lit.clamp(min=0)
        wall_matte = tint * (1 - 0.5 * finish.metallic) * shaded
        bounce += finish.base * (1 - 0.7 * finish.metallic) * filled * wall_matte
        if probability == 1:
            # What a glossy pixel mirrors is then the wall, with the wall's own highlight.
            facing = unit(wall + 0.25 * torch.randn(3, 1, count))
            hit = there * (-6 * dot(wall, mirrored) / (0.2 + finish.roughness)).sigmoid() * (dot(facing, mirrored) < 0)
            seen = reflect(finish, facing, lights, -mirrored) + wall_matte * (tint != finish.base)
            bounce += hit * metal_fresnel(finish.specular, normal[2]).clamp(max=0.7) * seen * uniform(0.3, 1, count)
    return values * visible + bounce
