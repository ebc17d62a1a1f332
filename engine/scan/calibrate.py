"""Unknown lights: the network's guess, made to fit the pictures.

Shading gives the lights only up to a 3 x 3 matrix. That is settled by three things which hold for the true one:
a highlight's normal is halfway to its light, neighbours mostly share their albedo, and the normals form a surface.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from ..device import network_device
from ..least_squares import minimise
from ..weights import trained
from .checks import misfits, samples, tints
from .default import default_maps
from .lambert import albedo, dot, halfway, robust_fit, solve, typical, unit
from .light_net import SIZE, LightNet
from .stack import View, squared

_PAIRS = 4000
_SCATTER = 0.12  # radians, of the normals in a highlight that is half trusted
# How many independent observations each cue counts for.
_GUESS, _SHINE, _ALBEDO, _CURL = 3.0, 6.0, 10.0, 200.0


def calibrate(view: View) -> tuple[Tensor, Tensor]:
    """Directions (3, L) and coloured intensities (3, L)."""
    values, usable = samples(view)
    colours = tints(values)
    grey = (values / colours[..., None]).mean(0)
    balanced = view.values / colours[..., None, None]
    guess = _guess(View(balanced, view.clipped, view.mask))
    if len(grey) > 3:
        white = View(balanced, view.clipped, view.whole.float())
        lights = _polish(unit(_normals(white, guess)), grey, usable, guess)
        guess = _settle(view.whole, values, lights, _normals(white, lights), guess) @ lights
    strength = guess.norm(dim=0).clamp(min=1e-3)
    return unit(torch.cat([guess[:2], guess[2:].clamp(min=1e-6)])), colours * strength / strength.median()


def factorise(grey: Tensor, usable: Tensor, start: Tensor) -> tuple[Tensor, Tensor, float]:
    """Scaled lights (3, L) and normals (3, P) that explain the values, and their misfit."""
    lights = start
    for _ in range(6):
        strength = lights.norm(dim=0).clamp(min=1e-3)[:, None]
        normals, weight = robust_fit(grey / strength, lights[..., None] / strength, usable, 2)
        lights = _fit_lights(grey, normals, weight, start)
    matte = dot(normals[:, None], lights[..., None]).clamp(min=0)
    strength = lights.norm(dim=0).clamp(min=1e-3)[:, None]
    return lights, normals, float(misfits(grey / strength, matte / strength).median())


def _fit_lights(grey: Tensor, normals: Tensor, weight: Tensor, start: Tensor) -> Tensor:
    level = typical(grey)
    weight = weight * level / (level + 0.3 * level.median())
    # Three made-up pixels hold each light to its start in any direction that a flat surface leaves open.
    hold, axes = (2e-4 * weight.sum(1) + 1e-6).expand(3, -1), torch.cat([normals / level, torch.eye(3)], 1)
    return solve(torch.cat([(grey / level).T, start]), axes[..., None], torch.cat([weight.T, hold]))


def _normals(view: View, lights: Tensor) -> Tensor:
    """The network's, scaled by albedo (3, P). Gloss bends a matte fit's normals too much to settle the matrix by."""
    even = View(view.values / lights.norm(dim=0).clamp(min=1e-3)[:, None, None], view.clipped, view.mask)
    maps = default_maps(even, unit(lights))[:, view.mask > 0]
    return maps[:3] * maps[3:6].mean(0).clamp(min=1e-4 * float(maps[3:6].mean()))


def _polish(normals: Tensor, grey: Tensor, usable: Tensor, lights: Tensor) -> Tensor:
    """Fit each light to the normals, away from its highlight."""
    strength, start, level = lights.norm(dim=0).clamp(min=1e-3), lights, typical(grey)
    prior = robust_fit(grey / strength[:, None], unit(lights)[..., None], usable, 2)[1]
    for _ in range(3):
        shading = dot(normals[:, None], lights[..., None]).clamp(min=0)
        colour = albedo(grey[None], shading, prior)
        matte = (shading > 0.1 * strength[:, None]) & (dot(normals[:, None], halfway(unit(lights))[..., None]) < 0.95)
        weight = prior * (matte / (1 + ((grey - colour * shading) / (0.1 * level)).square()) + 1e-3)
        lights = _fit_lights(grey, normals * colour, weight, start)
    return lights


def _guess(view: View) -> Tensor:
    """Scaled lights (3, L): the mean of the network's answers for the pictures' four flips."""
    pictures, mask = (part.to(network_device()) for part in squared(view, SIZE))
    network = trained("scan-lights", LightNet, network_device())
    directions, logs = torch.zeros(len(pictures), 3), torch.zeros(len(pictures))
    for flips in ((), (-1,), (-2,), (-1, -2)):
        found, log_intensity = (part[0].cpu() for part in network(pictures.flip(flips)[None], mask.flip(flips)[None]))
        found = found * torch.tensor([-1 if -1 in flips else 1, -1 if -2 in flips else 1, 1])
        if (found * directions)[:, :2].sum() < 0:  # it took the bumps for dents this time
            found[:, :2] *= -1
        directions, logs = directions + found, logs + log_intensity / 4
    return unit(directions.T) * (logs - logs.median()).exp()


def _settle(whole: Tensor, values: Tensor, lights: Tensor, normals: Tensor, guess: Tensor) -> Tensor:
    """The matrix that turns these lights into the true ones."""
    spots, shine = _highlights(values, lights, normals)
    first, second = _neighbours(whole, values)
    corner = F.pad(_numbered(whole), (0, 2, 0, 2), value=-1)
    cells = torch.stack([corner[:-2, :-2], corner[:-2, 2:], corner[2:, :-2], corner[2:, 2:]]).flatten(1)
    cells = cells[:, (cells >= 0).all(0)]
    cells = cells[:, :: 1 + cells.shape[1] // _PAIRS]

    def matrix(unknowns: Tensor) -> Tensor:
        return torch.linalg.matrix_exp(unknowns.view(-1, 3, 3))

    def residuals(unknowns: Tensor) -> Tensor:
        scaled, bent = (matrix(unknowns) @ lights).transpose(0, 1), (matrix(-unknowns).mT @ normals).transpose(0, 1)
        facing, log_albedo = unit(bent), 0.5 * (dot(bent, bent) + 1e-20).log()
        log_strength = 0.5 * (dot(scaled, scaled) / dot(guess, guess) + 1e-9).log()
        a, b, c, d = facing[..., cells].unbind(2)
        n, across, up = a + b + c + d, b - a + d - c, a - c + b - d
        twists = n[2] * up[0] - n[0] * up[2], n[2] * across[1] - n[1] * across[2]
        bends = n[2] * across[0] - n[0] * across[2], n[2] * up[1] - n[1] * up[2]
        curl = (twists[0] - twists[1]) * (torch.stack([*twists, *bends]).square().sum(0) + 0.02).rsqrt()
        shining = unit((matrix(-unknowns).mT @ spots).transpose(0, 1))
        terms = [
            (unit(scaled) - unit(guess)[:, None]).transpose(0, 1).flatten(1) * (_GUESS / lights.shape[1]) ** 0.5 / 0.08,
            _robust((log_strength - log_strength.mean(1, keepdim=True))[:, None], 0.1, _GUESS / 2),
            _robust((shining - halfway(unit(scaled))).transpose(0, 1), 0.03, _SHINE, shine),
            _robust((log_albedo[:, first] - log_albedo[:, second])[:, None], 0.04, _ALBEDO),
            _robust(curl[:, None], 0.15, _CURL),
        ]
        return torch.cat(terms, 1)

    return matrix(minimise(residuals, torch.zeros(9), torch.full((9,), 0.3), 15)[0])[0]


def _robust(errors: Tensor, tolerance: float, worth: float, weights: Tensor | float = 1.0) -> Tensor:
    """Errors (B, C, N) as residuals (B, C * N) whose squares add up to a Cauchy cost."""
    squares = (errors / tolerance).square().sum(1, keepdim=True) + 1e-6
    return (
        errors / tolerance * (squares.log1p() / squares * weights * worth / max(1, errors.shape[2])).sqrt()
    ).flatten(1)


def _highlights(values: Tensor, lights: Tensor, normals: Tensor) -> tuple[Tensor, Tensor]:
    """Each picture's mean normal (3, L) where it most outshines the matte fit, and how sure that is (L,)."""
    grey, strength = values.mean(0), lights.norm(dim=0).clamp(min=1e-3)[:, None]
    bright, facing = normals.norm(dim=0), unit(normals)
    excess = (grey / strength - dot(normals[:, None], unit(lights)[..., None])) / (bright + bright.median())
    # A mirror image of a highlight, in a hollow, is far from any normal that could have one.
    excess = excess * (dot(facing[:, None], halfway(unit(lights))[..., None]) > 0.93)
    peak = excess.topk(min(2, excess.shape[1]), 1).values.mean(1, keepdim=True).clamp(min=1e-6)
    weight = (excess / peak - 0.3).clamp(0, 1) + 1e-12
    middle = facing @ weight.T / weight.sum(1)
    scatter = 2 * (1 - middle.norm(dim=0)).clamp(min=0)
    return middle, peak[:, 0].square() / (peak[:, 0].square() + 0.3**2) / (1 + scatter / _SCATTER**2)


def _numbered(whole: Tensor) -> Tensor:
    """Each cell's index among the samples, and -1 for the others."""
    return torch.full(whole.shape, -1).masked_scatter(whole, torch.arange(int(whole.sum())))


def _neighbours(whole: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
    """Pairs of cells that are near each other and of one hue."""
    places, generator = whole.nonzero(), torch.Generator().manual_seed(0)
    first = torch.randint(len(places), (2 * _PAIRS,), generator=generator)
    there = places[first] + (torch.randn(2 * _PAIRS, 2, generator=generator) * len(places) ** 0.5 / 8).long()
    second = _numbered(whole)[there[:, 0].clamp(0, len(whole) - 1), there[:, 1].clamp(0, whole.shape[1] - 1)]
    hue = F.normalize(values.median(1).values, dim=0)
    alike = (second >= 0) & ((hue[:, first] - hue[:, second]).norm(dim=0) < 0.04)
    return first[alike], second[alike]
