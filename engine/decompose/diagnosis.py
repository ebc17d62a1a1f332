"""How far a result can be trusted, in an artist's words."""

from dataclasses import replace

from torch import Tensor

from ..capture.probe import Probe
from ..capture.shoot import Subject
from ..shading.directions import mean
from .estimate import Estimate
from .refine import misfit

_SMALL_RADIUS = 24
_MOSTLY_CLIPPED = 0.3
_POOR_FIT = 0.2
_BLEMISHED = 0.15
_GLASSY = 0.96  # chrome in some rooms comes close
_MATTE_ROUGHNESS = 0.45


def warnings_for(subject: Subject, estimate: Estimate, render: Tensor, gives_light: bool) -> list[str]:
    """`gives_light` is whether the map's detail comes from this ball."""
    warnings, probe, radius = [], estimate.probe, subject.cutout.ball.radius
    if radius < _SMALL_RADIUS:
        warnings.append(f"The ball is only {2 * radius:.0f} pixels wide, too small for detail. Move closer or zoom in.")
    clipped = float(mean(probe.clipped.mean(1) * probe.weight) / mean(probe.weight))
    if clipped > _MOSTLY_CLIPPED:
        warnings.append(
            f"{clipped:.0%} of the ball is clipped to white, so the bright light is a guess. Expose darker, or bracket."
        )
    # Clear glass passes for chrome, and for nothing else.
    glass = estimate.glassy > _GLASSY and not subject.rendered and estimate.principled.reference() == "chrome"
    if glass or estimate.blemished > _BLEMISHED or _body_misfit(probe, render) > _POOR_FIT:
        warnings.append(
            "The ball does not look like one opaque material. Glass, a pattern, a clear coat or a wrong circle does "
            "this. The light may be wrong. Mask the marks, or use a plain ball."
        )
    if gives_light and estimate.roughness > _MATTE_ROUGHNESS + 0.15 * estimate.metallic:
        warnings.append(
            "The ball is matte. The light's direction and softness are measured, but the reflections in the map are "
            "a guess. Add a chrome ball for those."
        )
    return warnings


def _body_misfit(probe: Probe, render: Tensor) -> float:
    """Without the peak of a sun's highlight, which on plain paint can be most of the misfit."""
    ceiling = 10 * mean(probe.radiance * probe.weight).mean()
    return misfit(replace(probe, radiance=probe.radiance.clamp(max=ceiling)), render.clamp(max=ceiling))
