"""How an image lies on a surface, where that is an affine map of a UV map."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from mathutils import Euler, Matrix

from . import graph
from .graph import Input, Link, Node
from .images import Images
from .operations import as_color
from .site import Scope, Site

_WRAPS = {"REPEAT": "repeat", "MIRROR": "mirror", "EXTEND": "clamp", "CLIP": "clamp"}
_FLIP_V = Matrix(((1, 0, 0), (0, -1, 1), (0, 0, 1)))


@dataclass(frozen=True)
class Placement:
    uv_map: str | None  # None is the atlas.
    linear: tuple[float, ...] = (1, 0, 0, 1)  # From the map to the image, by rows.
    uv_transform: tuple[float, ...] = (0, 0, 0, 1, 1)
    wrap: str = "clamp"
    filter: str = "linear"

    def parameters(self) -> dict[str, Any]:
        return {
            "uv_set": int(self.uv_map is None),
            "uv_transform": self.uv_transform,
            "wrap_s": self.wrap,
            "wrap_t": self.wrap,
            "filter": self.filter,
        }


ATLAS = Placement(None)


def _mapping_matrix(kind: str, location: Any, rotation: Any, scale: Any) -> Any:
    moves = kind in ("POINT", "TEXTURE")
    matrix = Matrix.LocRotScale(location if moves else None, Euler(rotation), scale)
    return matrix.inverted_safe() if kind == "TEXTURE" else matrix


def trace_mappings(texture: Node) -> tuple[Input, Any]:
    """Goes back from a texture through constant mappings. Gives their source, and their matrix."""
    own = texture.settings["texture_mapping"]
    matrix = _mapping_matrix(own["vector_type"], own["translation"], own["rotation"], own["scale"])
    source = texture.inputs.get("Vector")
    while graph.is_from(source, "Mapping"):
        node = graph.node_of(source)
        values = [node.inputs.get(name, 0.0) for name in ("Location", "Rotation", "Scale")]
        kind = node.settings["vector_type"]
        if kind == "NORMAL" or any(isinstance(value, Link) for value in values):
            break
        vectors = [as_color(graph.as_array(value)).tolist() for value in values]
        matrix = matrix @ _mapping_matrix(kind, *vectors)
        source = node.inputs["Vector"]
    return source, matrix


def uv_map_name(name: str, site: Site) -> str:
    """The map that renders use has one name, whether a node gives it or not."""
    if name:
        site.narrow(Scope.MESH)
    return "" if site.mesh and name == site.mesh.render_uv_map else name


def _uv_map_of(source: Input, site: Site) -> str | None:
    if source is None:
        return ""
    if graph.is_from(source, "UVMap"):
        return uv_map_name(graph.node_of(source).settings["uv_map"], site)
    return "" if isinstance(source, Link) and source.output == "UV" else None


def _placement_of(node: Node, images: Images, site: Site) -> Placement | None:
    source, matrix = trace_mappings(node)
    uv_map = _uv_map_of(source, site)
    if uv_map is None or node.settings["projection"] != "FLAT":
        return None
    affine = Matrix([[matrix[row][column] for column in (0, 1, 3)] for row in (0, 1, 3)])
    if node.settings["extension"] == "CLIP":
        width, height = images.size(node.settings)
        x, y = 1 / (width + 2), 1 / (height + 2)
        affine = Matrix(((width * x, 0, x), (0, height * y, y), (0, 0, 1))) @ affine
    # Tessera's v runs down, and its transform is a scale, a rotation and an offset.
    (a, b, offset_u), (c, d, offset_v), _ = _FLIP_V @ affine @ _FLIP_V
    angle = math.atan2(-c, a)
    scale_u, scale_v = math.hypot(a, c), b * math.sin(angle) + d * math.cos(angle)
    if abs(b * math.cos(angle) - d * math.sin(angle)) > 1e-4 * abs(scale_v):
        return None
    return Placement(
        uv_map,
        linear=tuple(np.array(affine)[:2, :2].ravel().tolist()),
        uv_transform=(offset_u, offset_v, angle, scale_u, scale_v),
        wrap=_WRAPS[node.settings["extension"]],
        filter="nearest" if node.settings["interpolation"] == "Closest" else "linear",
    )


def varies_by_itself(node: Node) -> bool:
    """Whether it reads the point that is shaded."""
    if node.kind.startswith("Tex") and "Vector" in node.inputs:
        return node.inputs["Vector"] is None
    return not node.inputs or node.kind in ("Bump", "NormalMap", "VectorTransform", "Wireframe")


def shared_placement(value: Input, images: Images, site: Site) -> Placement | None:
    """That of all its images, if they have one and nothing else varies. It claims the UV map."""
    nodes = [source.node for source in graph.links_in(value, stops_at="TexImage")]
    if any(varies_by_itself(node) for node in nodes if node.kind != "TexImage"):
        return None
    found = {_placement_of(node, images, site) for node in nodes if node.kind == "TexImage"}
    placement = found.pop() if len(found) == 1 else None
    if placement is None or site.layout.uv_map not in (None, placement.uv_map):
        return None
    site.layout.uv_map = placement.uv_map
    return placement


def without_placement(value: Input) -> Input:
    """The same value over the unit square of its images."""

    def change(source: Link) -> Input:
        if source.node.kind != "TexImage":
            return source
        settings = {
            "image": source.node.settings["image"],
            "bordered": source.node.settings["extension"] == "CLIP",
            "extension": "EXTEND",
        }
        return Link(replace(source.node, inputs={}, settings=settings), source.output)

    return graph.rewrite(value, change)
