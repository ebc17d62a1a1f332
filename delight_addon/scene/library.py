"""The results kept in a scene, and putting any one's light or material to use without losing what was there."""

from pathlib import Path
from typing import Any

import numpy as np

from ...engine.folders import SHEET, digest
from ...engine.result import ENVIRONMENT, read_result
from ...engine.sheet_layout import TILE, map_box, tile_box
from .camera import light_axes
from .color import LINEAR, SRGB
from .edits import keep, supersede
from .images import discard_unused, packed_image, pixels_of, rename
from .lamps import show_lamps
from .material import build_material
from .world import build_world, orient


def store(scene: Any, folder: Path, name: str, key: str) -> Any:
    """Pack a result folder into the file, in place of an earlier result of the same pictures."""
    result, settings = read_result(folder), scene.delight
    environment = packed_image(f"DeLight {name}", folder / ENVIRONMENT, LINEAR)
    sheet = packed_image(f"DeLight {name} sheet", folder / SHEET, SRGB)
    keys = [probe.key for probe in settings.probes]
    if key not in keys:
        added = settings.probes.add()
        added.name, added.key = name, key
    settings.active = keys.index(key) if key in keys else len(keys)
    probe = settings.probe
    old = probe.environment, probe.sheet
    probe.text, probe.environment, probe.sheet = result.to_json(), environment, sheet
    discard_unused(*old)
    rename(sheet, f"DeLight {name} sheet")
    _set_preview(sheet, len(result.balls))
    return probe


def forget(scene: Any) -> None:
    """Drop the active result. A world or a material that is in use or was kept stays."""
    settings = scene.delight
    images = settings.probe.environment, settings.probe.sheet, settings.probe.plate
    settings.probes.remove(settings.active)
    settings.active = max(0, settings.active - 1)
    discard_unused(*images)


def use_light(scene: Any, probe: Any, fresh: bool = False) -> Any:
    """Make its world the scene's. With `fresh`, that is a new one even if an edited one exists."""
    name, stamp = f"DeLight {probe.name}", digest([probe.text])
    if fresh or not probe.world or probe.world.delight.made_from != stamp:
        world = build_world(name, probe.environment)
        world.delight.made_from = stamp
        orient(world, light_axes(scene, probe))
        supersede(probe.world, world, name)
        rename(probe.environment, name)
        probe.world = world
    if scene.world != probe.world:
        keep(scene.world)
    scene.world = probe.world
    show_lamps(scene)
    return probe.world


def material_of(probe: Any, shader: str, fresh: bool = False) -> Any:
    name, stamp = f"DeLight {probe.name}", digest([probe.text, shader])
    if fresh or not probe.material or probe.material.delight.made_from != stamp:
        material = build_material(name, probe.result.principled, probe.result.phong, shader == "PHONG")
        material.delight.made_from = stamp
        supersede(probe.material, material, name)
        probe.material = material
    return probe.material


def assign(target: Any, material: Any, reference: str | None = None) -> str:
    """Put a material in an object's active slot. If it should not go there, says why."""
    if target is None or not hasattr(target.data, "materials"):
        return "no mesh is active"
    if target.library or target.data.library:
        return f"{target.name} is linked from another file"
    if target.active_material != material:
        if reference and target.active_material:
            return f"a {reference} ball is a reference, so {target.name} keeps its own"
        keep(target.active_material)
        target.active_material = material
    return ""


def apply(scene: Any, probe: Any, target: Any, parts: str, shader: str) -> list[str]:
    """What the button does with a new result, and a line about each thing done."""
    done = []
    if parts != "MATERIAL":
        done.append(f"World: {use_light(scene, probe, fresh=True).name}")
    if parts != "LIGHT":
        material = material_of(probe, shader, fresh=True)
        if obstacle := assign(target, material, probe.result.principled.reference() if parts == "BOTH" else None):
            keep(material)
        done.append(f"Material: {material.name}" + (f", not assigned: {obstacle}" if obstacle else ""))
    return done


def _set_preview(sheet: Any, balls: int) -> None:
    """A square for the panel: the probe beside its re-render, over the panorama."""
    pixels = pixels_of(sheet)[::-1]

    def cut(box: tuple[int, int, int, int], width: int) -> Any:
        left, top, right, bottom = box
        rows, columns = np.linspace(top, bottom - 1, TILE).astype(int), np.linspace(left, right - 1, width).astype(int)
        return pixels[np.ix_(rows, columns)]

    square = np.vstack([np.hstack([cut(tile_box(0), TILE), cut(tile_box(1), TILE)]), cut(map_box(balls), 2 * TILE)])
    preview = sheet.preview_ensure()
    preview.image_size, preview.icon_size = (2 * TILE, 2 * TILE), (32, 32)
    preview.image_pixels_float.foreach_set(square[::-1].ravel())
    preview.icon_pixels_float.foreach_set(square[TILE - 1 :: -TILE // 32, : TILE : TILE // 32].ravel())
    sheet.buffers_free()
