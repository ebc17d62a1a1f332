"""Telling what DeLight made from what the user has edited since, so that only the first is ever replaced."""

from typing import Any

import bpy

from ...engine.folders import digest
from .images import discard_unused


def seal(owner: Any) -> None:
    """Note a world or a material as it stands."""
    owner.delight.fingerprint = _fingerprint(owner)


def untouched(owner: Any) -> bool:
    return bool(owner and not owner.library and owner.delight.fingerprint == _fingerprint(owner))


def supersede(old: Any, new: Any, name: str) -> None:
    """Put the new one wherever the old one is used, unless that was edited: then both stay."""
    if untouched(old):
        images = [node.image for node in old.node_tree.nodes if hasattr(node, "image")]
        images.append(getattr(old.delight, "whole", None))
        old.user_remap(new)
        bpy.data.batch_remove([old, *lamp_data(old)])
        discard_unused(*images)
        new.name = name
    else:
        keep(old)
    seal(new)


def keep(block: Any) -> None:
    """Blender drops what nothing uses when it saves."""
    if block is not None and block.library is None:
        block.use_fake_user = True


def lamp_data(owner: Any) -> list[Any]:
    """A world's lamps, with their lights, their parent and their collection."""
    collection = getattr(owner.delight, "lamps", None)
    if not collection:
        return []
    ours = [each for each in collection.objects if "delight" in each]
    emptied = len(ours) == len(collection.objects) and not collection.children
    return [*ours, *(each.data for each in ours if each.data and each.data.users == 1), *[collection] * emptied]


def _fingerprint(owner: Any) -> str:
    tree = owner.node_tree
    facts: list[object] = [owner.name, bool(owner.asset_data), bool(owner.animation_data or tree.animation_data)]
    facts += _values(owner, ignore=set(bpy.types.ID.bl_rna.properties.keys()))
    for node in tree.nodes:
        image = getattr(node, "image", None)
        facts += [
            node.type,
            node.label,
            node.mute,
            image and (image.is_dirty, image.packed_file and image.packed_file.size),
        ]
        facts += _values(node, ignore=set(bpy.types.Node.bl_rna.properties.keys()))
        facts += [_plain(getattr(socket, "default_value", None)) for socket in (*node.inputs, *node.outputs)]
    facts += [(link.from_socket.path_from_id(), link.to_socket.path_from_id(), link.is_muted) for link in tree.links]
    for lamp in getattr(getattr(owner.delight, "lamps", None), "objects", ()):
        if lamp.type == "LIGHT":
            facts += [
                _plain(lamp.rotation_euler),
                _plain(lamp.data.color),
                getattr(lamp.data, "angle", 0),
                lamp.hide_render,
            ]
    return digest(map(repr, facts))


def _values(struct: Any, ignore: set[str]) -> list[object]:
    plain = (each for each in struct.bl_rna.properties if each.type in ("BOOLEAN", "ENUM", "FLOAT", "INT"))
    names = (each.identifier for each in plain if not each.is_readonly)
    return [_plain(getattr(struct, name)) for name in names if name not in ignore | {"use_nodes", "paint_active_slot"}]


def _plain(value: Any) -> object:
    return tuple(value) if hasattr(value, "__len__") and not isinstance(value, str) else value
