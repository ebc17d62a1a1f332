"""What happens between a perfect ball and its photograph: marks, a loose outline, glare, noise, a curve, 8 bits."""

import io
import math
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from PIL import Image
from torch import Tensor

from delight_engine.capture.photo import CLIPPED_FROM
from delight_engine.capture.srgb import decode_srgb, encode_srgb
from delight_engine.capture.tone import apply_tone, undo_tone
from delight_engine.drawing import as_image
from delight_engine.shading.disc import mirrored_angle, plane
from delight_engine.shading.resample import look_up

from .lights import log_uniform, random_tint


@dataclass(frozen=True)
class Shot:
    """A square picture whose edges the ball nominally touches. Maps are (1, C, size, size)."""

    pixels: Tensor
    clipped: Tensor
    mask: Tensor
    blemish: Tensor  # where something other than the ball's material shows
    exposure: float  # from the scene's radiance to the picture's, once the curve is undone
    toned: bool  # whether the engine would suspect a curve
    tone: Tensor  # (1, 2)


def photograph(rng: Generator, ball: Tensor, matte: Tensor, light: Tensor, metal: bool, size: int) -> Shot:
    """Photograph a ball, given its polar picture, a white matte ball's, and the light."""
    real = rng.random() < 0.55  # the others are renders and careful brackets
    x, y = plane(size)
    if real:
        slack = rng.choice([0.003, 0.01, 0.025], p=[0.5, 0.35, 0.15])
        scale = 1 + rng.normal(0, slack)
        x, y = x * scale + rng.normal(0, slack / 2), y * scale + rng.normal(0, slack / 2)
    radius, phi = torch.hypot(x, y), torch.atan2(y, x)
    theta = mirrored_angle(radius)
    pixels = look_up(ball, theta, phi)
    blemish = ((radius - 1) * size / 2 + 0.5).clamp(0, 1)[None, None]
    behind = light[..., -int(rng.integers(1, 8)), :, None].mT.expand(-1, -1, 2, -1)
    pixels = torch.lerp(pixels, look_up(behind, theta, phi) if real else torch.zeros(()), blemish)

    if real and not metal and rng.random() < 0.5:  # uneven paint
        pixels = pixels * (1 + _clouds(rng, size, 48) * log_uniform(rng, 0.003, 0.04))
    if real and rng.random() < (0.2 if metal else 0.45):
        lit = look_up(matte, theta, phi)
        for _ in range(rng.integers(1, 3)):
            mark, paint = _mark(rng, x, y, metal)
            pixels, blemish = torch.lerp(pixels, lit * paint, mark), torch.maximum(blemish, mark)
    if real and rng.random() < 0.4:  # glare in the lens
        glare = F.interpolate(gaussian_blur(F.avg_pool2d(pixels, 2), rng.uniform(1, 3)), size, mode="bilinear")
        pixels = torch.lerp(pixels, glare, log_uniform(rng, 0.002, 0.03))
    if real and rng.random() < 0.3:  # dust on the ball and haze in the lens lift the blacks
        pixels = pixels + pixels[..., ::4, ::4].median() * log_uniform(rng, 0.01, 0.3)
    if real and rng.random() < 0.25:  # defocus
        pixels = gaussian_blur(pixels, rng.uniform(0.4, 1.1))

    mask = _mask(rng, x, y)
    if rng.random() < (0.75 if real else 0.42):
        return _eight_bits(rng, pixels, mask, blemish, real)
    if rng.random() < 0.8:
        pixels = _noisy(rng, pixels, log_uniform(rng, 0.001, 0.04), float(pixels.mean()) * log_uniform(rng, 1e-4, 5e-3))
    return Shot(pixels, torch.zeros_like(pixels), mask, blemish, 1.0, False, torch.zeros(1, 2))


def _eight_bits(rng: Generator, pixels: Tensor, mask: Tensor, blemish: Tensor, real: bool) -> Shot:
    toned = rng.random() < (0.9 if real else 0.65)
    tone = torch.zeros(1, 2)
    if toned and real and rng.random() < 0.75:
        tone = torch.tensor([[rng.uniform(0, 0.4), rng.uniform(0.3, 2.5)]])
    brightest = pixels[0, :, ::2, ::2].amax(0)[blemish[0, 0, ::2, ::2] < 0.5]
    white = float(brightest.quantile(1 - log_uniform(rng, 0.002, 0.2))) * rng.choice(
        [1, rng.uniform(1, 3)], p=[0.6, 0.4]
    )
    white = max(white, float(brightest.mean()) * log_uniform(rng, 0.05, 1.5))
    exposure = float(undo_tone(torch.ones(1, 1, 1, 1), tone)) / white
    exposed = _noisy(rng, pixels * exposure, log_uniform(rng, 0.001, 0.02), log_uniform(rng, 2e-5, 1e-3))
    if real and rng.random() < 0.35:  # a camera's look: richer colours and deeper blacks
        exposed = torch.lerp(exposed.mean(1, keepdim=True), exposed, rng.uniform(1, 1.15)) - rng.uniform(0, 0.002)
    encoded = encode_srgb(apply_tone(exposed, tone) if tone.any() else exposed)
    if toned and pixels.shape[-1] >= 128 and rng.random() < 0.5:
        encoded = _through_jpeg(encoded, int(rng.integers(88, 100)))
    elif rng.random() < 0.3:  # a larger JPEG, reduced, keeps only its softer colour
        grey = encoded.mean(1, keepdim=True)
        encoded = (grey + gaussian_blur(encoded - grey, rng.uniform(0.4, 1))).clamp(0, 1)
    # A larger picture averages its steps away.
    levels = 255 * rng.choice([1, 3])
    stored = decode_srgb((encoded * levels).round() / levels)
    return Shot(stored, (stored > CLIPPED_FROM).float(), mask, blemish, exposure, toned, tone)


def _through_jpeg(encoded: Tensor, quality: int) -> Tensor:
    file = io.BytesIO()
    as_image(encoded[0]).save(file, "JPEG", quality=quality)
    return torch.from_numpy(np.array(Image.open(file))).permute(2, 0, 1)[None] / 255


def _mark(rng: Generator, x: Tensor, y: Tensor, metal: bool) -> tuple[Tensor, Tensor]:
    """A speck, a stand, a label or a pattern all over: its coverage and its matte colour."""
    paint = rng.choice([0.03, rng.uniform(0, 0.8), 0.8]) * random_tint(rng, 0.15)
    kind = rng.random()
    if kind < 0.17:
        return ((rng.uniform(0.1, 0.3) - _clouds(rng, len(x), 20).abs()) * 15).clamp(0, 1), paint
    if kind < 0.55 and not metal:
        ink = ((0.2 - _clouds(rng, len(x), 24).abs()) * 15).clamp(0, 1) * float(rng.random() < 0.7)
        return _blob(rng, x, y, rng.uniform(0.2, 0.5), 1.5), paint * (1 - 0.97 * ink)
    return _blob(rng, x, y, log_uniform(rng, 0.03, 0.25), rng.choice([1.5, 8])), paint


def _mask(rng: Generator, x: Tensor, y: Tensor) -> Tensor:
    """Stands and fingers painted out, a frame that cuts the ball, or a rim that was not seen."""
    mask = torch.ones(1, 1, *x.shape)
    if rng.random() < 0.15:
        for _ in range(rng.integers(1, 4)):
            mask = mask * (1 - _blob(rng, x, y, rng.uniform(0.08, 0.5), rng.choice([1.5, 8])))
    if rng.random() < 0.04:
        angle = rng.uniform(0, 7)
        mask = mask * (x * math.cos(angle) + y * math.sin(angle) < rng.uniform(0.5, 0.95))
    if rng.random() < 0.15:
        mask = mask * (torch.hypot(x, y) < rng.uniform(0.88, 0.99))
    return mask


def _blob(rng: Generator, x: Tensor, y: Tensor, radius: float, thinnest: float) -> Tensor:
    away, towards, turn = math.sqrt(rng.uniform(0, 1.1)), rng.uniform(0, 7), rng.uniform(0, 7)
    x, y = x - away * math.cos(towards), y - away * math.sin(towards)
    along, across = x * math.cos(turn) + y * math.sin(turn), y * math.cos(turn) - x * math.sin(turn)
    distance = torch.hypot(along, across * rng.uniform(1, thinnest))
    return ((radius - distance) * len(x) / 2 + 0.5).clamp(0, 1)[None, None]


def _clouds(rng: Generator, size: int, most_cells: int) -> Tensor:
    cells = int(rng.integers(8, most_cells))
    return F.interpolate(_normal(rng, (1, 1, cells, cells)), size, mode="bicubic")


def _noisy(rng: Generator, pixels: Tensor, relative: float, absolute: float) -> Tensor:
    noise = _normal(rng, (1, int(rng.choice([1, 3])), *pixels.shape[2:]))
    return (pixels + noise * (relative * pixels + absolute)).clamp(min=0)


def _normal(rng: Generator, shape: tuple[int, ...]) -> Tensor:
    return torch.randn(shape, generator=torch.Generator().manual_seed(int(rng.integers(2**62))))


def gaussian_blur(pixels: Tensor, sigma: float) -> Tensor:
    steps = torch.arange(pixels.shape[-1])
    matrix = (-0.5 * ((steps - steps[:, None]) / sigma).square()).clamp(min=-30).softmax(1)
    return matrix @ pixels @ matrix.T
