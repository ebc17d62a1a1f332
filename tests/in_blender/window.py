"""Run in Blender's window: click and press Esc, click and wait, then undo. Each yield lets the interface run."""

import json
import sys
from pathlib import Path

import bpy

probe, report = sys.argv[sys.argv.index("--") + 1 :]
client = sys.modules["bl_ext.user_default.delight.delight_addon.client"]
window = bpy.context.window_manager.windows[0]
area = next(area for area in window.screen.areas if area.type == "VIEW_3D")


def state():
    return [bpy.context.scene.world.name, bpy.data.objects["Cube"].active_material.name, len(bpy.data.images)]


def click():
    with bpy.context.temp_override(window=window, area=area):
        return list(bpy.ops.delight.decompose_probe("INVOKE_DEFAULT", True, filepath=probe))


def key(name, **modifiers):
    for value in ("PRESS", "RELEASE"):
        window.event_simulate(name, value, x=area.x + 100, y=area.y + 100, **modifiers)


def steps():
    area.spaces.active.show_region_ui = True
    key("ESC")  # the splash screen
    yield 0.5
    next(region for region in area.regions if region.type == "UI").active_panel_category = "DeLight"
    yield 0.5
    facts = {"before": state(), "click": click()}
    child = client.current.child.process
    key("ESC")
    while client.current:
        yield 0.05
    facts |= {"cancelled": state(), "child ended": child.poll() is not None}
    click()
    while client.current:
        yield 0.05
    yield 0.3
    facts["after"] = state()
    key("Z", ctrl=True)
    yield 1.0
    facts["undone"] = state()
    Path(report).write_text(json.dumps(facts))
    bpy.ops.wm.quit_blender()


script = steps()
bpy.app.timers.register(lambda: next(script, None), first_interval=1.0)
