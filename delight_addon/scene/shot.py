"""The photograph as a shot: its camera, its plate, a shadow catcher, reference balls and the composite."""

import math
from typing import Any

import bmesh
import bpy
from mathutils import Matrix, Vector

from ...engine.materials import KNOWN_BALLS
from ...engine.names import FULL_FRAME_DIAGONAL
from .camera import heading_of, tilt
from .material import build_material
from .nodes import add_node
from .objects import add_object, find, mesh_of

RADIUS = 0.5  # of the photographed ball, which gives the scene its scale
_DISTANT_LENS = 135.0


def set_up_shot(scene: Any, probe: Any) -> None:
    """The ball stood at the origin. A second call keeps the objects of the first, wherever they were moved."""
    scene.camera = find(scene, f"camera {probe.key}") or add_camera(scene, probe)
    backgrounds = scene.camera.data.background_images
    (backgrounds[0] if backgrounds else backgrounds.new()).image = probe.plate
    scene.camera.data.show_background_images = True
    render, view = scene.render, scene.view_settings
    render.resolution_x, render.resolution_y = probe.plate.size
    render.pixel_aspect_x = render.pixel_aspect_y = 1
    render.film_transparent, render.dither_intensity, render.use_compositing = True, 0, True
    # Any other view would change the plate. Another configuration has no such view, and keeps its own.
    if "Linear Rec.709" in probe.plate.colorspace_settings.bl_rna.properties["name"].enum_items.keys():  # noqa: SIM118
        view.view_transform, view.look, view.exposure, view.gamma = "Standard", "None", 0, 1
    add_catcher(scene, Vector())
    _composite(scene, probe.plate)


def add_camera(scene: Any, probe: Any) -> Any:
    result = probe.result
    (width, height), (x, y, radius) = result.view.size, result.circle
    focal = (result.view.focal_length or _DISTANT_LENS) * math.hypot(width, height) / FULL_FRAME_DIAGONAL
    ball = Vector(result.view.ball if result.view.focal_length else (x - width / 2, height / 2 - y, -focal))
    ball *= RADIUS if result.view.focal_length else RADIUS / radius
    lens: Any = bpy.data.cameras.new(f"DeLight {probe.name}")
    lens.lens, lens.clip_end = focal * lens.sensor_width / max(width, height), max(1000, 10 * ball.length)
    camera, axes = add_object(scene.collection, lens.name, lens, f"camera {probe.key}"), tilt(result.pitch, result.roll)
    camera.rotation_euler, camera.location = axes.to_euler(), Vector((0, 0, RADIUS)) - axes @ ball
    return camera


def add_catcher(scene: Any, location: Vector) -> Any:
    scene.render.engine = "CYCLES"  # the only one that catches shadows
    if catcher := find(scene, "catcher"):
        return catcher
    mesh = mesh_of("DeLight Shadow Catcher", bmesh.ops.create_grid, x_segments=1, y_segments=1, size=20 * RADIUS)
    catcher = add_object(scene.collection, mesh.name, mesh, "catcher")
    catcher.location, catcher.is_shadow_catcher, catcher.display_type = location, True, "WIRE"
    # The map already has the real floor in it.
    catcher.visible_diffuse = catcher.visible_glossy = catcher.visible_transmission = catcher.visible_shadow = False
    return catcher


def add_balls(scene: Any, recovered: Any, location: Vector) -> None:
    """Chrome, the recovered material and grey, in a row across the camera's view."""
    add_catcher(scene, location)
    across: Matrix = heading_of(scene)
    for place, name in enumerate(("chrome", "recovered", "grey"), -1):
        if not (ball := find(scene, name)):
            mesh = mesh_of(
                f"DeLight {name.title()} Ball", bmesh.ops.create_uvsphere, u_segments=96, v_segments=48, radius=RADIUS
            )
            ball = add_object(scene.collection, mesh.name, mesh, name)
            ball.location = location + across @ Vector((2.4 * RADIUS * place, 0, RADIUS))
            if name in KNOWN_BALLS:
                ball.active_material = build_material(mesh.name, KNOWN_BALLS[name])
        if name == "recovered" and (not ball.active_material or ball.active_material.delight.made_from):
            ball.active_material = recovered


def _composite(scene: Any, plate: Any) -> None:
    """Put the plate under whatever already reaches the output."""
    tree, output = _compositor(scene)
    if image := next((node for node in tree.nodes if "delight" in node), None):
        image.image = plate
        return
    x, y = output.location
    links = output.inputs[0].links
    front = links[0].from_socket if links else add_node(tree, "CompositorNodeRLayers", x - 400, y).outputs["Image"]
    image = add_node(tree, "CompositorNodeImage", x - 500, y + 420, "Plate")
    scale = add_node(tree, "CompositorNodeScale", x - 250, y + 300)
    over, output.location = add_node(tree, "CompositorNodeAlphaOver", x, y), (x + 250, y)
    image.image, image["delight"] = plate, True
    if bpy.app.version >= (5, 0, 0):
        scale.inputs["Type"].default_value = "Render Size"
    else:
        scale.space = "RENDER_SIZE"
    behind, before = (socket for socket in over.inputs if socket.type == "RGBA")
    tree.links.new(image.outputs[0], scale.inputs[0])
    tree.links.new(scale.outputs[0], behind)
    tree.links.new(front, before)
    tree.links.new(over.outputs[0], output.inputs[0])


def _compositor(scene: Any) -> tuple[Any, Any]:
    """Its tree and its output node."""
    if bpy.app.version >= (5, 0, 0):
        if not scene.compositing_node_group:
            scene.compositing_node_group = bpy.data.node_groups.new("DeLight Composite", "CompositorNodeTree")
            scene.compositing_node_group.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
        tree, kind = scene.compositing_node_group, "NodeGroupOutput"
    else:
        scene.use_nodes = True
        tree, kind = scene.node_tree, "CompositorNodeComposite"
    return tree, next((node for node in tree.nodes if node.bl_idname == kind), None) or add_node(tree, kind, 300)
