"""Renders diffuse, metal and glass scenes with Tessera and Mitsuba 3, and compares their means.

Usage: check_mitsuba.py TESSERA FOLDER. The pictures are left in FOLDER, Tessera's on the left.
"""

import base64
import json
import subprocess
import sys
from pathlib import Path
from typing import Any, TypeAlias

import mitsuba as mi
import numpy as np
import numpy.typing as npt

Array: TypeAlias = npt.NDArray[Any]
Description = dict[str, Any]

EDGE, SAMPLES, BOUNCES, TOLERANCE = 96, 512, 24, 0.01
EYE, TARGET, FOV, SKY = [0, 1.6, 4], [0, 0.6, 0], 35, 0.3


def diffuse(color: list[float]) -> tuple[Description, Description]:
    """The same material for glTF and for Mitsuba."""
    own = {
        "pbrMetallicRoughness": {"baseColorFactor": [*color, 1], "metallicFactor": 0},
        "extensions": {"KHR_materials_specular": {"specularFactor": 0}},
    }
    return own, {"type": "diffuse", "reflectance": {"type": "rgb", "value": color}}


def glossy(kind: str, roughness: float) -> tuple[Description, Description]:
    """Mitsuba loses what scatters twice between facets, so the roughness must stay low."""
    own: Description = {"pbrMetallicRoughness": {"roughnessFactor": roughness}}
    peer: Description = {"type": kind}
    if kind == "dielectric":
        own["pbrMetallicRoughness"]["metallicFactor"] = 0
        own["extensions"] = {
            "KHR_materials_transmission": {"transmissionFactor": 1},
            "KHR_materials_volume": {"thicknessFactor": 1},
        }
        peer |= {"int_ior": 1.5, "ext_ior": 1.0}
    if roughness:
        peer |= {"type": "rough" + kind, "distribution": "ggx", "alpha": roughness**2}
    return own, peer


def square(height: float, size: float, facing_up: bool) -> Array:
    corners = np.array([[-1, 0, 1], [1, 0, 1], [1, 0, -1], [-1, 0, -1]]) * size + [0, height, 0]
    return np.array(corners[[0, 1, 2, 0, 2, 3]][:: 1 if facing_up else -1])


def faceted_ball(rings: int = 24) -> Array:
    def point(ring: int, spoke: int) -> list[float]:
        theta, phi = np.pi * ring / rings, np.pi * spoke / rings
        return [np.sin(theta) * np.sin(phi), np.cos(theta), np.sin(theta) * np.cos(phi)]

    steps = [(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)]
    cells = [(ring, spoke) for ring in range(rings) for spoke in range(2 * rings)]
    corners = [point(ring + down, spoke + on) for ring, spoke in cells for down, on in steps]
    return np.array(corners) * 0.8 + [0, 0.81, 0]


def write_gltf(path: Path, shapes: list[tuple[Array, Description]]) -> None:
    blobs = [corners.astype("<f4").tobytes() for corners, _ in shapes]
    prefix = "data:application/octet-stream;base64,"
    places = range(len(shapes))
    document = {
        "asset": {"version": "2.0"},
        "nodes": [{"mesh": i} for i in places],
        "meshes": [
            {"primitives": [{"attributes": {"POSITION": i}, "material": i}]} for i in places
        ],
        "materials": [material for _, material in shapes],
        "accessors": [
            {"bufferView": i, "componentType": 5126, "type": "VEC3", "count": len(shapes[i][0])}
            for i in places
        ],
        "bufferViews": [{"buffer": i, "byteLength": len(blobs[i])} for i in places],
        "buffers": [
            {"byteLength": len(blob), "uri": prefix + base64.b64encode(blob).decode()}
            for blob in blobs
        ],
    }
    path.write_text(json.dumps(document))


def render_own(tessera: str, path: Path) -> Array:
    options = {
        "size": f"{EDGE}x{EDGE}",
        "spp": SAMPLES,
        "bounces": BOUNCES,
        "fov": FOV,
        "eye": ",".join(map(str, EYE)),
        "target": ",".join(map(str, TARGET)),
        "env": f"{SKY},{SKY},{SKY}",
        "output": path.with_suffix(".pfm"),
    }
    arguments = [f"--{name}={value}" for name, value in options.items()]
    subprocess.run([tessera, "render", str(path), "--quiet", *arguments], check=True)
    return np.array(mi.Bitmap(str(options["output"])))


def render_peer(folder: Path, shapes: list[tuple[Array, Description]]) -> Array:
    scene: Description = {
        "type": "scene",
        "integrator": {"type": "path", "max_depth": BOUNCES + 1},
        "sky": {"type": "constant", "radiance": SKY},
        "sensor": {
            "type": "perspective",
            "fov": FOV,
            "to_world": mi.ScalarTransform4f().look_at(EYE, TARGET, [0, 1, 0]),
            "film": {"type": "hdrfilm", "width": EDGE, "height": EDGE, "rfilter": {"type": "box"}},
        },
    }
    for index, (corners, parts) in enumerate(shapes):
        path = folder / f"shape{index}.obj"
        lines = [f"v {x} {y} {z}" for x, y, z in corners]
        lines += [f"f {i + 1} {i + 2} {i + 3}" for i in range(0, len(corners), 3)]
        path.write_text("\n".join(lines) + "\n")
        scene[path.stem] = {"type": "obj", "filename": str(path), "face_normals": True, **parts}
    return np.array(mi.render(mi.load_dict(scene), spp=SAMPLES))


def main() -> None:
    mi.set_variant("scalar_rgb")
    tessera, folder = sys.argv[1], Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    floor, black = diffuse([0.6, 0.5, 0.3]), diffuse([0, 0, 0])
    geometry = [square(0, 3, True), square(3, 0.8, False), faceted_ball()]
    balls = {
        "diffuse": diffuse([0.2, 0.7, 0.9]),
        "mirror": glossy("conductor", 0),
        "rough-metal": glossy("conductor", 0.25),
        "glass": glossy("dielectric", 0),
        "rough-glass": glossy("dielectric", 0.15),
    }
    print("scene        whole image  ball alone  (Tessera over Mitsuba, less 1)")
    agree = True
    for name, ball in balls.items():
        own_parts = [floor[0], black[0] | {"emissiveFactor": [8, 8, 8]}, ball[0]]
        lamp = {"bsdf": black[1], "emitter": {"type": "area", "radiance": 8.0}}
        write_gltf(folder / f"{name}.gltf", list(zip(geometry, own_parts, strict=True)))
        own = render_own(tessera, folder / f"{name}.gltf")
        peer_parts = [{"bsdf": floor[1]}, lamp, {"bsdf": ball[1]}]
        peer = render_peer(folder, list(zip(geometry, peer_parts, strict=True)))
        mi.util.write_bitmap(str(folder / f"{name}.png"), np.hstack([own, peer]), False)
        middle = np.s_[EDGE // 5 : EDGE * 2 // 3, EDGE // 4 : EDGE * 3 // 4]
        whole, alone = own.mean() / peer.mean() - 1, own[middle].mean() / peer[middle].mean() - 1
        print(f"{name:12} {whole:+11.2%} {alone:+11.2%}")
        agree &= abs(whole) < TOLERANCE
    sys.exit(0 if agree else 1)


if __name__ == "__main__":
    main()
