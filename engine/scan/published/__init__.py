"""The networks of Chen, Han, Shi, Matsushita and Wong's *Deep Photometric Stereo for Non-Lambertian Surfaces*."""

from functools import partial

from ...layers import Conv, Deconv, rectified

conv, deconv, leaky = partial(Conv, gain=1.4), partial(Deconv, gain=1.4), partial(rectified, leak=0.1)
