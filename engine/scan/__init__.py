"""From photographs under a moved light to a surface's normals and material.

Axes are the camera's: x right, y up, z towards it. Vectors and colours lead their tensors' shapes, then come lights,
then pixels. A value is 1 where a white matte surface faces a light of intensity 1.
"""
