"""A bracket's exposures and the camera's response, from the frames' pixels and their tags."""

import math
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor

from ..errors import DeLightError
from .tone import MID_GREY

# The response is the file's own curve times a correction, which is piecewise linear in log value between these.
_DARKEST, _BRIGHTEST, _KNOTS = 0.002, 0.95, 14
_STOP = math.log(2)
_MOST_SPOTS = 6000  # for each pair of frames
_LEAST_EVIDENCE = 1.0  # a couple of good spots, or a dozen on edges


@dataclass(frozen=True)
class Spots:
    """A frame's values at a list of places on the ball."""

    values: Tensor  # NaN where the frame does not show one
    even: Tensor  # whether it is away from edges


@dataclass(frozen=True)
class Response:
    exposures: list[float]  # of each frame, darkest first, with 1 for the best exposed
    correction: Tensor  # (knots,), in logarithms
    tagged: bool  # whether the tags gave the exposures
    disputed: bool  # whether the pixels overruled a tag

    def linearise(self, stored: Tensor) -> Tensor:
        if not self.correction.any():
            return stored
        index, share = _between_knots(stored)
        return stored * torch.lerp(self.correction[index], self.correction[index + 1], share).exp()


def fit_response(samples: list[Spots], tags: list[float | None], limited: bool, curved: bool) -> Response:
    """`samples` are the same spots in each frame, darkest frame first."""
    pairs = [_pair(dark, bright, limited) for dark, bright in pairwise(samples)]
    # Solved at once, both would shrink towards a flat response and no gaps, which fits perfectly. So they alternate.
    correction = torch.zeros(_KNOTS)
    gaps = _gaps(pairs, correction)
    for _ in range(4 if curved else 0):
        correction = _mid_tones_kept(_fit_correction(pairs, gaps))
        gaps = _gaps(pairs, correction)

    tagged = disputed = False
    if all(tags):
        claimed = torch.tensor([float(tag or 1) for tag in tags]).log().diff()
        # Pixels give the gaps only up to the curve's contrast, so the tags may stretch them, all alike.
        stretches = (claimed / gaps)[gaps > 0.7 * _STOP]
        stretches = stretches[(stretches > 0.55) & (stretches < 1.3)]
        gaps = gaps * (stretches.median() if curved and len(stretches) else 1)
        tolerance = 0.2 * _STOP + 0.15 * gaps if curved else 0.05 * _STOP
        agreed = torch.where(gaps.isnan(), claimed > 0, (claimed - gaps).abs() < tolerance)
        tagged, disputed = bool(agreed.any()), bool((~agreed & ((claimed - gaps).abs() > 0.7 * _STOP)).any())
        gaps = torch.where(agreed, claimed, gaps)
        correction = _fit_correction(pairs, gaps) if curved else correction
    else:
        gaps = _on_the_dial(gaps)
    if len(gaps) and gaps.isnan().all():
        raise DeLightError("the bracket's frames share no well-exposed part, and EXIF does not give their exposures")
    # At the dark end of a bracket of the sun, neighbours may share only black and white. Brackets have even steps.
    levels = torch.cat([torch.zeros(1), torch.where(gaps.isnan(), gaps.nanmedian(), gaps).cumsum(0)])
    return Response((levels - levels[_best_exposed(samples, limited)]).exp().tolist(), correction, tagged, disputed)


def _on_the_dial(gaps: Tensor) -> Tensor:
    """Cameras step in thirds of a stop. If every gap is near one, take that: small errors add up along a bracket."""
    thirds = (gaps / _STOP * 3).round() * _STOP / 3
    return gaps if ((gaps - thirds).abs() > 0.1 * _STOP).any() else thirds


def _best_exposed(samples: list[Spots], limited: bool) -> int:
    if not limited:
        return len(samples) // 2
    return int(torch.stack([((spots.values + 1e-3) / MID_GREY).log().nanmean().abs() for spots in samples]).argmin())


def _between_knots(stored: Tensor) -> tuple[Tensor, Tensor]:
    # Roots crowd the knots towards white, where a shoulder bends fastest.
    position = (stored.clamp(_DARKEST, _BRIGHTEST) ** 0.3 - _DARKEST**0.3) / (_BRIGHTEST**0.3 - _DARKEST**0.3)
    position = (position * (_KNOTS - 1)).clamp(0, _KNOTS - 1.001)
    return position.long(), position.frac()


def _basis(stored: Tensor) -> Tensor:
    index, share = _between_knots(stored)
    return torch.lerp(torch.eye(_KNOTS)[index], torch.eye(_KNOTS)[index + 1], share[:, None])


@dataclass(frozen=True)
class _Pair:
    """The spots that two neighbouring frames both expose well."""

    log_ratio: Tensor  # bright over dark
    basis: Tensor  # (spots, knots): what the correction adds to that ratio
    weight: Tensor
    even: Tensor


def _pair(first: Spots, second: Spots, limited: bool) -> _Pair:
    dark, bright = first.values, second.values
    low, high = (_DARKEST, 0.9) if limited else (0.0, 0.98 * float(bright.nan_to_num().max()))
    usable = (torch.minimum(dark, bright) > low) & (torch.maximum(dark, bright) < high)
    # Choosing by the dark value alone would keep the spots that noise had raised.
    usable = (usable & (bright > 1.5 * low * (bright / dark)[usable].median())).nonzero()[:, 0]
    usable = usable[:: 1 + len(usable) // _MOST_SPOTS]
    dark, bright = dark[usable], bright[usable]
    # Dark spots are noisy, and on an edge misalignment would pass for exposure.
    weight = (dark / (dark + (0.01 if limited else 0.1 * dark.median()))).square()
    even = first.even[usable] & second.even[usable]
    return _Pair((bright / dark).log(), _basis(bright) - _basis(dark), weight * torch.where(even, 1, 0.1), even)


def _gaps(pairs: list[_Pair], correction: Tensor) -> Tensor:
    """The logarithm of each step in exposure, as a weighted median. NaN where too few spots tell it."""
    gaps = torch.full((len(pairs),), torch.nan)
    for index, pair in enumerate(pairs):
        if pair.weight.sum() > _LEAST_EVIDENCE:
            ratios, order = (pair.log_ratio + pair.basis @ correction).sort()
            quartiles = pair.weight.sum() * torch.tensor([0.25, 0.5, 0.75])
            low, median, high = ratios[torch.searchsorted(pair.weight[order].cumsum(0), quartiles)]
            # The fringe of a sun is all edge and JPEG ringing. It counts only if it agrees with itself.
            if pair.weight[pair.even].sum() > 10 * _LEAST_EVIDENCE or high - low < 0.25 * _STOP < low:
                gaps[index] = median
    return gaps


def _fit_correction(pairs: list[_Pair], gaps: Tensor) -> Tensor:
    """Robust least squares, with a smooth curve that leaves mid grey alone. Near-equal frames say nothing of it."""
    wide = [(pair, gap) for pair, gap in zip(pairs, gaps, strict=True) if gap > 0.5 * _STOP]
    correction, knots = torch.zeros(_KNOTS), torch.eye(_KNOTS)
    if not wide:
        return correction
    rows = torch.cat([pair.basis for pair, _ in wide])
    targets = torch.cat([gap - pair.log_ratio for pair, gap in wide])
    weights = torch.cat([pair.weight / (pair.weight.sum() + 30) for pair, _ in wide])
    prior = torch.cat([0.05 * knots.diff(2, 0), 0.005 * knots, _basis(torch.tensor([MID_GREY]))])
    for tolerance in (1.0, 0.3, 0.1, 0.1):
        weighted = rows.T * (weights / (1 + ((rows @ correction - targets) / tolerance).square()))
        correction = torch.linalg.solve(weighted @ rows + prior.T @ prior, weighted @ targets)
    return correction


def _mid_tones_kept(correction: Tensor) -> Tensor:
    """The same response raised to the power that gives it the file's own contrast in the mid tones."""
    span = torch.tensor([0.03, MID_GREY])
    contrast = 1 + (_basis(span) @ correction).diff() / span.log().diff()
    at_knots = (torch.linspace(_DARKEST**0.3, _BRIGHTEST**0.3, _KNOTS) ** (1 / 0.3) / MID_GREY).log()
    return (at_knots + correction) / contrast.clamp(0.5, 2) - at_knots
