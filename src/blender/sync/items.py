"""Items that are sent only what has changed, and the turn from Blender's axes to Tessera's."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Any

from mathutils import Matrix

from ..tessera import Item, Scene

Y_UP = Matrix(((1, 0, 0, 0), (0, 0, 1, 0), (0, -1, 0, 0), (0, 0, 0, 1)))

Rows = tuple[tuple[float, ...], ...]
_UNSET = object()


def y_up(vector: Any) -> tuple[float, float, float]:
    return (vector[0], vector[2], -vector[1])


def transform_of(matrix: Any) -> Rows:
    return tuple(row[:] for row in Y_UP @ matrix)


class Tracked:
    _defaults: dict[tuple[str, str], Any] = {}

    def __init__(self, item: Item) -> None:
        self.item = item
        self.values: dict[str, Any] = {}

    def assign(self, values: Mapping[str, Any]) -> None:
        """What it had and these lack goes back to its default."""
        item = self.item
        # A change of type resets what only some types have.
        is_retyped = values.get("type") != self.values.get("type")
        for name in [name for name in reversed(self.values) if is_retyped or name not in values]:
            setattr(item, name, self._defaults[item.kind, name])
            del self.values[name]
        for name, value in values.items():
            if self.values.get(name, _UNSET) != value:
                if (item.kind, name) not in self._defaults:
                    self._defaults[item.kind, name] = getattr(item, name)
                setattr(item, name, value)
                self.values[name] = value


class Pool:
    """Items of one kind, by a key. Tessera deletes none, so those that go are used again."""

    def __init__(self, scene: Scene, kind: str) -> None:
        self._scene = scene
        self._kind = kind
        self._spare: list[Tracked] = []
        self._used: set[Hashable] = set()
        self.items: dict[Hashable, Tracked] = {}

    def take(self, key: Hashable, name: str) -> Tracked:
        self._used.add(key)
        if key not in self.items:
            spare = self._spare.pop() if self._spare else None
            self.items[key] = spare or Tracked(self._scene.add(self._kind, name))
        return self.items[key]

    def sweep(self, idle_values: Mapping[str, Any]) -> list[Item]:
        """Retires those that were not taken since the last sweep, and returns them."""
        gone = [self.items.pop(key) for key in self.items.keys() - self._used]
        for tracked in gone:
            tracked.assign(idle_values)
        self._spare.extend(gone)
        self._used = set()
        return [tracked.item for tracked in gone]
