"""A scene's items, whose parameters are attributes."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays
from ._errors import UsageError
from ._handle import Handle
from ._library import call, decode, encode

# In the order of TesseraKind, which starts at 1.
KINDS = ("", "object", "mesh", "material", "texture", "light", "camera", "environment")

_WRAPS = ("repeat", "clamp", "mirror")
_CHOICES = {
    ("material", "alpha_mode"): ("opaque", "mask", "blend"),
    ("texture", "wrap_s"): _WRAPS,
    ("texture", "wrap_t"): _WRAPS,
    ("texture", "filter"): ("linear", "nearest"),
    ("light", "type"): ("point", "spot", "directional", "rectangle", "disc", "sphere"),
    ("camera", "type"): ("perspective", "orthographic"),
}


class _Parameter(NamedTuple):
    length: int
    names_kind: str  # Of the item whose id it holds; or "".


@cache
def _parameters(kind: str) -> dict[str, _Parameter]:
    found: dict[str, _Parameter] = {}
    count, names = ctypes.c_size_t(), ctypes.c_int()
    while name := call("parameter", KINDS.index(kind), len(found), count, names):
        found[decode(name)] = _Parameter(count.value, KINDS[names.value])
    return found


class SceneHandle(Handle):
    def __init__(self, address: int) -> None:
        super().__init__("scene", address)
        self.edits = 0  # A renderer compares this with the number that it has seen.

    def edit(self, verb: str, *arguments: Any) -> Any:
        with self:
            result = self.call(verb, *arguments)
            self.edits += 1
            return result


class Item:
    """An object, mesh, material, texture, light, camera or environment of a scene.

    Its attributes are the parameters in the manual, as in `material.roughness = 0.2`.
    """

    __slots__ = ("_scene", "id", "kind")
    _scene: SceneHandle
    id: int
    kind: str

    def __init__(self, scene: SceneHandle, kind: str, id: int) -> None:
        for slot, value in (("_scene", scene), ("kind", kind), ("id", id)):
            object.__setattr__(self, slot, value)

    @property
    def name(self) -> str:
        with self._scene:
            return decode(self._scene.call("name", self.id))

    def set(self, **parameters: Any) -> Item:
        """Sets them in order, and returns the item."""
        for name, value in parameters.items():
            numbers = self._to_numbers(name, value)
            array = (ctypes.c_double * len(numbers))(*numbers)
            self._scene.edit("set", self.id, encode(name), array, len(array))
        return self

    def __setattr__(self, name: str, value: Any) -> None:
        self.set(**{name: value})

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in _parameters(self.kind):
            raise AttributeError(f"a {self.kind} has no parameter {name!r}")
        length, names_kind = _parameters(self.kind)[name]
        array = (ctypes.c_double * length)()
        self._scene.call("get", self.id, encode(name), array, length)
        if names_kind:
            return Item(self._scene, names_kind, int(array[0])) if array[0] else None
        if (self.kind, name) in _CHOICES:
            return _CHOICES[self.kind, name][int(array[0])]
        if name == "transform":
            return np.array(array).reshape((4, 4), order="F")
        return array[0] if length == 1 else tuple(array)

    def _id_of(self, other: Item | None) -> int:
        if other is None:
            return 0
        if not isinstance(other, Item) or other._scene is not self._scene:
            raise UsageError(f"expected an item of the same scene, not {other!r}")
        return other.id

    def _to_numbers(self, name: str, value: Any) -> list[float]:
        length, names_kind = _parameters(self.kind).get(name, _Parameter(0, ""))
        if not length:
            return [0]  # The library's message suggests the nearest name.
        if names_kind:
            return [self._id_of(value)]
        if name == "transform":
            return list(_arrays.by_columns(value))
        if isinstance(value, str):
            choices = _CHOICES.get((self.kind, name), ())
            if value not in choices:
                raise UsageError(f"{name} is {value!r}; expected {', '.join(choices) or 'numbers'}")
            return [choices.index(value)]
        numbers = [float(number) for number in np.ravel(value)]
        if len(numbers) == 1:
            numbers *= 3 if name == "base_color" else length
        return [*numbers, 1] if name == "base_color" and len(numbers) == 3 else numbers

    def set_geometry(
        self,
        positions: ArrayLike | None,
        indices: ArrayLike | None = None,
        *,
        material: Item | Sequence[Item] | None = None,
        material_indices: ArrayLike | None = None,
        normals: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
        second_uvs: ArrayLike | None = None,
        tangents: ArrayLike | None = None,
        colors: ArrayLike | None = None,
    ) -> Item:
        """Replaces a mesh's triangles with a copy of these. None frees them.

        `indices` has a row for each triangle, and the other arrays one for each vertex. With a
        list of materials, `material_indices` picks one of them for each triangle.
        """
        struct = None
        if positions is not None:
            materials = [material] if material is None or isinstance(material, Item) else material
            ids = np.array([self._id_of(item) for item in materials], np.uint32)
            if material_indices is not None:
                ids = ids[_arrays.indices_below("material_indices", material_indices, len(ids))]
            attributes = dict(
                normals=normals, uvs=uvs, second_uvs=second_uvs, tangents=tangents, colors=colors
            )
            struct = _arrays.geometry(positions, indices, ids, attributes)
        self._scene.edit("set_geometry", self.id, struct)
        return self

    def set_pixels(self, pixels: ArrayLike | None) -> Item:
        """Replaces a texture's image or the environment's map, with rows from the top.

        uint8 is sRGB where it stands for colours, and floats are linear.
        """
        struct = None if pixels is None else _arrays.pixels(pixels)
        self._scene.edit("set_pixels", self.id, struct)
        return self

    def set_grid(
        self,
        densities: ArrayLike | str | os.PathLike[str] | None,
        transform: ArrayLike | None = None,
    ) -> Item:
        """Makes a material's medium vary with `densities[x, y, z]`, or with a NanoVDB file.

        An array fills the cube from 0 to 1, which the transform places in the scene.
        """
        source = encode(densities) if isinstance(densities, (str, os.PathLike)) else densities
        struct = None if source is None else _arrays.grid(source, transform)
        self._scene.edit("set_grid", self.id, struct)
        return self

    def read_profile(self, path: str | os.PathLike[str]) -> Item:
        """Gives a point or spot light the intensity and the profile of an IES file."""
        self._scene.edit("read_profile", self.id, encode(path))
        return self

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *_parameters(self.kind)]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Item) and other._scene is self._scene and other.id == self.id

    def __hash__(self) -> int:
        return self.id

    def __repr__(self) -> str:
        return f"<tessera {self.kind} {self.name!r}>"
