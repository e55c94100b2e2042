"""The scene's materials. Objects share one unless its nodes read something of theirs."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..shading.material import Material, Shading
from ..shading.site import Layout, Scope, Site
from ..tessera import CancelledError, Error, Item, Scene
from .changes import Changes, uid_of
from .items import Y_UP, Pool

_MAGENTA = {"base_color": (1, 0, 1, 1), "metallic": 0}


@dataclass
class SentMaterial:
    item: Item
    layout: Layout
    hidden_from: frozenset[str]
    notes: list[str]
    scope: Scope
    sources: set[int]  # The uids of what it was made from.


class Materials:
    def __init__(self, scene: Scene, shading: Shading) -> None:
        self._shading = shading
        self._pool = Pool(scene, "material")
        self._scopes: dict[int, Scope] = {}
        self._sent: dict[tuple[Hashable, ...], SentMaterial] = {}
        self._with_grids: set[Item] = set()
        self.pass_indices: dict[Item, int] = {}

    def forget(self, changes: Changes) -> None:
        for key, sent in list(self._sent.items()):
            by_scope = {
                Scope.ALL: set(),
                Scope.MESH: changes.geometry,
                Scope.OBJECT: changes.blocks,
            }
            is_stale = key[0] in changes.blocks or sent.sources & by_scope[sent.scope]
            if is_stale or changes.images:
                del self._sent[key]

    def _key(self, material: Any, site: Site, extras: dict[str, Any]) -> tuple[Hashable, ...]:
        shown, scope = site.object, self._scopes.get(uid_of(material), Scope.ALL)
        key: tuple[Hashable, ...] = (uid_of(material), shown.type, *extras.items())
        if scope >= Scope.MESH or shown.type == "VOLUME":
            scale = tuple(float(f"{factor:.2g}") for factor in shown.matrix_world.to_scale())
            key += (shown.data.as_pointer(), site.slot, scale)
        if scope == Scope.OBJECT or shown.type == "VOLUME":
            key += (uid_of(shown),)
        return key

    def get(
        self, material: Any, site: Site, owners: set[int], extras: dict[str, Any]
    ) -> SentMaterial:
        """`extras` are parameters that come from the object."""
        name = material.name if material else "Default"
        key = self._key(material, site, extras)
        if key not in self._sent:
            converted = self._convert(material, site)
            self._scopes[uid_of(material)] = site.scope
            key = self._key(material, site, extras)
            tracked = self._pool.take(key, name)
            tracked.assign({**converted.parameters, **extras})
            if converted.grid:
                self.set_grid(tracked.item, *converted.grid, site.object.matrix_world)
            elif tracked.item in self._with_grids:
                tracked.item.set_grid(None)
            self.pass_indices[tracked.item] = material.pass_index if material else 0
            self._sent[key] = SentMaterial(
                tracked.item, site.layout, converted.hidden_from, site.notes, site.scope, set()
            )
        self._pool.take(key, name)
        self._sent[key].sources |= owners
        return self._sent[key]

    def set_grid(self, item: Item, densities: Any, to_object: Any, to_world: Any) -> None:
        item.set_grid(densities, np.array(Y_UP @ to_world) @ to_object)
        self._with_grids.add(item)

    def _convert(self, material: Any, site: Site) -> Material:
        try:
            return self._shading.material(material, site)
        except CancelledError:
            raise
        except Error as error:
            site.note(None, f"it is magenta, because {error}")
            return Material(dict(_MAGENTA))

    def sweep(self) -> None:
        self._pool.sweep({})
        self._sent = {key: sent for key, sent in self._sent.items() if key in self._pool.items}
        values = (value for item in self._pool.items.values() for value in item.values.values())
        self._shading.textures.keep_only({value for value in values if isinstance(value, Item)})
