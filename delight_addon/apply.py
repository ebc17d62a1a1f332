"""Putting a result into the scene, without losing what was there."""

from pathlib import Path

import bpy

from ..engine.result import ENVIRONMENT, read_result
from .material import build_material
from .world import build_world


def apply_result(
    folder: Path, scene: bpy.types.Scene, target: bpy.types.Object | None, parts: str, shader: str
) -> None:
    """`parts` and `shader` are the operator's `apply` and `shader`. What was done goes in the scene's settings."""
    result = read_result(folder)
    name, material = f"DeLight {folder.name}", result.principled
    kind = "Metal" if material.metallic > 0.5 else "Non-metal"
    done = [f"{kind}, roughness {material.roughness:.2f}, fit error {result.fit_error:.1%}"]
    if parts != "MATERIAL":
        world = build_world(name, folder / ENVIRONMENT)
        _keep(scene.world)
        scene.world = world
        done.append(f"World: {world.name}")
    if parts != "LIGHT":
        new = build_material(name, result.phong if shader == "PHONG" else material)
        obstacle = _obstacle(target, material.reference() if parts == "BOTH" else None)
        if target and not obstacle:
            _keep(target.active_material)
            target.active_material = new
        else:
            _keep(new)
        done.append(f"Material: {new.name}" + (f", not assigned: {obstacle}" if obstacle else ""))
    scene.delight.summary, scene.delight.warnings = "\n".join(done), "\n".join(result.warnings)


def _obstacle(target: bpy.types.Object | None, reference: str | None) -> str:
    """Why the material should not go on the target, if it should not."""
    if target is None or target.type != "MESH":
        return "no mesh is active"
    if target.library or target.data.library:
        return f"{target.name} is linked from another file"
    if reference and target.active_material:
        return f"a {reference} ball is a reference, so {target.name} keeps its own"
    return ""


def _keep(block: bpy.types.ID | None) -> None:
    """Blender drops what nothing uses when it saves."""
    if block is not None and block.library is None:
        block.use_fake_user = True
