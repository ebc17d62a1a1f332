"""Light and material from a photograph of a ball."""
