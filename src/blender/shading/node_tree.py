"""Reading Blender's node trees into graphs."""

from __future__ import annotations

import zlib
from typing import Any

import bpy

from . import graph
from .graph import Input, Node
from .images import Images
from .site import Scope, Site

RAMP_STEPS = 256  # As in Cycles.

# What Light Path says of each kind of ray. All its other outputs are zero.
_RAYS = {
    "camera": {"Is Camera Ray"},
    "diffuse": {"Is Diffuse Ray", "Is Reflection Ray", "Ray Depth", "Diffuse Depth"},
    "shadow": {"Is Shadow Ray"},
}

Groups = tuple[Any, ...]  # The group nodes that lead to a tree.


def _socket(sockets: Any, identifier: str) -> Any:
    return next((socket for socket in sockets if socket.identifier == identifier), None)


def _plain(value: Any) -> Any:
    if isinstance(value, (bool, int, float, str)):
        return value
    return [_plain(part) for part in value]


def _plain_properties(struct: Any, skipped: Any = ()) -> dict[str, Any]:
    return {
        about.identifier: _plain(getattr(struct, about.identifier))
        for about in struct.bl_rna.properties
        if about.type not in ("POINTER", "COLLECTION")
        and not about.is_readonly
        and about.identifier not in skipped
    }


def _ramp(ramp: Any) -> dict[str, Any]:
    return {
        "properties": _plain_properties(ramp),
        "stops": [[stop.position, list(stop.color)] for stop in ramp.elements],
        "table": [list(ramp.evaluate(i / RAMP_STEPS)) for i in range(RAMP_STEPS + 1)],
    }


def _curves(mapping: Any) -> dict[str, Any]:
    return {
        "properties": _plain_properties(mapping),
        "curves": [
            [[*point.location, point.handle_type] for point in curve.points]
            for curve in mapping.curves
        ],
    }


def _constant(socket: Any) -> Input:
    value = getattr(socket, "default_value", None)
    if isinstance(value, (bool, int, float)):
        return float(value)
    if socket.type in ("RGBA", "VECTOR"):
        return graph.as_constant(graph.as_array((*socket.default_value, 0.0)[:3]))
    return None


class TreeReader:
    """Reads one tree as one kind of ray sees it: "camera", "diffuse" or "shadow"."""

    def __init__(self, images: Images, site: Site, ray: str = "camera") -> None:
        self._images = images
        self._site = site
        self._ray = ray
        self._links: dict[Any, dict[Any, Any]] = {}
        self._nodes: dict[tuple[Groups, Any], Node] = {}
        self.light_path: Node | None = None  # If the result depends on the ray.

    def read(self, tree: Any, socket: str) -> Input:
        """What goes into the tree's output node."""
        output = tree.get_output_node("CYCLES")
        return self._input(output.inputs[socket], ()) if output else None

    def _source_of(self, socket: Any) -> Any:
        tree = socket.id_data
        if tree not in self._links:
            self._links[tree] = {
                link.to_socket: link.from_socket
                for link in tree.links
                if link.is_valid and not link.is_muted and link.from_socket.enabled
            }
        return self._links[tree].get(socket)

    def _input(self, socket: Any, groups: Groups) -> Input:
        if socket is None:
            return None
        source = self._source_of(socket)
        value = self._output(source, groups) if source else None
        if value is None:
            return None if socket.hide_value and socket.type == "VECTOR" else _constant(socket)
        if socket.type in ("VALUE", "INT") and source.type == "RGBA":
            return graph.luminance(value)
        if socket.type in ("VALUE", "INT") and source.type == "VECTOR":
            return graph.average(value)
        if socket.type == "SHADER" and source.type != "SHADER":
            return graph.Link(Node("Emission", {"Color": value, "Strength": 1.0}), "Emission")
        return value

    def _output(self, socket: Any, groups: Groups) -> Input:
        node = socket.node
        if node.mute:
            through = (link.from_socket for link in node.internal_links if link.to_socket == socket)
            source = next(through, None)
            return self._input(source, groups) if source and self._source_of(source) else None
        if node.type == "REROUTE":
            return self._input(node.inputs[0], groups) if self._source_of(node.inputs[0]) else None
        if node.type == "GROUP_INPUT" and groups:
            return self._input(_socket(groups[-1].inputs, socket.identifier), groups[:-1])
        if hasattr(node, "node_tree"):
            inner = node.node_tree.nodes if node.node_tree else ()
            ends = [end for end in inner if end.type == "GROUP_OUTPUT" and end.is_active_output]
            result = _socket(ends[0].inputs, socket.identifier) if ends else None
            return self._input(result, (*groups, node))
        if node.type in ("RGB", "VALUE"):
            return _constant(socket)
        read = self._node(node, groups)
        if read.kind == "LightPath":
            self.light_path = read
            return float(socket.identifier in _RAYS[self._ray])
        if read.kind == "ObjectInfo" and self._site.object:
            return self._object_info(read, socket.identifier)
        if not node.bl_idname.startswith("ShaderNode") or read.kind in ("Script", "ShaderToRGB"):
            self._site.note(read, "this kind of node is not read, and counts as unconnected")
            return None
        return graph.link(read, socket.identifier)

    def _object_info(self, node: Node, output: str) -> Input:
        self._site.narrow(Scope.OBJECT)
        shown = self._site.object
        if output == "Random":
            self._site.note(node, "Random is another number than in Cycles")
            return zlib.crc32(shown.name.encode()) / 2**32
        material = shown.material_slots[self._site.slot].material if shown.material_slots else None
        values = {
            "Location": shown.matrix_world.translation[:],
            "Color": shown.color[:3],
            "Alpha": shown.color[3],
            "Object Index": shown.pass_index,
            "Material Index": material.pass_index if material else 0,
        }
        return graph.as_constant(graph.as_array(values[output]))

    def _node(self, node: Any, groups: Groups) -> Node:
        if (groups, node) not in self._nodes:
            self._nodes[groups, node] = Node(
                kind=node.bl_idname.removeprefix("ShaderNode"),
                inputs={
                    socket.identifier: self._input(socket, groups)
                    for socket in node.inputs
                    if socket.enabled
                },
                settings=self._settings(node),
                name=" > ".join(part.label or part.name for part in (*groups, node)),
            )
        return self._nodes[groups, node]

    def _settings(self, node: Any) -> dict[str, Any]:
        settings = _plain_properties(node, bpy.types.ShaderNode.bl_rna.properties.keys())
        if hasattr(node, "image"):
            reads_alpha = "Alpha" in node.outputs and node.outputs["Alpha"].is_linked
            settings["image"] = self._images.token(node.image, reads_alpha)
        if hasattr(node, "texture_mapping"):
            settings["texture_mapping"] = _plain_properties(node.texture_mapping)
        if hasattr(node, "color_ramp"):
            settings["color_ramp"] = _ramp(node.color_ramp)
        if hasattr(node, "mapping"):
            settings["mapping"] = _curves(node.mapping)
        if getattr(node, "object", None):
            settings["object"] = _plain(node.object.matrix_world)
        if node.type == "TEX_IES":
            settings["filepath"] = bpy.path.abspath(node.filepath, library=node.id_data.library)
            settings["text"] = node.ies.as_string() if node.ies else ""
        return settings
