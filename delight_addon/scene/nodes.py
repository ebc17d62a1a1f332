"""Building node trees."""

from typing import Any

import bpy


def empty_tree(owner: bpy.types.World | bpy.types.Material) -> bpy.types.NodeTree:
    if owner.node_tree is None:  # always there from 5.0, which warns of `use_nodes`
        owner.use_nodes = True
    assert owner.node_tree
    owner.node_tree.nodes.clear()
    return owner.node_tree


def add_node(tree: bpy.types.NodeTree, kind: str, x: float, y: float = 0, label: str = "") -> Any:
    node = tree.nodes.new(kind)
    node.location, node.label, node.select = (x, y), label, False
    return node


def node_of(owner: Any, kind: str) -> Any:
    """The first node of this type, if there is one. Names are translated, and types are not."""
    tree = owner and owner.node_tree
    return next((node for node in tree.nodes if node.type == kind), None) if tree else None
