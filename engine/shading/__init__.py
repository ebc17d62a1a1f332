"""Directions, materials and the sphere renderer."""
