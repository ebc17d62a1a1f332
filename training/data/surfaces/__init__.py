"""Surfaces under a moved light, for photometric stereo. Shapes follow `delight_engine.scan`.

These modules draw from PyTorch's own generator, which `sources` seeds for each batch.
"""
