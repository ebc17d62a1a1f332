"""What happens between a perfect ball and its photograph: marks, a loose outline, glare, noise, a curve, 8 bits."""

from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from delight_engine.capture.photo import CLIPPED_FROM
from delight_engine.capture.srgb import decode_srgb, encode_srgb
from delight_engine.capture.tone import apply_tone, undo_tone
from delight_engine.shading.disc import mirrored_angle, plane
from delight_engine.shading.resample import look_up

from .dice import Chosen, Dice
from .jpeg import through_jpeg
from .marks import clouds, marked, random_mask


@dataclass(frozen=True)
class Shots:
    """Square pictures whose edges the ball nominally touches. Maps are (B, C, size, size)."""

    pixels: Tensor
    clipped: Tensor
    mask: Tensor
    blemish: Tensor  # where something other than the ball's material shows
    exposure: Tensor  # (B, 1, 1, 1): from the scene's radiance to the picture's, once the curve is undone
    toned: Tensor  # (B,): whether the engine would suspect a curve
    tone: Tensor  # (B, 2)


def photograph(
    dice: Dice, ball: Tensor, matte: Tensor, light: Tensor, metal: Chosen, phong: Chosen, size: int
) -> Shots:
    """Photograph balls, given their polar pictures, a white matte ball's, and the lights."""
    real = dice.chance(np.where(phong, 0.15, 0.6))  # the others are renders and careful brackets
    slack = dice.each(real) * dice.choice(0.003, 0.01, 0.025, odds=(0.5, 0.35, 0.15))
    xy = plane(size).to(ball) * (1 + slack * dice.normal(0, 1)) + slack * dice.normal(0, 0.5, 2)
    radius, phi = torch.hypot(xy[:, 0], xy[:, 1]), torch.atan2(xy[:, 1], xy[:, 0])
    theta, outside = mirrored_angle(radius), ((radius[:, None] - 1) * size / 2 + 0.5).clamp(0, 1)
    behind = light[:, :, None, -int(dice.rng.integers(1, 8))].expand(-1, -1, 2, -1) * dice.each(real)
    pixels = torch.lerp(look_up(ball, theta, phi), look_up(behind, theta, phi), outside)

    layers = torch.cat([dice.for_some(real & ~metal & dice.chance(0.5), _uneven_paint, pixels), outside], 1)
    lit, spoilt = look_up(matte, theta, phi), real & dice.chance(np.where(metal, 0.2, 0.45))
    for chosen in (spoilt, spoilt & dice.chance(0.5)):
        layers = dice.for_some(chosen, marked, layers, lit, xy, dice.each(metal))
    pixels, blemish = layers.split([3, 1], 1)
    for flaw, probability in ((_glare, 0.4), (_lifted_blacks, 0.3), (_defocus, 0.25)):
        pixels = dice.for_some(real & dice.chance(probability), flaw, pixels)

    eight_bits = dice.chance(np.where(real, 0.75, 0.5))
    toned = eight_bits & dice.chance(np.where(real, 0.9, 0.45))
    tone = dice.put(
        dice.rng.uniform((0, 0.3), (0.4, 2.5), (dice.count, 2)) * (toned & real & dice.chance(0.75))[:, None]
    )
    white = undo_tone(torch.ones_like(slack), tone) / _white(dice, pixels, blemish)
    exposure = torch.where(dice.each(eight_bits) > 0, white, 1)
    pixels = dice.for_some(~eight_bits & dice.chance(0.8), _grain, pixels * exposure)
    pixels = dice.for_some(eight_bits, _sensor_noise, pixels)
    pixels = dice.for_some(eight_bits & real & dice.chance(0.35), _look, pixels)
    pixels = dice.for_some(eight_bits, lambda _, linear, curve: encode_srgb(apply_tone(linear, curve)), pixels, tone)
    compressed = toned & dice.chance(0.5) & (size >= 128)
    pixels = dice.for_some(compressed, _jpeg, pixels)
    pixels = dice.for_some(eight_bits & ~compressed & dice.chance(0.3), _softer_colour, pixels)
    pixels = dice.for_some(eight_bits, _stepped, pixels)
    pixels = dice.for_some(eight_bits & ~toned & ~real & dice.chance(0.65), _levelled, pixels, blemish)
    clipped = (pixels > CLIPPED_FROM) * dice.each(eight_bits)
    return Shots(pixels, clipped, random_mask(dice, xy), blemish, exposure, dice.put(toned), tone)


def gaussian_blur(pixels: Tensor, sigma: Tensor | float) -> Tensor:
    steps = torch.arange(pixels.shape[-1], device=pixels.device)
    matrix = (-0.5 * ((steps - steps[:, None]) / sigma).square()).clamp(min=-30).softmax(-1)
    return matrix @ pixels @ matrix.mT


def _uneven_paint(dice: Dice, pixels: Tensor) -> Tensor:
    return pixels * (1 + clouds(dice, pixels.shape[-1], 48) * dice.log_uniform(0.003, 0.04))


def _glare(dice: Dice, pixels: Tensor) -> Tensor:
    glare = F.interpolate(gaussian_blur(F.avg_pool2d(pixels, 2), dice.uniform(1, 3)), pixels.shape[-1], mode="bilinear")
    return torch.lerp(pixels, glare, dice.log_uniform(0.002, 0.03))


def _lifted_blacks(dice: Dice, pixels: Tensor) -> Tensor:
    """By dust on the ball, and haze in the lens."""
    usual = pixels[..., ::4, ::4].flatten(1).median(1).values.view(-1, 1, 1, 1)
    return pixels + usual * dice.log_uniform(0.01, 0.3)


def _defocus(dice: Dice, pixels: Tensor) -> Tensor:
    return gaussian_blur(pixels, dice.uniform(0.4, 1.1))


def _white(dice: Dice, pixels: Tensor, blemish: Tensor) -> Tensor:
    """The radiance at which each picture clips."""
    clear = (blemish[..., ::2, ::2] < 0.5).flatten(1)[..., None, None]
    brightest = (pixels[..., ::2, ::2].amax(1).flatten(1)[..., None, None] * clear).sort(1, descending=True).values
    count = clear.sum(1, keepdim=True).clamp(min=1)
    white = brightest.gather(1, (count * dice.log_uniform(0.002, 0.2)).long()) * dice.either(0.4, dice.uniform(1, 3), 1)
    return torch.maximum(white, brightest.sum(1, keepdim=True) / count * dice.log_uniform(0.05, 1.5)) + 1e-9


def _grain(dice: Dice, pixels: Tensor) -> Tensor:
    floor = pixels.mean((1, 2, 3), keepdim=True) * dice.log_uniform(1e-4, 5e-3)
    return _noisy(dice, pixels, dice.log_uniform(0.001, 0.04), floor)


def _sensor_noise(dice: Dice, pixels: Tensor) -> Tensor:
    return _noisy(dice, pixels, dice.log_uniform(0.001, 0.02), dice.log_uniform(2e-5, 1e-3))


def _noisy(dice: Dice, pixels: Tensor, relative: Tensor, absolute: Tensor) -> Tensor:
    noise = dice.noise(*pixels.shape[1:])
    return (pixels + dice.either(0.5, noise, noise[:, :1]) * (relative * pixels + absolute)).clamp(min=0)


def _look(dice: Dice, pixels: Tensor) -> Tensor:
    """A camera's richer colours and deeper blacks."""
    return torch.lerp(pixels.mean(1, keepdim=True), pixels, dice.uniform(1, 1.15)) - dice.uniform(0, 0.002)


def _jpeg(dice: Dice, encoded: Tensor) -> Tensor:
    return through_jpeg(encoded, int(dice.rng.integers(88, 100)))


def _softer_colour(dice: Dice, encoded: Tensor) -> Tensor:
    """All that is left of a larger JPEG's losses once it is reduced."""
    grey = encoded.mean(1, keepdim=True)
    return (grey + gaussian_blur(encoded - grey, dice.uniform(0.4, 1))).clamp(0, 1)


def _stepped(dice: Dice, encoded: Tensor) -> Tensor:
    levels = dice.choice(255, 3 * 255)  # a larger picture averages its steps away
    return decode_srgb((encoded * levels).round() / levels)


def _levelled(dice: Dice, pixels: Tensor, blemish: Tensor) -> Tensor:
    """DeLight-Net's LDR: the darkest values are clipped too, and the steps are even in linear light."""
    darkest = (pixels + (blemish > 0.5))[..., ::2, ::2].flatten(1).sort(1).values[..., None, None]
    black = darkest.gather(1, (darkest.shape[1] * dice.uniform(0.02, 0.06)).long()).clamp(max=0.9)
    step = (1 - black) / 255
    return black + step * ((pixels - black) / step).round().clamp(0, 255)
