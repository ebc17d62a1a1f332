"""From a probe to a light and a material."""
