"""The densities of a zipped NanoVDB file of floats, for the peers that cannot read it."""

import struct
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from job import Array

TREE = 672  # Offsets and sizes are in bytes.
LOWER = np.dtype(
    {
        "names": ["corner", "active", "children", "table"],
        "formats": [("<i4", 3), ("u1", 512), ("u1", 512), ("<f4", (4096, 2))],
        "offsets": [0, 32, 544, 1088],
    }
)
LEAF = np.dtype(
    {"names": ["corner", "values"], "formats": [("<i4", 3), ("<f4", (8, 8, 8))], "offsets": [0, 96]}
)


@dataclass
class Cloud:
    densities: Array  # By x, y and z.
    first: Array  # The place of the first voxel.
    spacing: float


def read_cloud(path: Path) -> Cloud:
    """Of the first grid. It must have cubic voxels, and no tiles larger than a leaf."""
    file = path.read_bytes()
    (name_bytes,) = struct.unpack_from("<I", file, 152)
    data = zlib.decompressobj().decompress(file[200 + name_bytes :])
    leaves, lowers, _, root, leaf_count, lower_count = struct.unpack_from("<4Q2I", data, TREE)
    box = np.frombuffer(data, "<i4", 6, TREE + root).reshape(2, 3)
    low = (box[0] - 1) // 8 * 8
    densities = np.zeros((box[1] + 1 - low) // 8 * 8 + 8, np.float32)

    def fill(corner: Array, values: Array) -> None:
        x, y, z = corner // 8 * 8 - low
        densities[x : x + 8, y : y + 8, z : z + 8] = values

    for node in np.frombuffer(data, LOWER, lower_count, TREE + lowers):
        tiles = np.unpackbits(node["active"] & ~node["children"], bitorder="little")
        for place in np.flatnonzero(tiles):
            offset = 8 * np.array(np.unravel_index(place, (16, 16, 16)))
            fill(node["corner"] // 128 * 128 + offset, node["table"][place, 0])
    for leaf in np.frombuffer(data, LEAF, leaf_count, TREE + leaves):
        fill(leaf["corner"], leaf["values"])
    (spacing,) = struct.unpack_from("<d", data, 384)
    return Cloud(densities, low * spacing + np.frombuffer(data, "<f8", 3, 528), spacing)
