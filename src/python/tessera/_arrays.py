"""NumPy arrays as the library's structs. It checks the values, and this checks the shapes."""

from __future__ import annotations

import ctypes
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import UsageError
from ._library import Geometry, Grid, Pixels

_ATTRIBUTE_WIDTHS = {"normals": 3, "uvs": 2, "second_uvs": 2, "tangents": 4, "colors": 4}


def _struct(kind: Any, **fields: Any) -> Any:
    """Arrays are passed by their address, and live as long as the struct."""
    struct = kind(size=ctypes.sizeof(kind))
    struct.arrays = fields
    for name, value in fields.items():
        setattr(struct, name, value.ctypes.data if isinstance(value, np.ndarray) else value)
    return struct


def _rows(name: str, values: ArrayLike, width: int, count: int | None = None) -> NDArray[Any]:
    array = np.asarray(values)
    if array.ndim != 2 or array.shape[1] != width or count not in (None, len(array)):
        expected = f"({'n' if count is None else count}, {width})"
        raise UsageError(f"{name} has the shape {array.shape}; expected {expected}")
    return array


def indices_below(name: str, values: ArrayLike, limit: int) -> NDArray[np.uint32]:
    array = np.asarray(values)
    if array.dtype.kind not in "iu":
        raise UsageError(f"{name} are of the type {array.dtype}; expected whole numbers")
    if array.size and not 0 <= array.min() <= array.max() < limit:
        found = f"{array.min()} to {array.max()}"
        raise UsageError(f"{name} run from {found}; expected 0 to {limit - 1}")
    return np.ascontiguousarray(array, np.uint32)


def geometry(
    positions: ArrayLike,
    indices: ArrayLike | None,
    material_ids: NDArray[np.uint32] | None,
    attributes: dict[str, ArrayLike | None],
) -> Any:
    points = np.ascontiguousarray(_rows("positions", positions, 3), np.float32)
    fields: dict[str, Any] = {"positions": points, "vertex_count": len(points)}
    for name, values in attributes.items():
        if values is not None:
            if name == "colors" and np.shape(values)[1:] == (3,):
                values = np.pad(values, ((0, 0), (0, 1)), constant_values=1)
            rows = _rows(name, values, _ATTRIBUTE_WIDTHS[name], len(points))
            fields[name] = np.ascontiguousarray(rows, np.float32)
    if indices is not None:
        fields["indices"] = indices_below("indices", _rows("indices", indices, 3), len(points))
    elif len(points) % 3:
        raise UsageError(f"{len(points)} positions make no whole triangles without indices")
    fields["triangle_count"] = len(points) // 3 if indices is None else len(fields["indices"])
    if material_ids is not None:
        fields.update(materials=material_ids, material_count=material_ids.size)
    return _struct(Geometry, **fields)


def pixels(values: ArrayLike) -> Any:
    array = np.asarray(values)
    if array.ndim not in (2, 3):
        raise UsageError(f"pixels have the shape {array.shape}; expected (height, width, channels)")
    if array.dtype == np.uint8:
        content = {"bytes": np.ascontiguousarray(array)}
    elif array.dtype.kind == "f":
        content = {"floats": np.ascontiguousarray(array, np.float32)}
    else:
        raise UsageError(f"pixels are of the type {array.dtype}; expected uint8 or floats")
    height, width, channels = np.atleast_3d(array).shape
    return _struct(Pixels, width=width, height=height, channels=channels, **content)


def by_columns(matrix: ArrayLike) -> NDArray[np.float64]:
    return _rows("a transform", matrix, 4, 4).astype(np.float64).ravel(order="F")


def grid(densities: ArrayLike | bytes, transform: ArrayLike | None) -> Any:
    """Bytes are a file's path."""
    columns = None if transform is None else by_columns(transform)
    if isinstance(densities, bytes):
        return _struct(Grid, path=densities, transform=columns)
    array = np.asfortranarray(densities, np.float32)
    if array.ndim != 3:
        raise UsageError(f"densities have the shape {array.shape}; expected (x, y, z)")
    return _struct(Grid, counts=array.shape, densities=array, transform=columns)
