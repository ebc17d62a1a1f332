"""Reading and building Blender data. Nothing here knows of the interface or of the engine's process."""
