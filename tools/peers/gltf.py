"""As much of glTF as the benchmark's scenes use, for the peers that cannot read it."""

import json
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from job import Array

COMPONENTS = {5121: "u1", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
NEAREST = 9728
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}


@dataclass
class Material:
    color: list[float]
    metallic: float
    roughness: float
    glossy: bool  # False: exactly Lambertian.
    glass: bool
    ior: float
    cut_out: bool
    sheen: float
    emission: list[float]
    # Each is a glTF texture reference, or None.
    color_texture: Any
    metallic_roughness_texture: Any
    normal_texture: Any


def read_material(source: dict[str, Any]) -> Material:
    def extension(name: str, key: str, default: Any) -> Any:
        return source.get("extensions", {}).get(f"KHR_materials_{name}", {}).get(key, default)

    base = source.get("pbrMetallicRoughness", {})
    strength = extension("emissive_strength", "emissiveStrength", 1)
    return Material(
        color=base.get("baseColorFactor", [1, 1, 1])[:3],
        metallic=base.get("metallicFactor", 1),
        roughness=base.get("roughnessFactor", 1),
        glossy=extension("specular", "specularFactor", 1) > 0,
        glass=extension("transmission", "transmissionFactor", 0) > 0,
        ior=extension("ior", "ior", 1.5),
        cut_out=source.get("alphaMode") == "MASK",
        sheen=float(np.mean(extension("sheen", "sheenColorFactor", [0]))),
        emission=[strength * value for value in source.get("emissiveFactor", [0, 0, 0])],
        color_texture=base.get("baseColorTexture"),
        metallic_roughness_texture=base.get("metallicRoughnessTexture"),
        normal_texture=source.get("normalTexture"),
    )


def node_matrix(node: dict[str, Any]) -> Array:
    if "matrix" in node:
        return np.array(node["matrix"], float).reshape(4, 4).T
    x, y, z, w = node.get("rotation", [0, 0, 0, 1])
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    matrix = np.eye(4)
    matrix[:3, :3] = (np.eye(3) + 2 * w * cross + 2 * cross @ cross) * node.get("scale", 1)
    matrix[:3, 3] = node.get("translation", 0)
    return matrix


def uv_matrix(texture: dict[str, Any]) -> Array:
    change = texture.get("extensions", {}).get("KHR_texture_transform", {})
    (u, v), (wide, high) = change.get("offset", [0, 0]), change.get("scale", [1, 1])
    cos, sin = np.cos(change.get("rotation", 0)), np.sin(change.get("rotation", 0))
    return np.array([[cos * wide, sin * high, u], [-sin * wide, cos * high, v], [0, 0, 1]])


class Document:
    def __init__(self, path: Path) -> None:
        self.path, data = path, path.read_bytes()
        if data[:4] == b"glTF":
            (length,) = struct.unpack_from("<I", data, 12)
            self.json, self.buffers = json.loads(data[20 : 20 + length]), [data[28 + length :]]
        else:
            self.json = json.loads(data)
            self.buffers = [self.neighbour(buffer) for buffer in self.json["buffers"]]

    def neighbour(self, item: dict[str, Any]) -> bytes:
        return (self.path.parent / str(item["uri"])).read_bytes()

    def view(self, index: int) -> bytes:
        view = self.json["bufferViews"][index]
        start = view.get("byteOffset", 0)
        return bytes(self.buffers[view["buffer"]][start : start + view["byteLength"]])

    def accessor(self, index: int) -> Array:
        item = self.json["accessors"][index]
        kind, width = np.dtype(COMPONENTS[item["componentType"]]), WIDTHS[item["type"]]
        stride = self.json["bufferViews"][item["bufferView"]].get("byteStride")
        strides = (stride or width * kind.itemsize, kind.itemsize)
        data, start = self.view(item["bufferView"]), item.get("byteOffset", 0)
        return np.array(np.ndarray((item["count"], width), kind, data, start, strides))

    def image(self, texture: dict[str, Any]) -> bytes:
        image = self.json["images"][self.json["textures"][texture["index"]]["source"]]
        return self.neighbour(image) if "uri" in image else self.view(image["bufferView"])

    def is_unfiltered(self, texture: dict[str, Any]) -> bool:
        sampler = self.json["textures"][texture["index"]].get("sampler")
        return sampler is not None and self.json["samplers"][sampler].get("magFilter") == NEAREST

    def nodes(self) -> Iterator[tuple[dict[str, Any], Array]]:
        waiting = [(index, np.eye(4)) for index in self.json["scenes"][0]["nodes"]]
        while waiting:
            index, parent = waiting.pop()
            node = self.json["nodes"][index]
            matrix = parent @ node_matrix(node)
            waiting += [(child, matrix) for child in node.get("children", [])]
            yield node, matrix

    def camera(self) -> tuple[list[float], list[float], list[float], float]:
        """The first camera's eye, target, up and vertical field of view in degrees."""
        matrix = next(matrix for node, matrix in self.nodes() if node.get("camera") == 0)
        up, back, eye = matrix[:3, 1:].T
        fov = float(np.degrees(self.json["cameras"][0]["perspective"]["yfov"]))
        return eye.tolist(), (eye - back).tolist(), up.tolist(), fov

    def placed(self, primitive: dict[str, Any], matrix: Array) -> tuple[Array, Array]:
        """Rows of position, normal and texture coordinates; and triangles."""
        attributes = primitive["attributes"]
        points = self.accessor(attributes["POSITION"]) @ matrix[:3, :3].T + matrix[:3, 3]
        faces = self.accessor(primitive["indices"]).reshape(-1, 3).astype(int)
        uv = points[:, :2] * 0
        if "TEXCOORD_0" in attributes:
            uv = self.accessor(attributes["TEXCOORD_0"])
        if "NORMAL" in attributes:
            normals = self.accessor(attributes["NORMAL"]) @ np.linalg.inv(matrix[:3, :3])
        else:
            points, uv = points[faces.ravel()], uv[faces.ravel()]
            flat = np.cross(points[1::3] - points[::3], points[2::3] - points[::3])
            normals, faces = flat.repeat(3, axis=0), np.arange(faces.size).reshape(-1, 3)
        lengths = np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)
        return np.hstack([points, normals / lengths, uv]), faces

    def fog_box(self) -> tuple[Array, Array]:
        """Its middle and its half size, as Tessera has them."""
        points = np.vstack(
            [
                self.placed(item, matrix)[0][:, :3]
                for node, matrix in self.nodes()
                if "mesh" in node
                for item in self.json["meshes"][node["mesh"]]["primitives"]
            ]
        )
        half = np.ptp(points, axis=0) / 2
        return points.min(axis=0) + half, half + 0.01 * np.linalg.norm(half)

    def write_meshes(self, folder: Path) -> list[tuple[Path, Material]]:
        """One PLY file for each material, in world space, which is fastest for the peers."""
        parts: dict[int, list[tuple[Array, Array]]] = {}
        for node, matrix in self.nodes():
            for item in self.json["meshes"][node["mesh"]]["primitives"] if "mesh" in node else []:
                parts.setdefault(item.get("material", -1), []).append(self.placed(item, matrix))
        meshes = []
        for index, pieces in parts.items():
            starts = np.cumsum([0] + [len(vertices) for vertices, _ in pieces])
            faces = [faces + start for (_, faces), start in zip(pieces, starts, strict=False)]
            path = folder / f"mesh{index + 1}.ply"
            write_ply(path, np.vstack([vertices for vertices, _ in pieces]), np.vstack(faces))
            meshes.append(
                (path, read_material(self.json["materials"][index] if index >= 0 else {}))
            )
        return meshes


def write_ply(path: Path, vertices: Array, faces: Array) -> None:
    lines = ["ply", "format binary_little_endian 1.0", f"element vertex {len(vertices)}"]
    lines += [f"property float {name}" for name in "x y z nx ny nz s t".split()]
    lines += [
        f"element face {len(faces)}",
        "property list uchar int vertex_indices",
        "end_header\n",
    ]
    records = np.zeros(len(faces), [("count", "u1"), ("corners", "<i4", 3)])
    records["count"], records["corners"] = 3, faces
    path.write_bytes(
        "\n".join(lines).encode() + vertices.astype("<f4").tobytes() + records.tobytes()
    )
