"""Scenes from files and from arrays."""

from __future__ import annotations

import os
from typing import Any

from numpy.typing import ArrayLike

from ._errors import UsageError
from ._handle import Warnings
from ._item import KINDS, Item, SceneHandle
from ._library import call, encode
from ._options import make_options

_MOST_LISTED_NAMES = 12


def _kind_number(kind: str) -> int:
    if kind not in KINDS[1:]:
        raise UsageError(f"{kind!r} is no kind of item; expected {', '.join(KINDS[1:])}")
    return KINDS.index(kind)


class Scene:
    """A file's scene, or an empty one. Y is up, and light is in glTF's units.

    It reads the options under Scene and Lighting, such as `env`.
    """

    def __init__(self, path: str | os.PathLike[str] | None = None, /, **options: Any) -> None:
        if path is None:
            self._open("scene_open_empty", [], options)
        else:
            self._open("scene_open", [encode(path)], options)

    @classmethod
    def built_in(cls, **options: Any) -> Scene:
        """The one that `tessera render` draws without a file."""
        scene = cls.__new__(cls)
        scene._open("scene_open", [None], options)
        return scene

    def _open(self, function: str, arguments: list[Any], options: dict[str, Any]) -> None:
        warnings = Warnings(None)
        with warnings, make_options(options, warnings) as address:
            self._handle = SceneHandle(call(function, *arguments, address))

    @property
    def edits(self) -> int:
        """How many changes it has had."""
        return self._handle.edits

    def items(self, kind: str) -> list[Item]:
        """Those of a kind, such as "material", in the order of the file and then of adding."""
        found: list[Item] = []
        while id := self._handle.call("item", _kind_number(kind), len(found)):
            found.append(Item(self._handle, kind, id))
        return found

    def find(self, kind: str, name: str) -> Item:
        """The first item of this kind and name."""
        id = self._handle.call("find", _kind_number(kind), encode(name))
        if not id:
            known = [item.name for item in self.items(kind)[:_MOST_LISTED_NAMES]]
            raise KeyError(f"there is no {kind} {name!r}; the first are {known}")
        return Item(self._handle, kind, id)

    @property
    def environment(self) -> Item:
        return self.items("environment")[0]

    def add(self, kind: str, name: str | None = None, /, **parameters: Any) -> Item:
        """Adds an "object", "mesh", "material", "texture", "light" or "camera"."""
        id = self._handle.edit("add", _kind_number(kind), encode(name) if name else None)
        return Item(self._handle, kind, id).set(**parameters)

    def add_texture(self, pixels: ArrayLike, name: str | None = None, **parameters: Any) -> Item:
        return self.add("texture", name, **parameters).set_pixels(pixels)

    def add_object(
        self,
        positions: ArrayLike,
        indices: ArrayLike | None = None,
        name: str | None = None,
        **arrays: Any,
    ) -> Item:
        """Adds a mesh, as for `Item.set_geometry`, and returns a new object that shows it."""
        mesh = self.add("mesh", name).set_geometry(positions, indices, **arrays)
        return self.add("object", name, mesh=mesh)

    def pose(self, seconds: float) -> None:
        """Moves what the file's animation moves to where it is at this time."""
        self._handle.edit("pose", seconds)
