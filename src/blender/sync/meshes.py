"""Sending meshes. Objects with the same data and materials share one."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..mesh_data import Array, MeshData
from ..shading.site import RADIAL, Layout
from ..tessera import Item, Scene
from .changes import Changes
from .items import Pool
from .materials import SentMaterial


def _downward(uvs: Array) -> Array:
    return np.column_stack([uvs[:, 0], 1 - uvs[:, 1]])


def _corner_arrays(mesh: MeshData, layouts: Mapping[int, Layout]) -> dict[str, Array]:
    """Each material's faces get the maps and attributes that it reads."""
    arrays: dict[str, Array] = {}

    def fill(name: str, field: str, default: float, read: Callable[[str], Array | None]) -> None:
        for source in {getattr(layout, field) for layout in layouts.values()} - {None}:
            if (values := read(source)) is not None:
                slots = [slot for slot in layouts if getattr(layouts[slot], field) == source]
                if len(slots) < len(layouts):
                    is_reader = np.isin(mesh.slots, slots)[:, None]
                    values = np.where(is_reader, values, arrays.get(name, np.float32(default)))
                arrays[name] = values

    def colors(name: str) -> Array:
        values = mesh.attribute(name)
        rgba = np.zeros((len(mesh.vertices), 4)) if values is None else np.clip(values, 0, 1)
        rgba[:, 3] = 1
        return rgba

    def tangents(name: str) -> Array | None:
        return mesh.radial_tangents() if name == RADIAL else mesh.uv_tangents(name)

    fill("uvs", "uv_map", 0, lambda name: _downward(mesh.uvs(name)))
    fill("colors", "colors", 1, colors)
    fill("tangents", "tangents", 0, tangents)
    for slot, layout in layouts.items():
        if layout.atlas is not None:
            atlas = arrays.setdefault("second_uvs", np.zeros((len(mesh.vertices), 2), np.float32))
            atlas[mesh.corners_of(slot)] = _downward(layout.atlas)
    if mesh.normals_domain == "CORNER" or "tangents" in arrays:
        arrays["normals"] = mesh.normals
    return arrays


def _weld(mesh: MeshData, arrays: Mapping[str, Array]) -> tuple[Array, Array]:
    """Chooses corners to be Tessera's vertices. Also gives each corner's place among those.

    A corner shares one if it equals a certain other corner of its vertex, as most do.
    """
    corners = np.arange(len(mesh.vertices), dtype=np.int32)
    leaders = np.empty(len(mesh.positions), np.int32)
    leaders[mesh.vertices] = corners
    partners = leaders[mesh.vertices]
    is_equal = np.ones(len(corners), bool)
    for values in arrays.values():
        for differs in (values != values.take(partners, 0)).T:
            is_equal &= ~differs
    partners = np.where(is_equal, partners, corners)
    is_kept = partners == corners
    return corners[is_kept], (np.cumsum(is_kept, dtype=np.int32) - 1)[partners]


@dataclass
class SentMesh:
    # Faces that are hidden from other rays than the rest are a mesh of their own.
    parts: dict[frozenset[str], Item]
    layouts: dict[int, Layout]
    owners: set[int]
    source_vertices: Array | None = None  # Blender's for each of Tessera's, if they differ.


class Meshes:
    def __init__(self, scene: Scene) -> None:
        self._pool = Pool(scene, "mesh")
        self._sent: dict[Hashable, SentMesh] = {}
        self._changed: set[int] = set()
        self._renewed: set[Hashable] = set()

    def forget(self, changes: Changes) -> None:
        self._changed = changes.geometry
        self._sent = {
            key: sent for key, sent in self._sent.items() if not sent.owners & changes.geometry
        }
        self._renewed = set()

    def get(
        self, data: Any, mesh: MeshData, materials: Mapping[int, SentMaterial], owners: set[int]
    ) -> SentMesh:
        uses = tuple((slot, used.item, used.hidden_from) for slot, used in materials.items())
        key = (data.as_pointer(), uses)
        layouts = {slot: material.layout for slot, material in materials.items()}
        kinds = dict.fromkeys(material.hidden_from for material in materials.values())
        parts = {kind: self._pool.take((key, kind), data.name).item for kind in kinds}
        sent = self._sent.get(key)
        # Blender may have put a new object's mesh where a deleted one's was.
        is_doubtful = bool(owners & self._changed) and key not in self._renewed
        if sent is None or is_doubtful or sent.layouts != layouts or sent.parts != parts:
            self._sent.pop(key, None)
            sent = SentMesh(parts, layouts, set())
            self._send(mesh, materials, sent)
            self._sent[key] = sent
            self._renewed.add(key)
        sent.owners |= owners
        return sent

    def _send(self, mesh: MeshData, materials: Mapping[int, SentMaterial], sent: SentMesh) -> None:
        arrays = _corner_arrays(mesh, sent.layouts)
        places = mesh.vertices
        sources: Any = slice(None)
        if arrays:
            corners, places = _weld(mesh, arrays)
            arrays = {name: values.take(corners, 0) for name, values in arrays.items()}
            sources = sent.source_vertices = mesh.vertices[corners]
        if mesh.normals_domain == "POINT" and "normals" not in arrays:
            arrays["normals"] = mesh.vertex_normals[sources]
        indices = places.take(mesh.triangles)
        slots = mesh.slots[mesh.triangles[:, 0]]
        for slot, used in materials.items():
            if used.layout.faces_outward and mesh.is_inside_out(slot):
                indices[slots == slot] = indices[slots == slot, ::-1]
        any_item = next(iter(materials.values())).item
        items = [
            materials[s].item if s in materials else any_item for s in range(max(materials) + 1)
        ]
        for kind, part in sent.parts.items():
            chosen: Any = slice(None)
            if len(sent.parts) > 1:
                chosen = np.isin(slots, [s for s in materials if materials[s].hidden_from == kind])
            part.set_geometry(
                mesh.positions[sources],
                indices[chosen],
                material=items,
                material_indices=slots[chosen],
                **arrays,
            )

    def box(self, key: Hashable, transform: Array, material: Item) -> Item:
        """The unit cube under a transform."""
        corners = np.array([[i & 1, i >> 1 & 1, i >> 2, 1] for i in range(8)]) @ transform.T
        faces = np.array(
            [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]]
        )
        triangles = np.vstack([faces[:, [0, 1, 2]], faces[:, [0, 2, 3]]])
        item = self._pool.take(key, "volume").item
        return item.set_geometry(corners[:, :3], triangles, material=material)

    def sweep(self) -> None:
        gone = set(self._pool.sweep({}))
        for item in gone:
            item.set_geometry(None)
        self._sent = {
            key: sent for key, sent in self._sent.items() if not gone & {*sent.parts.values()}
        }
