"""Renders fog, a subsurface block and a grid with Tessera and Mitsuba, and compares their means.

Usage: check_mitsuba_media.py TESSERA FOLDER. The pictures go to FOLDER, Tessera's on the left.
"""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import mitsuba as mi
import numpy as np
import numpy.typing as npt

Array: TypeAlias = npt.NDArray[Any]
Description = dict[str, Any]

EDGE, SAMPLES, BOUNCES, TOLERANCE = 64, 512, 500, 0.01
EYE, TARGET, FOV, SKY, LAMP = [2, 2.5, 5], [0, 0.9, 0], 35, 0.2, 10
CUBE_FACES = "0 4 6 0 6 2 1 3 7 1 7 5 0 1 5 0 5 4 2 6 7 2 7 3 0 2 3 0 3 1 4 5 7 4 7 6"


@dataclass
class Block:
    """A cube of a medium, whose middle is 1.01 above the floor."""

    half_size: float
    scattering: list[float]
    absorption: list[float]
    anisotropy: float
    ior: float = 1
    densities: Array | None = None  # By z, y and x. The outermost are zero.


def numbers(values: Any) -> str:
    return " ".join(map(str, np.ravel(values)))


def describe_for_tessera(block: Block) -> str:
    signs = np.array([[i & 1, i >> 1 & 1, i >> 2] for i in range(8)]) * 2 - 1
    corners = signs * block.half_size + [0, 1.01, 0]
    medium = '"string type" "homogeneous"'
    if block.densities is not None:
        medium = f'"string type" "uniformgrid" "float density" [{numbers(block.densities)}]'
        medium += "".join(f' "integer n{axis}" {len(block.densities)}' for axis in "xyz")
        medium += f' "point3 p0" [{numbers(corners[0])}] "point3 p1" [{numbers(corners[7])}]'
    surface = '"interface"' if block.ior == 1 else f'"dielectric" "float eta" {block.ior}'
    return f"""
        Scale -1 1 1 LookAt {numbers([EYE, TARGET])} 0 1 0 Camera "perspective" "float fov" {FOV}
        Film "rgb" "integer xresolution" {EDGE} "integer yresolution" {EDGE} PixelFilter "box"
        Sampler "sobol" "integer pixelsamples" {SAMPLES}
        Integrator "volpath" "integer maxdepth" {BOUNCES}
        WorldBegin LightSource "infinite" "float scale" {SKY}
        Shape "bilinearmesh" "point3 P" [-3 0 3 3 0 3 -3 0 -3 3 0 -3]
        AttributeBegin
            Material "diffuse" "rgb reflectance" [0 0 0]
            AreaLightSource "diffuse" "float scale" {LAMP}
            Shape "bilinearmesh" "point3 P" [-1 4 -1 1 4 -1 -1 4 1 1 4 1]
        AttributeEnd
        MakeNamedMedium "inside" {medium} "float g" {block.anisotropy}
            "rgb sigma_s" [{numbers(block.scattering)}] "rgb sigma_a" [{numbers(block.absorption)}]
        MediumInterface "inside" "" Material {surface}
        Shape "trianglemesh" "point3 P" [{numbers(corners)}] "integer indices" [{CUBE_FACES}]
    """


def describe_for_mitsuba(block: Block) -> Description:
    place = mi.ScalarTransform4f
    box = place().translate([0, 1.01, 0]).scale(block.half_size)
    extinction = np.add(block.scattering, block.absorption)
    medium = {
        "type": "homogeneous",
        "sigma_t": {"type": "rgb", "value": extinction / extinction.max()},
        "scale": extinction.max(),
        "albedo": {"type": "rgb", "value": block.scattering / extinction},
        "phase": {"type": "hg", "g": block.anisotropy},
    }
    if block.densities is not None:
        grid = {"type": "gridvolume", "grid": mi.VolumeGrid(block.densities)}
        grid["to_world"] = box.translate(-1).scale(2)
        medium |= {"type": "heterogeneous", "sigma_t": grid}
    glass = {"type": "dielectric", "int_ior": block.ior, "ext_ior": 1.0}
    holds_camera = block.half_size > max(EYE)
    inside = {"type": "ref", "id": "inside"}
    return {
        "type": "scene",
        "inside": medium,
        "integrator": {"type": "volpath", "max_depth": -1, "rr_depth": 50},
        "sensor": {
            "type": "perspective",
            "fov": FOV,
            "near_clip": 1e-4,
            "to_world": place().look_at(EYE, TARGET, [0, 1, 0]),
            "film": {"type": "hdrfilm", "width": EDGE, "height": EDGE, "rfilter": {"type": "box"}},
            **({"medium": inside} if holds_camera else {}),
        },
        "sky": {"type": "constant", "radiance": SKY},
        "floor": {
            "type": "rectangle",
            "to_world": place().rotate([1, 0, 0], -90).scale(3),
            "bsdf": {"type": "twosided", "bsdf": {"type": "diffuse"}},
        },
        "lamp": {
            "type": "rectangle",
            "to_world": place().translate([0, 4, 0]).rotate([1, 0, 0], 90),
            "bsdf": {"type": "diffuse", "reflectance": 0.0},
            "emitter": {"type": "area", "radiance": float(LAMP)},
        },
        "block": {
            "type": "cube",
            "to_world": box,
            "bsdf": {"type": "null"} if block.ior == 1 else glass,
            "interior": inside,
        },
    }


def main() -> None:
    mi.set_variant("scalar_rgb")
    tessera, folder = sys.argv[1], Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    puffs = np.pad(np.random.default_rng(1).random((10, 10, 10), np.float32) ** 4, 1)
    blocks = {
        "fog": Block(6, [0.1, 0.15, 0.2], [0.02, 0.01, 0.01], 0.5),
        "subsurface": Block(1, [8, 8, 8], [0.05, 0.3, 1], 0.2, ior=1.4),
        "grid": Block(1, [9.5, 9, 8], [0.5, 1, 2], -0.3, densities=puffs),
    }
    print("scene        whole image      middle  (Tessera over Mitsuba, less 1)")
    agree = True
    for name, block in blocks.items():
        scene, picture = folder / f"{name}.pbrt", folder / f"{name}.pfm"
        scene.write_text(describe_for_tessera(block))
        subprocess.run([tessera, "render", scene, "--quiet", "--strict", "-o", picture], check=True)
        own = np.array(mi.Bitmap(str(picture)))
        peer = np.array(mi.render(mi.load_dict(describe_for_mitsuba(block)), spp=SAMPLES))
        mi.util.write_bitmap(str(folder / f"{name}.png"), np.hstack([own, peer]), False)
        middle = np.s_[EDGE // 4 : EDGE * 3 // 4, EDGE // 4 : EDGE * 3 // 4]
        whole, alone = own.mean() / peer.mean() - 1, own[middle].mean() / peer[middle].mean() - 1
        print(f"{name:12} {whole:+11.2%} {alone:+11.2%}")
        agree &= max(abs(whole), abs(alone)) < TOLERANCE
    sys.exit(0 if agree else 1)


if __name__ == "__main__":
    main()
