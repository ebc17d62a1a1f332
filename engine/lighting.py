"""Reading a light, and drawing a ball under it at any size."""

from pathlib import Path

from torch import Tensor

from .capture.photo import Box, read_photo
from .errors import DeLightError
from .materials import Phong, Principled, gloss_of
from .result import map_of
from .shading.directions import angles_of, directions_at, rotate
from .shading.disc import ball_picture, disc_coordinates, mirrored_angle
from .shading.renderer import shader_of
from .shading.resample import block_means, look_up, shrink, turn

_MIRROR_GLOSS = gloss_of(0.06)


def read_light(path: Path) -> Tensor:
    """An equirectangular picture, or a result's own, as a map (1, 3, rows, 2 * rows) in the world frame."""
    path = map_of(path)
    photo = read_photo(path)
    if photo.width != 2 * photo.height:
        size = f"{photo.width} x {photo.height}"
        raise DeLightError(f"a light must be an equirectangular map, twice as wide as high, not {size}", path)
    return photo.region(Box(0, 0, photo.width, photo.height)).radiance


def draw_ball(material: Principled | Phong, light: Tensor, camera: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """A distant ball that fills the picture (1, 3, size, size), and its coverage. `camera` is its pose in the world."""
    gloss = material.gloss if isinstance(material, Phong) else gloss_of(material.roughness)
    rings = 64 if gloss < gloss_of(0.45) else 192 if gloss_of(0.28) < gloss < _MIRROR_GLOSS else 128
    shader = shader_of(material, rings)
    if gloss < _MIRROR_GLOSS:
        return ball_picture(shader.render(turn(light, camera, rings)), size)
    # A mirror shows more than the polar grid holds, so look its reflection up in the map itself.
    diffuse = light.new_zeros(1, 1, rings, 2 * rings)
    if shader.diffuse.gain_out.any():
        diffuse = shader.diffuse.render(turn(light, camera, rings)).clamp(min=0)
    matte, coverage = ball_picture(diffuse, size)
    samples = max(1, min(3, 1536 // size))
    radius, phi = disc_coordinates(samples * size)
    theta = mirrored_angle(radius)
    source = shrink(light, min(light.shape[-2], 2 * size))
    seen = look_up(source, *angles_of(rotate(camera, directions_at(theta, phi))))
    reflectance = look_up(shader.specular.albedo().expand(-1, -1, -1, 2), theta, phi)
    return matte + block_means(seen * reflectance, samples, samples), coverage
