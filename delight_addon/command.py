"""Batches in Blender: the engine's own commands, and then a .blend file or a preview for each result."""

import argparse
import hashlib
import itertools
import json
import sys
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import bpy
from mathutils import Vector

from ..engine.arguments import add_batch_commands, batch_of, complaint, outcome_lines, plan_lines
from ..engine.batch import Outcome
from ..engine.errors import DeLightError, naming
from ..engine.folders import RESULT, digest
from ..engine.names import SHADERS
from . import client
from .runtime import runtime
from .scene import library, shot
from .scene.camera import tilt
from .scene.lamps import add_lamps
from .scene.objects import add_object
from .scene.surface import apply_scan

_OURS = ".blends"  # a digest of each .blend file as it was saved
_PREVIEW_WIDTH, _PREVIEW_SAMPLES = 640, 32


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("delight", description="Decompose probes or scan surfaces, in a batch.")
    for command in add_batch_commands(parser.add_subparsers(required=True)):
        command.add_argument("--blend", action="store_true", help="save scene.blend in each result folder")
        command.add_argument("--preview", action="store_true", help="render preview.png in each result folder")
        command.add_argument("--lamps", action="store_true", help="with Sun lamps in those")
        command.add_argument("--shader", choices=SHADERS, default="principled")
    values = vars(parser.parse_args(arguments))
    extras = argparse.Namespace(
        **{name: values.pop(name) for name in ("blend", "preview", "lamps", "shader", "device", "dry_run")}
    )
    batch, chosen = batch_of(values), runtime()
    chosen = replace(chosen, device=extras.device or chosen.device)
    try:
        if extras.dry_run:
            print(*plan_lines(batch), sep="\n")
            return 0
        summary = _ask(chosen, "batch", asdict(batch), lambda answer: answer)
    except DeLightError as error:
        print(complaint(error), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130

    template = bpy.data.filepath
    for entry in summary["results"]:
        try:
            if entry["folder"]:
                _stage(entry, batch.command, template, extras, chosen)
        except (DeLightError, RuntimeError) as error:
            print(complaint(f"{entry['folder']}: {error}"), file=sys.stderr)
            summary[entry["status"]] -= 1
            summary["failed"] += 1
            entry |= {"status": "failed", "error": str(error)}
    print(json.dumps(summary), flush=True)
    return int(summary["failed"] > 0)


def _ask(chosen: client.Runtime, service: str, arguments: dict[str, Any], use: Callable[[Any], Any]) -> Any:
    def hear(item: list[Any]) -> None:
        outcome = Outcome(**item[2])
        lines = [complaint(outcome.error)] if outcome.error else outcome_lines(item[0], item[1], outcome)
        print(*lines, sep="\n", file=sys.stderr if outcome.error else sys.stdout, flush=True)

    job = client.Job(chosen)
    try:
        job.send(service, arguments)
        return use(job.wait(hear))
    finally:
        job.close()


def _stage(
    entry: dict[str, Any], command: str, template: str, extras: argparse.Namespace, chosen: client.Runtime
) -> None:
    """Make whichever of the two files is wanted and is missing or older than its result."""
    folder = Path(entry["folder"]).absolute()
    with naming(folder):
        wanted = {"blend": _blend_path(folder)} if extras.blend else {}
        wanted |= {"preview": folder / "preview.png"} if extras.preview else {}
        entry |= {name: str(path) for name, path in wanted.items()}
        newest = max((folder / RESULT).stat().st_mtime, Path(template).stat().st_mtime if template else 0)
        due = {name: path for name, path in wanted.items() if not (path.exists() and path.stat().st_mtime >= newest)}
        if not due:
            return
        scene = _scene(folder, command, template, extras, chosen)
        if "blend" in due:
            bpy.ops.wm.save_as_mainfile(filepath=str(due["blend"]), copy=True, compress=True)
            with (folder / _OURS).open("a") as file:
                print(_digest(due["blend"]), file=file)
        if "preview" in due:
            _preview(scene, due["preview"])


def _blend_path(folder: Path) -> Path:
    """`scene.blend`, or the next name if the user has saved over that one since the result last changed."""
    ours = (folder / _OURS).read_text().split() if (folder / _OURS).exists() else []
    paths = (folder / ("scene.blend" if number == 1 else f"scene-{number}.blend") for number in itertools.count(1))
    return next(path for path in paths if not path.exists() or _digest(path) in ours)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _scene(folder: Path, command: str, template: str, extras: argparse.Namespace, chosen: client.Runtime) -> Any:
    """The result in the file that Blender was started with, or else on a stage of its own."""
    if template:
        bpy.ops.wm.open_mainfile(filepath=template)
    else:
        bpy.ops.wm.read_homefile(use_empty=True)
    scene: Any = bpy.context.scene
    target, shader = bpy.context.view_layer.objects.active, extras.shader.upper()
    if not template:
        scene.camera = add_object(scene.collection, "Camera", bpy.data.cameras.new("Camera"))
        axes = tilt(-55 if command == "scan" else -15, 0)
        scene.camera.rotation_euler, scene.camera.location = axes.to_euler(), axes.col[2] * 5.6 + Vector((0, 0, 0.4))
        scene.render.engine = "CYCLES"
    if command == "scan":
        apply_scan(scene, folder, folder.name, digest([folder]), target, not template, extras.lamps or not template)
        return scene
    probe = library.store(scene, folder, folder.name, digest([folder]))
    library.apply(scene, probe, target, "BOTH", shader)
    if not template:
        shot.add_balls(scene, probe.material, Vector())
    if extras.lamps and probe.result.lights:
        _ask(chosen, "lamps", {"light": str(folder)}, lambda split: add_lamps(scene, probe.world, split))
    return scene


def _preview(scene: Any, path: Path) -> None:
    render = scene.render
    render.resolution_percentage = max(1, min(100, round(100 * _PREVIEW_WIDTH / render.resolution_x)))
    render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", _PREVIEW_SAMPLES, False
    if bpy.app.version >= (5, 0, 0):
        render.image_settings.media_type = "IMAGE"
    render.image_settings.file_format = "PNG"
    bpy.ops.render.render()
    bpy.data.images["Render Result"].save_render(str(path))  # unlike `filepath`, this takes a # as it stands
