"""What a method returns for one ball."""

from dataclasses import dataclass, replace

from torch import Tensor

from ..capture.probe import Probe
from ..materials import Phong, Principled
from ..shading.renderer import Shader, principled_shader, shader_of

_METAL = 0.85


@dataclass(frozen=True)
class Estimate:
    probe: Probe  # with the camera's curve undone, and blemishes weighted down
    light: Tensor  # polar, at the probe's rings
    material: Tensor  # (1, 6), as `principled_shader` takes it
    up: Tensor  # (3,): the world's up axis in the camera's frame
    tone: Tensor  # (1, 2): the curve that was undone
    blemished: float = 0.0  # the share of the ball that is not its material
    glassy: float = 0.0  # the probability that it is glass
    pinned: bool = False  # whether the material is known, and so fixes the light's level and colour
    sunless: bool = False  # whether the light's brightest spots are only guesses, and not to become lamps
    haze: float = 0.0  # of a mirror: reported, but not fitted, since taking it from the picture would crush the map
    published: bool = False  # whether the map is to be this light as it stands, with no detail from the picture
    phong: Phong | None = None  # if the method estimates these values itself
    phong_like: bool = False  # whether they describe the ball better than `material` does
    drawn_as_phong: bool = False  # only while the light is being fitted to such a ball

    @property
    def roughness(self) -> float:
        return float(self.material[0, 4])

    @property
    def metallic(self) -> float:
        return float(self.material[0, 3])

    @property
    def metal(self) -> bool:
        """Whether its reflection is nearly all that it shows."""
        return self.metallic > _METAL

    @property
    def principled(self) -> Principled:
        return replace(Principled.from_values(self.material[0].tolist()), metallic=round(self.metallic - self.haze, 3))

    def shader(self, rings: int | None = None) -> Shader:
        if self.phong and self.drawn_as_phong:
            return shader_of(self.phong, rings or self.probe.rings, self.probe.spread)
        return principled_shader(self.material, rings or self.probe.rings, self.probe.spread)


def is_mirror(material: Tensor) -> bool:
    """Whether the ball's picture is, near enough, the light itself."""
    return bool(material[0, 3] > _METAL and material[0, 4] < 0.15)
