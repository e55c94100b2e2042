"""An evaluated mesh's arrays, each read when it is first needed."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_ATTRIBUTE_FIELDS = {
    "FLOAT": ("value", 1),
    "INT": ("value", 1),
    "BOOLEAN": ("value", 1),
    "FLOAT2": ("vector", 2),
    "FLOAT_VECTOR": ("vector", 3),
    "FLOAT_COLOR": ("color", 4),
    "BYTE_COLOR": ("color", 4),
}


def _read(collection: Any, field: str, width: int = 1, dtype: Any = np.float32) -> Array:
    values = np.empty(len(collection) * width, dtype)
    collection.foreach_get(field, values)
    return values.reshape(-1, width) if width > 1 else values


class MeshData:
    """Arrays are for each corner of a face, unless their name says otherwise."""

    def __init__(self, mesh: Any, slot_count: int) -> None:
        self._mesh = mesh
        self._slot_count = max(slot_count, 1)

    @property
    def is_empty(self) -> bool:
        return not len(self._mesh.polygons)

    @cached_property
    def positions(self) -> Array:
        """For each vertex."""
        return _read(self._mesh.attributes["position"].data, "vector", 3)

    @cached_property
    def vertices(self) -> Array:
        return _read(self._mesh.attributes[".corner_vert"].data, "value", dtype=np.int32)

    @cached_property
    def triangles(self) -> Array:
        """Three corners for each."""
        return _read(self._mesh.loop_triangles, "loops", 3, np.uint32)

    @cached_property
    def _face_sizes(self) -> Array:
        starts = _read(self._mesh.polygons, "loop_start", dtype=np.int32)
        return np.diff(starts, append=len(self.vertices))

    @cached_property
    def _face_slots(self) -> Array:
        attribute = self._mesh.attributes.get("material_index")
        if attribute is None or attribute.domain != "FACE" or self._slot_count == 1:
            return np.zeros(len(self._mesh.polygons), np.int32)
        return np.clip(_read(attribute.data, "value", dtype=np.int32), 0, self._slot_count - 1)

    @cached_property
    def used_slots(self) -> list[int]:
        return [int(slot) for slot in np.flatnonzero(np.bincount(self._face_slots))]

    @cached_property
    def slots(self) -> Array:
        if len(self.used_slots) == 1:
            return np.broadcast_to(np.int32(self.used_slots[0]), self.vertices.shape)
        return np.repeat(self._face_slots, self._face_sizes)

    def corners_of(self, slot: int) -> Array:
        """A mask."""
        return np.asarray(self.slots == slot)

    @property
    def normals_domain(self) -> str:
        return str(self._mesh.normals_domain)

    @cached_property
    def vertex_normals(self) -> Array:
        return _read(self._mesh.vertex_normals, "vector", 3)

    @cached_property
    def normals(self) -> Array:
        return _read(self._mesh.corner_normals, "vector", 3)

    @cached_property
    def render_uv_map(self) -> str:
        return next((str(layer.name) for layer in self._mesh.uv_layers if layer.active_render), "")

    def uvs(self, name: str) -> Array:
        """Zeroes for a map that it lacks, as in Cycles."""
        layer = self._mesh.uv_layers.get(name or self.render_uv_map)
        if layer is None:
            return np.zeros((len(self.vertices), 2), np.float32)
        return np.nan_to_num(_read(layer.uv, "vector", 2), copy=False)

    def attribute(self, name: str) -> Array | None:
        """As RGBA. "" is the colour attribute that renders use."""
        attribute = self._mesh.attributes.get(name or self._mesh.attributes.default_color_name)
        if attribute is None or attribute.data_type not in _ATTRIBUTE_FIELDS:
            return None
        field, width = _ATTRIBUTE_FIELDS[attribute.data_type]
        values = _read(attribute.data, field, width).reshape(-1, width)
        rgba = np.tile(np.array([0, 0, 0, 1], np.float32), (len(values), 1))
        rgba[:, : 3 if width == 1 else width] = values
        if attribute.domain == "FACE":
            return np.repeat(rgba, self._face_sizes, 0)
        if attribute.domain == "POINT":
            return np.asarray(rgba[self.vertices])
        return rgba if attribute.domain == "CORNER" else None

    def uv_tangents(self, name: str) -> Array | None:
        """MikkTSpace's, with their signs. Blender has none for faces of over four corners."""
        name = name or self.render_uv_map
        if name not in self._mesh.uv_layers or self._face_sizes.max() > 4:
            return None
        self._mesh.calc_tangents(uvmap=name)
        loops = self._mesh.loops
        tangents = np.column_stack([_read(loops, "tangent", 3), _read(loops, "bitangent_sign")])
        self._mesh.free_tangents()
        return tangents

    def radial_tangents(self) -> Array:
        """Round the Z axis of the texture space, as Cycles has them by default."""
        middle, size = self.texture_space
        x, y, _ = ((self.positions[self.vertices] - middle) / np.where(size, size, 1)).T
        return np.column_stack([-y, x, np.zeros_like(x), np.ones_like(x)])

    @cached_property
    def texture_space(self) -> Array:
        """The middle and half the size of the box that Generated coordinates span."""
        return np.array([self._mesh.texspace_location, self._mesh.texspace_size], np.float32)

    def faces_of(self, slot: int) -> dict[str, Array]:
        """For the baker."""
        is_chosen = self._face_slots == slot
        sizes = self._face_sizes[is_chosen]
        used, vertices = np.unique(self.vertices[self.corners_of(slot)], return_inverse=True)
        return {
            "positions": self.positions[used],
            "corner_vertices": vertices.astype(np.int32),
            "face_starts": (np.cumsum(sizes) - sizes).astype(np.int32),
            "smooth": _read(self._mesh.polygons, "use_smooth", dtype=bool)[is_chosen],
        }

    def _edges(self, slot: int, matrix: Any) -> tuple[Array, Array]:
        """The slot's triangles, and the two edges from each one's first corner, in the world."""
        triangles = self.triangles[self.slots[self.triangles[:, 0]] == slot]
        points = self.positions[self.vertices[triangles]] @ np.array(matrix)[:3, :3].T
        return triangles, points[:, 1:] - points[:, :1]

    def area(self, slot: int, matrix: Any) -> float:
        _, edges = self._edges(slot, matrix)
        return float(np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=1).sum() / 2)

    def is_inside_out(self, slot: int) -> bool:
        triangles, edges = self._edges(slot, np.eye(4))
        corners = self.positions[self.vertices[triangles[:, 0]]]
        return bool((np.cross(edges[:, 0], edges[:, 1]) * (corners - corners.mean(0))).sum() < 0)

    def lengths_of_uv_axes(self, slot: int, uvs: Array, matrix: Any) -> list[float]:
        """The mean distances in the world for a step of 1 in u and in v, of the slot's corners."""
        triangles, edges = self._edges(slot, matrix)
        corners = uvs[(np.cumsum(self.corners_of(slot)) - 1)[triangles]]
        steps = corners[:, 1:] - corners[:, :1]
        uv_area = np.abs(np.linalg.det(steps)).sum()
        # Each is a derivative times its triangle's area in UV, so their sum weights by that.
        along = [
            edges[:, 0] * steps[:, 1, other, None] - edges[:, 1] * steps[:, 0, other, None]
            for other in (1, 0)
        ]
        totals = [float(np.linalg.norm(axis, axis=1).sum()) for axis in along]
        return [total / uv_area if total and uv_area else 1.0 for total in totals]
