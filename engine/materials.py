"""A ball's material, in the two models that a result holds. Plain numbers, so that the add-on can read them."""

from dataclasses import dataclass
from typing import Any, Self

Color = tuple[float, float, float]


@dataclass(frozen=True)
class Principled:
    """Values for Blender's Principled BSDF. Its other sockets keep their defaults."""

    base_color: Color
    metallic: float
    roughness: float
    specular_level: float = 0.5

    def values(self) -> list[float]:
        return [*self.base_color, self.metallic, self.roughness, self.specular_level]

    @classmethod
    def from_values(cls, values: list[float]) -> Self:
        red, green, blue, metallic, roughness, level = (round(value, 5) for value in values)
        return cls((red, green, blue), metallic, roughness, level)

    def sockets(self) -> dict[str, Any]:
        return {
            "Base Color": [*self.base_color, 1.0],
            "Metallic": self.metallic,
            "Roughness": self.roughness,
            "Specular IOR Level": self.specular_level,
        }

    @classmethod
    def from_sockets(cls, sockets: dict[str, Any]) -> Self:
        others = sockets["Metallic"], sockets["Roughness"], sockets.get("Specular IOR Level", 0.5)
        return cls.from_values([float(value) for value in (*sockets["Base Color"][:3], *others)])

    def reference(self) -> str | None:
        """`chrome` or `grey` if this looks like one of the two balls that are shot on set."""
        darkest, brightest = min(self.base_color), max(self.base_color)
        if self.metallic > 0.5 and self.roughness <= 0.14 and darkest > 0.8 * brightest > 0.14:
            return "chrome"
        if self.metallic < 0.5 and self.roughness >= 0.3 and darkest > 0.7 * brightest > 0.04 and darkest < 0.65:
            return "grey"
        return None


@dataclass(frozen=True)
class Phong:
    """f = diffuse / pi + specular (gloss + 1) / (2 pi) (r . wo)^gloss / (n . wi)"""

    diffuse: Color
    specular: Color
    gloss: float

    def values(self) -> list[float]:
        return [*self.diffuse, *self.specular, self.gloss]

    @classmethod
    def from_values(cls, values: list[float]) -> Self:
        dr, dg, db, sr, sg, sb, gloss = (round(float(value), 5) for value in values)
        return cls((dr, dg, db), (sr, sg, sb), gloss)

    def as_principled(self) -> Principled:
        """The nearest in look: a metal if the lobe reflects more than the diffuse part and than any coat could."""
        lobe, roughness = sum(self.specular) / 3, roughness_of(self.gloss)
        if lobe > max(0.15, sum(self.diffuse) / 3):
            colour = [min(1.0, a + b) for a, b in zip(self.diffuse, self.specular, strict=True)]
            return Principled.from_values([*colour, 1, roughness, 0.5])
        return Principled.from_values([*(min(1.0, a) for a in self.diffuse), 0, roughness, min(1.0, lobe / 0.08)])


# Between polished steel (0.6) and aluminised glass (0.85), so either is within a third of a stop.
CHROME = Principled((0.7, 0.7, 0.7), 1.0, 0.0)
GREY = Principled((0.18, 0.18, 0.18), 0.0, 0.7, 0.25)
KNOWN_BALLS = {"chrome": CHROME, "grey": GREY}

MAX_GLOSS = 1e5


def gloss_of(roughness: float) -> float:
    """The Phong exponent whose lobe is as wide, head-on, as a Beckmann lobe of this roughness."""
    return min(MAX_GLOSS, max(1.0, 0.5 / max(roughness, 1e-3) ** 4 - 0.5))


def roughness_of(gloss: float) -> float:
    return float((2 * gloss + 1) ** -0.25)
