"""The poses of objects when the shutter opens and closes."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np

from ..mesh_data import Array
from ..tessera import Item
from .items import transform_of
from .objects import instance_key, mesh_of
from .scene import SceneSync


def _may_deform(shown: Any) -> bool:
    original = shown.original
    has_keys = getattr(original.data, "shape_keys", None)
    wanted = getattr(getattr(shown, "cycles", None), "use_deform_motion", True)
    return bool(shown.type == "MESH" and wanted and (original.modifiers or has_keys))


class Motion:
    def __init__(self, sync: SceneSync, depsgraph: Any) -> None:
        """The dependency graph is at the middle of the shutter, as the scene is."""
        self._sync = sync
        self._depsgraph = depsgraph
        self._positions: dict[int, Array] = {}
        for instance, prototype, _ in self._instances():
            if _may_deform(instance.object) and id(prototype) not in self._positions:
                with mesh_of(instance.object) as mesh:
                    self._positions[id(prototype)] = mesh.positions

    def _instances(self) -> Any:
        for instance in self._depsgraph.object_instances:
            key: Hashable = instance_key(instance)
            prototype, parts = self._sync.objects.shown.get(key, (None, []))
            owner = instance.parent if instance.is_instance else instance.object
            if parts and getattr(getattr(owner, "cycles", None), "use_motion_blur", True):
                yield instance, prototype, parts

    def record(self, parameter: str) -> None:
        """Gives what has moved since its pose in the dependency graph, as this parameter."""
        scene = self._sync.scene
        meshes: dict[int, Item | None] = {}
        for instance, prototype, parts in self._instances():
            if id(prototype) not in meshes:
                meshes[id(prototype)] = self._deformed(instance.object, prototype)
            mesh, transform = meshes[id(prototype)], transform_of(instance.matrix_world)
            if mesh or transform != parts[0].values["transform"]:
                pose = scene.add("object", hidden=True, transform=transform, mesh=mesh)
                for part in parts:
                    setattr(part.item, parameter, pose)

    def _deformed(self, shown: Any, prototype: Any) -> Item | None:
        middle = self._positions.get(id(prototype))
        if middle is None:
            return None
        with mesh_of(shown) as mesh:
            positions = np.empty((0, 3)) if mesh.is_empty else mesh.positions
        if np.array_equal(positions, middle):
            return None
        if len(positions) != len(middle):
            loss = "its number of vertices changes, so only its move is blurred"
            self._sync.notes[f'Object "{shown.name}": {loss}'] = None
            return None
        sources = prototype.mesh.source_vertices
        # Only a pose's vertices count.
        return self._sync.scene.add("mesh").set_geometry(
            positions if sources is None else positions[sources], [[0, 1, 2]]
        )
