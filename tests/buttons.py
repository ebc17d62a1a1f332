import bpy


def press(path="", **choices):
    assert bpy.ops.delight.decompose_probe(filepath=str(path), **choices) == {"FINISHED"}
    return bpy.context.scene.delight.probe


def contents():
    kinds = (bpy.data.worlds, bpy.data.materials, bpy.data.images, bpy.data.objects, bpy.data.collections)
    return [sorted(set(blocks.keys()) - {"Render Result"}) for blocks in kinds]


def node(owner, kind):
    return next(each for each in owner.node_tree.nodes if each.type == kind)
