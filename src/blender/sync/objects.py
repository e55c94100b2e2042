"""Objects and instances: what they show, and which rays see them."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from ..mesh_data import MeshData
from ..shading.material import Shading
from ..shading.site import Scope, Site
from ..tessera import CancelledError, Error, Item, Scene
from .changes import Changes, uid_of
from .items import Pool, Tracked, transform_of
from .materials import Materials, SentMaterial
from .meshes import Meshes, SentMesh
from .volumes import read_densities

_LEFT_OUT = {
    "CURVES": "hair curves are left out",
    "POINTCLOUD": "points are left out; instances on them are rendered",
}


def instance_key(instance: Any) -> tuple[Hashable, ...]:
    if not instance.is_instance:
        return (uid_of(instance.object),)
    return (uid_of(instance.object), uid_of(instance.parent), instance.persistent_id[:])


@contextmanager
def mesh_of(shown: Any) -> Iterator[MeshData]:
    is_edited = shown.mode == "EDIT"
    try:
        yield MeshData(shown.to_mesh() if is_edited else shown.data, len(shown.material_slots))
    finally:
        if is_edited:
            shown.to_mesh_clear()


@dataclass
class Prototype:
    """What all instances of an object have in common."""

    parts: list[dict[str, Any]] = field(default_factory=list)  # Parameters but for the transform.
    mesh: SentMesh | None = None
    is_placed: bool = False  # Its materials hold only where it first stands.


class Objects:
    def __init__(self, scene: Scene, shading: Shading, notes: dict[str, None]) -> None:
        self.materials = Materials(scene, shading)
        self._meshes = Meshes(scene)
        self._pool = Pool(scene, "object")
        self._notes = notes
        self._prototypes: dict[Hashable, Prototype] = {}
        self._view_layer: Any = None
        self._light_groups: dict[str, int] = {}
        self.pass_indices: dict[Item, int] = {}
        self.shown: dict[Hashable, tuple[Prototype, list[Tracked]]] = {}

    def begin(self, changes: Changes, view_layer: Any, light_groups: dict[str, int]) -> None:
        self.materials.forget(changes)
        self._meshes.forget(changes)
        self._prototypes, self.shown = {}, {}
        self._view_layer, self._light_groups = view_layer, light_groups

    def end(self) -> None:
        self._pool.sweep({"hidden": True})
        self._meshes.sweep()
        self.materials.sweep()

    def _note(self, shown: Any, text: str) -> None:
        self._notes[f'Object "{shown.name}": {text}'] = None

    def add(self, instance: Any) -> None:
        shown = instance.object
        if shown.type in _LEFT_OUT:
            self._note(shown, _LEFT_OUT[shown.type])
        if shown.type not in ("MESH", "VOLUME"):
            return
        key = instance_key(instance)
        kind = (*key[:2], shown.data.as_pointer())
        try:
            if kind not in self._prototypes:
                self._prototypes[kind] = Prototype()
                self._prototypes[kind] = self._prototype(instance)
            elif self._prototypes[kind].is_placed:
                self._note(shown, "all its instances have the textures and grids of the first")
            prototype = self._prototypes[kind]
            self.shown[key] = (prototype, self._place(instance, key, prototype))
        except CancelledError:
            raise
        except Error as error:
            self._note(shown, f"it is left out, because {error}")

    def _place(self, instance: Any, key: Hashable, prototype: Prototype) -> list[Tracked]:
        shown, matrix = instance.object, instance.matrix_world
        placed = []
        for number, parameters in enumerate(prototype.parts):
            tracked = self._pool.take((key, number), shown.name)
            tracked.assign({"transform": transform_of(matrix), **parameters})
            self.pass_indices[tracked.item] = shown.pass_index
            placed.append(tracked)
        return placed

    def _prototype(self, instance: Any) -> Prototype:
        shown = instance.object
        holders = [shown, instance.parent] if instance.is_instance else [shown]
        flags = self._hiding(holders)
        if shown.type == "VOLUME":
            return self._volume(holders, flags)
        if any(getattr(part, "fluid_type", "") == "DOMAIN" for part in shown.modifiers):
            domain = next(part for part in shown.modifiers if part.type == "FLUID").domain_settings
            if domain and domain.domain_type == "GAS":
                self._note(
                    shown, "smoke and fire are left out; a Volume object can show their cache"
                )
                return Prototype()
        with mesh_of(shown) as mesh:
            if mesh.is_empty:
                return Prototype()
            materials = {slot: self._material(holders, mesh, slot) for slot in mesh.used_slots}
            sent = self._meshes.get(shown.data, mesh, materials, {*map(uid_of, holders)})
        return Prototype(
            parts=[
                {"mesh": item, **dict.fromkeys(hidden_from | flags, True)}
                for hidden_from, item in sent.parts.items()
            ],
            mesh=sent,
            is_placed=any(material.scope == Scope.OBJECT for material in materials.values()),
        )

    def _volume(self, holders: list[Any], flags: set[str]) -> Prototype:
        shown = holders[0]
        grid = read_densities(shown.data) if len(shown.data.grids) or shown.data.filepath else None
        if grid is None:
            return Prototype()
        densities, to_object = grid
        if shown.data.render.space == "OBJECT":
            densities /= shown.matrix_world.median_scale
        material = self._material(holders, None, 0).item
        self.materials.set_grid(material, densities, to_object, shown.matrix_world)
        box = self._meshes.box(uid_of(shown), to_object, material)
        return Prototype([{"mesh": box, **dict.fromkeys(flags, True)}], is_placed=True)

    def _material(self, holders: list[Any], mesh: MeshData | None, slot: int) -> SentMaterial:
        shown = holders[0]
        material = shown.material_slots[slot].material if shown.material_slots else None
        material = self._view_layer.material_override or material
        label = f'Object "{shown.name}"' + (f', material "{material.name}"' if material else "")
        extras: dict[str, Any] = {}
        if any(holder.is_shadow_catcher for holder in holders):
            extras["shadow_catcher"] = True
        if group := self._light_groups.get(shown.lightgroup or holders[-1].lightgroup):
            extras["light_group"] = group
        site = Site(label, shown, mesh, slot)
        sent = self.materials.get(material, site, {*map(uid_of, holders)}, extras)
        self._notes.update(dict.fromkeys(sent.notes))
        return sent

    def _hiding(self, holders: list[Any]) -> set[str]:
        """An instance is hidden from the rays that its instancer is hidden from."""
        shown = holders[0]

        def sees(rays: str) -> bool:
            return all(getattr(holder, f"visible_{rays}") for holder in holders)

        base, layer = holders[-1].original, self._view_layer
        if shown.is_holdout or base.holdout_get(view_layer=layer):
            self._note(shown, "Holdout is left out")
        if any(system.settings.render_type == "PATH" for system in shown.particle_systems):
            self._note(shown, "particle hair is left out")
        if sees("shadow") != sees("diffuse"):
            self._note(shown, "its visibility to Diffuse rays follows that to Shadow rays")
        if sees("glossy") != sees("transmission"):
            self._note(shown, "its visibility to Transmission rays follows that to Glossy rays")
        is_seen = {
            "hidden_from_camera": sees("camera") and not base.indirect_only_get(view_layer=layer),
            "hidden_from_shadows": sees("shadow"),
            "hidden_from_reflections": sees("glossy"),
        }
        return {flag for flag, seen in is_seen.items() if not seen}
