"""The densities of a volume object, through the OpenVDB module that Blender brings."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..mesh_data import Array
from ..tessera import Error

MOST_CELLS = 2**30


@cache
def _openvdb() -> Any:
    # The module bpy leaves Blender's own packages off the path.
    bundled = Path(bpy.utils.resource_path("LOCAL")).glob("python/lib/python3*/site-packages")
    folders = [*sys.path, *map(str, bundled)]
    for name in ("openvdb", "pyopenvdb"):
        if name in sys.modules:
            return sys.modules[name]
        if (spec := importlib.machinery.PathFinder.find_spec(name, folders)) and spec.loader:
            sys.modules[name] = module = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            return module
    raise Error("this Blender has no OpenVDB module")


def read_densities(volume: Any) -> tuple[Array, Array] | None:
    """By x, y and z, with the transform from their unit cube to the object's space."""
    if not volume.grids.load():
        raise Error(volume.grids.error_message)
    about = next((grid for grid in volume.grids if grid.name == "density"), None)
    if about is None or about.data_type != "FLOAT":
        raise Error('it has no grid of floats named "density"')
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "volume.vdb"))
        volume.grids.save(path)
        grid = _openvdb().read(path, "density")
        if not grid.activeVoxelCount():
            return None
        first, last = (np.array(corner) for corner in grid.evalActiveVoxelBoundingBox())
        # A rim of empty cells lets it fade out.
        first, counts = first - 1, last - first + 3
        if np.prod(counts, dtype=float) > MOST_CELLS:
            raise Error(f"its grid spans {'x'.join(map(str, counts))} cells, which is too many")
        densities = np.zeros(counts, np.float32)
        grid.copyToArray(densities, ijk=tuple(first.tolist()))
    to_index = np.diag([*counts, 1.0])
    to_index[:3, 3] = first - 0.5
    return np.maximum(densities, 0), np.array(about.matrix_object) @ to_index
