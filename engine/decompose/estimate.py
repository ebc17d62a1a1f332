"""What a method returns for one ball."""

from dataclasses import dataclass

from torch import Tensor

from ..capture.probe import Probe
from ..materials import Phong, Principled
from ..shading.renderer import Shader, principled_shader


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
    published: bool = False  # whether the map is to be this light as it stands, with no detail from the picture
    phong: Phong | None = None  # if the method estimates these values itself

    @property
    def roughness(self) -> float:
        return float(self.material[0, 4])

    @property
    def metallic(self) -> float:
        return float(self.material[0, 3])

    @property
    def principled(self) -> Principled:
        return Principled.from_values(self.material[0].tolist())

    def shader(self, rings: int | None = None) -> Shader:
        return principled_shader(self.material, rings or self.probe.rings, self.probe.spread)


def is_mirror(material: Tensor) -> bool:
    """Whether the ball's picture is, near enough, the light itself."""
    return bool(material[0, 3] == 1 and material[0, 4] < 0.15)
