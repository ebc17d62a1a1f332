"""Run in Blender's window: click through every state of the panel. Each yield lets the interface run.

With DELIGHT_SCREENSHOTS set to a folder, each state is also saved there by `xwd`.
"""

import json
import os
import subprocess
import sys
import traceback
from pathlib import Path

import bpy

probe, report = sys.argv[sys.argv.index("--") + 1 :]
extension = "bl_ext.user_default.delight"
client = sys.modules[f"{extension}.delight_addon.client"]
window = bpy.context.window_manager.windows[0]
area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
facts = {}


def state():
    return [bpy.context.scene.world.name, bpy.data.objects["Cube"].active_material.name, len(bpy.data.images)]


def region(of, kind):
    return next(each for each in of.regions if each.type == kind)


def send(name, x, y, values=("PRESS", "RELEASE"), **modifiers):
    window.event_simulate("MOUSEMOVE", "NOTHING", x=int(x), y=int(y))
    yield 0.1
    for value in values:
        window.event_simulate(name, value, x=int(x), y=int(y), **modifiers)
        yield 0.05


def key(name, **modifiers):
    yield from send(name, area.x + 200, area.y + 200, **modifiers)


def click_main_button():
    sidebar = region(area, "UI")
    yield from send("LEFTMOUSE", sidebar.x + sidebar.width / 2, sidebar.y + sidebar.height - 100)


def invoke(operator, where, **properties):
    with bpy.context.temp_override(window=window, area=where, region=region(where, "WINDOW")):
        operator("INVOKE_DEFAULT", True, **properties)


def idle():
    while client.current:
        yield 0.1
    yield 0.2


def screenshot(name):
    if folder := os.environ.get("DELIGHT_SCREENSHOTS"):
        for each in window.screen.areas:
            each.tag_redraw()
        yield 0.7
        subprocess.run(["xwd", "-root", "-silent", "-out", f"{folder}/{name}.xwd"], check=True)


def steps():
    area.spaces.active.show_region_ui = True
    yield from key("ESC")  # the splash screen
    yield 0.5
    region(area, "UI").active_panel_category = "DeLight"
    yield 0.5
    yield from screenshot("empty")
    if (wheels := Path(report).with_name("wheels")).is_dir():
        bpy.context.preferences.addons[extension].preferences.wheels = str(wheels)
        invoke(bpy.ops.delight.install_engine, area)
        while client.current.share < 0.02:
            yield 0.1
        yield from screenshot("installing")
        yield from key("ESC")
        yield from idle()
    facts["installed"] = [path.name for path in Path(bpy.utils.extension_path_user(extension, create=True)).iterdir()]
    bpy.context.scene.delight.filepath = probe + ".absent"
    yield from click_main_button()
    yield from idle()
    facts["error"] = bpy.context.window_manager.delight_error
    yield from key("ESC")  # its pop-up
    yield from screenshot("error")

    client.stop()
    bpy.context.scene.delight.filepath = probe
    facts["before"] = state()
    yield from click_main_button()
    child = client.current.child.process
    yield from key("ESC")
    yield from idle()
    facts["cancelled"], facts["child ended"] = state(), child.poll() is not None
    yield from click_main_button()
    yield from screenshot("busy")
    yield from idle()
    facts["after"] = state()
    yield from screenshot("result")
    yield from key("Z", ctrl=True)
    yield 0.5
    facts["undone"] = state()

    # This is the operator that Blender runs for a drop. Its own image handlers share the menu that opens.
    bpy.context.scene.delight.filepath = ""
    yield from send("MOUSEMOVE", area.x + 200, area.y + 200, ["NOTHING"])
    invoke(bpy.ops.wm.drop_import_file, area, directory=str(Path(probe).parent), files=[{"name": Path(probe).name}])
    yield 0.3
    yield from screenshot("dropped")
    yield from key("D")
    yield from idle()
    facts["dropped"] = [bpy.context.scene.world.name, bpy.context.scene.delight.filepath]

    bpy.context.scene.delight.filepath = probe
    invoke(bpy.ops.delight.mark_ball, area)
    yield from idle()
    editor = next(each for each in window.screen.areas if each.type == "IMAGE_EDITOR")
    yield 0.5
    region(editor, "UI").active_panel_category = "DeLight"
    yield from screenshot("found")
    invoke(bpy.ops.delight.drag_circle, editor)
    view = region(editor, "WINDOW")
    for u, value in ((0.2, "PRESS"), (0.6, "RELEASE")):
        x, y = view.view2d.view_to_region(u, 0.75, clip=False)
        yield from send("LEFTMOUSE", view.x + x, view.y + y, [value])
    settings = bpy.context.scene.delight
    facts["circle"] = [value / settings.marked_size[0] for value in settings.circle] * settings.use_circle
    yield from screenshot("dragged")
    settings.circle[2] = 20
    invoke(bpy.ops.delight.decompose_probe, area, use_panel=True)
    yield from idle()
    facts["warnings"] = settings.probe.result.warnings
    yield from key("ESC")  # its pop-up
    yield from screenshot("warning")

    client.stop()
    settings.use_circle = False
    invoke(bpy.ops.delight.decompose_probe, area, use_panel=True)
    bpy.data.objects.remove(bpy.data.objects["Cube"])
    yield from idle()
    facts["target deleted"] = bpy.context.scene.delight.summary
    client.stop()
    invoke(bpy.ops.delight.decompose_probe, area, use_panel=True)
    bpy.ops.wm.read_homefile(use_empty=True)
    yield 0.5
    facts["another file"] = [client.current, len(bpy.data.worlds), len(bpy.data.images)]
    Path(report).write_text(json.dumps(facts))
    bpy.ops.wm.quit_blender()


def advance():
    try:
        return next(script, None)
    except Exception:
        traceback.print_exc()
        os._exit(1)


script = steps()
bpy.app.timers.register(advance, first_interval=1.0, persistent=True)
