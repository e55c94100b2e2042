"""Blender's render passes, from the layers of an image."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from .mesh_data import Array
from .settings import COMPONENTS, exposure_of, from_cycles
from .sync.scene import SceneSync, light_group_numbers
from .tessera import Image

FAR_DEPTH = 1e10  # Of the background, as in Cycles.
CRYPTOMATTE_PASSES = 3

# Blender 5 has spelled these out.
_SHORT_NAMES = {
    "Object Index": "IndexOB",
    "Material Index": "IndexMA",
    "Diffuse Color": "DiffCol",
    "Emission": "Emit",
}
_MISSING = (
    "position uv shadow ambient_occlusion environment cryptomatte_asset diffuse_direct "
    "diffuse_indirect glossy_direct glossy_indirect glossy_color transmission_direct "
    "transmission_indirect transmission_color"
).split()


@dataclass
class Picture:
    """An image, with what turns it into Blender's."""

    image: Image
    exposure: float = 1
    backdrop: tuple[float, ...] | None = None  # The colour that goes behind it.
    sync: SceneSync | None = None

    def rgba(self, is_denoised: bool = False) -> Array:
        image = self.image
        rgba = np.ones((image.height, image.width, 4), np.float32)
        rgba[..., :3] = image["denoised" if is_denoised else "color"]
        if "alpha" in image:
            alpha = image["denoised_alpha" if is_denoised else "alpha"]
            if self.backdrop is None:
                rgba[..., 3] = alpha
            else:
                rgba[..., :3] += (1 - alpha[..., None]) * np.array(self.backdrop, np.float32)
        if self.exposure != 1:
            rgba[..., :3] *= self.exposure
        return rgba

    def light(self, *layers: str) -> Array:
        """Their sum. A group without light has no layer."""
        nothing = np.zeros((self.image.height, self.image.width, 3), np.float32)
        return sum((self.image[x] for x in layers if x in self.image), nothing) * self.exposure

    def normals(self) -> Array:
        return np.asarray(self.image["normal"][..., [0, 2, 1]] * np.array([1, -1, 1], np.float32))

    def depths(self) -> Array:
        return np.minimum(self.image["depth"], FAR_DEPTH)

    def indices(self, kind: str) -> Array:
        assert self.sync
        objects = self.sync.objects
        known = objects.pass_indices if kind == "object" else objects.materials.pass_indices
        # Ids count the scene's items from 1. Later ones are those of lights.
        table = [0, *(known.get(item, 0) for item in self.sync.scene.items(kind)), 0]
        return np.array(table, np.float32).take(self.image[kind].astype(np.int64), mode="clip")


@dataclass
class Pass:
    name: str
    channels: str
    aov: str
    read: Callable[[Picture], Array]

    @property
    def kind(self) -> str:
        return "VALUE" if len(self.channels) == 1 else "VECTOR" if "X" in self.channels else "COLOR"


def _layer(name: str) -> Callable[[Picture], Array]:
    return lambda picture: picture.image[name]


def _light(*layers: str) -> Callable[[Picture], Array]:
    return lambda picture: picture.light(*layers)


def _mist(world: Any) -> Callable[[Picture], Array]:
    def read(picture: Picture) -> Array:
        mist = world.mist_settings
        share = np.clip((picture.depths() - mist.start) / max(mist.depth, 1e-9), 0, 1)
        return np.asarray(share ** {"QUADRATIC": 2, "LINEAR": 1}.get(mist.falloff, 0.5))

    return read


def passes_of(scene: Any, layer: Any) -> list[Pass]:
    """Those that a view layer asks for, but for Combined."""
    stores_guides = from_cycles(layer, "denoising_store_passes", False)
    offered = [
        (layer.use_pass_z, Pass("Depth", "Z", "depth", Picture.depths)),
        (layer.use_pass_mist and scene.world, Pass("Mist", "Z", "depth", _mist(scene.world))),
        (layer.use_pass_normal, Pass("Normal", "XYZ", "normal", Picture.normals)),
        (layer.use_pass_vector, Pass("Vector", "XYZW", "motion", _layer("motion"))),
        (
            layer.use_pass_object_index,
            Pass("Object Index", "X", "object", lambda p: p.indices("object")),
        ),
        (
            layer.use_pass_material_index,
            Pass("Material Index", "X", "material", lambda p: p.indices("material")),
        ),
        (layer.use_pass_diffuse_color, Pass("Diffuse Color", "RGB", "albedo", _layer("albedo"))),
        (layer.use_pass_emit, Pass("Emission", "RGB", "emission", _light("emission"))),
        (stores_guides, Pass("Noisy Image", "RGBA", "", Picture.rgba)),
        (stores_guides, Pass("Denoising Albedo", "RGB", "albedo", _layer("albedo"))),
        (stores_guides, Pass("Denoising Normal", "XYZ", "normal", Picture.normals)),
    ]
    passes = [about for is_wanted, about in offered if is_wanted]
    for name in COMPONENTS:
        if getattr(layer.tessera, f"use_pass_{name}"):
            passes.append(Pass(name.title(), "RGB", name, _light(name)))
    for kind in ("Object", "Material"):
        if getattr(layer, f"use_pass_cryptomatte_{kind.lower()}"):
            count = min((layer.pass_cryptomatte_depth + 1) // 2, CRYPTOMATTE_PASSES)
            names = [f"Crypto{kind}{number:02}" for number in range(count)]
            passes.extend(Pass(name, "rgba", "crypto", _layer(name)) for name in names)
    for group, number in light_group_numbers(layer).items():
        has_world = scene.world and scene.world.lightgroup == group
        layers = [f"light_{number}", *(["light_environment"] if has_world else [])]
        passes.append(Pass(f"Combined_{group}", "RGB", "lights", _light(*layers)))
    if bpy.app.version < (5, 0):
        for about in passes:
            about.name = _SHORT_NAMES.get(about.name, about.name)
    return passes


def missing_passes(layer: Any) -> list[str]:
    names = [name for name in _MISSING if getattr(layer, f"use_pass_{name}")]
    names = [name.replace("_", " ").title() for name in names] + [aov.name for aov in layer.aovs]
    return [f'View layer "{layer.name}": there is no pass "{name}"' for name in names]


def picture_of(image: Image, scene: Any, sync: SceneSync) -> Picture:
    backdrop = None if scene.render.film_transparent else sync.world.backdrop
    return Picture(image, exposure_of(scene), backdrop, sync)


def stamp_manifests(result: Any, image: Image, layer_name: str) -> None:
    """Blender's compositor finds a Cryptomatte by the view layer's name and the pass's."""
    attributes = image.attributes
    for key, name in attributes.items():
        if key.startswith("cryptomatte/") and key.endswith("/name"):
            prefix, full_name = key.removesuffix("name"), f"{layer_name}.{name}"
            own = f"cryptomatte/{zlib.crc32(full_name.encode()):08x}"[:-1]
            result.stamp_data_add_field(f"{own}/name", full_name)
            for field in ("hash", "conversion", "manifest"):
                result.stamp_data_add_field(f"{own}/{field}", attributes[prefix + field])
