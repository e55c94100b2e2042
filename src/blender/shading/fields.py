"""The values of a graph: over its images, over a mesh's atlas, or through a volume."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from . import graph
from .bake import Baker, digest_of
from .graph import Input, Link
from .images import Images
from .operations import OPERATIONS, Array, can_compute
from .placement import varies_by_itself
from .site import Scope, Site

TEXELS_PER_METRE = 1300  # About one for each millimetre, since islands leave gaps.
SMALLEST_ATLAS = 512
GRID_TILES = 8  # A volume is baked as 8 by 8 slices.
GRID_EDGE = GRID_TILES**2

# Means over the angles at which a ball is seen.
_STAND_INS: dict[tuple[str, str], Input] = {
    ("Fresnel", "Fac"): 0.09,
    ("LayerWeight", "Fresnel"): 0.16,
    ("LayerWeight", "Facing"): 0.33,
    ("NewGeometry", "Backfacing"): 0.0,
    ("NewGeometry", "Incoming"): 0.0,
    ("TexCoord", "Camera"): 0.0,
    ("TexCoord", "Window"): 0.0,
    ("TexCoord", "Reflection"): 0.0,
    ("AmbientOcclusion", "AO"): 1.0,
}


def without_view(value: Input, site: Site) -> Input:
    """Replaces what depends on the ray or on other objects, which no texture can hold."""

    def change(source: Link) -> Input:
        node = source.node
        if node.kind == "LightFalloff":
            if source.output != "Quadratic":
                site.note(node, "light falls off with the square of the distance")
            return without_view(node.inputs["Strength"], site)
        if (node.kind, source.output) == ("AmbientOcclusion", "Color"):
            site.note(node, "occlusion is left out")
            return without_view(node.inputs["Color"], site)
        is_info = node.kind in ("CameraData", "ParticleInfo", "HairInfo", "PointInfo")
        if is_info or (node.kind, source.output) in _STAND_INS:
            stand_in = _STAND_INS.get((node.kind, source.output), 0.0)
            site.note(node, f"{source.output} is taken to be {stand_in} everywhere")
            return stand_in
        return source

    return graph.rewrite(value, change)


def is_uniform(value: Input) -> bool:
    return not any(varies_by_itself(source.node) for source in graph.links_in(value))


def _uses_world_space(source: Link) -> bool:
    is_geometry = source.node.kind == "NewGeometry" and source.output != "Pointiness"
    return is_geometry or source.node.kind == "VectorTransform" or "object" in source.node.settings


def _resized(values: Array, width: int, height: int) -> Array:
    if values.shape[:2] == (height, width):
        return values
    rows = (np.arange(height) + 0.5) * len(values) // height
    columns = (np.arange(width) + 0.5) * values.shape[1] // width
    return np.asarray(values[np.ix_(rows.astype(int), columns.astype(int))])


def _quads(corners: Any, atlas: Any) -> dict[str, Array]:
    count = len(corners)
    return {
        "positions": np.array(corners, np.float32),
        "corner_vertices": np.arange(count, dtype=np.int32),
        "face_starts": np.arange(0, count, 4, dtype=np.int32),
        "atlas": np.array(atlas, np.float32),
    }


_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
_UNIT_PLANE = {**_quads(np.pad(_SQUARE, ((0, 0), (0, 1))), _SQUARE), "uv:": _SQUARE}


class Fields:
    """Arrays have rows from the bottom, and one or three channels."""

    def __init__(self, images: Images, baker: Baker) -> None:
        self.images = images
        self.baker = baker
        self.largest_edge = SMALLEST_ATLAS

    def constant(self, value: Input, site: Site) -> Array:
        """For a parameter without a texture. What varies is averaged, with a note."""
        value = without_view(value, site)
        if not isinstance(value, Link):
            return graph.as_array(value)
        edge = 2 if is_uniform(value) else 64
        if edge > 2:
            site.note(value.node, "this input cannot vary in Tessera, so its mean is used")
        baked = self.baker.surface(value, _UNIT_PLANE, (edge, edge))
        return np.asarray(baked.mean((0, 1), np.float64))

    def number(self, value: Input, site: Site) -> float:
        return float(self.constant(value, site).mean())

    def note_faults(self, value: Input, site: Site) -> None:
        for source in graph.links_in(value):
            if "image" in source.node.settings:
                if fault := self.images.pixels(source.node.settings).fault:
                    site.note(source.node, fault)

    def over_images(self, value: Input) -> Array:
        """For a value without placement."""
        links = graph.links_in(value)
        images = [self.images.pixels(s.node.settings) for s in links if s.node.kind == "TexImage"]
        height, width = (max(image.rgba.shape[axis] for image in images) for axis in (0, 1))
        others = [source.node for source in links if source.node.kind != "TexImage"]
        if not all(can_compute(node.kind, node.settings) for node in others):
            return self.baker.surface(value, _UNIT_PLANE, (width, height))
        done: dict[Input, Array] = {}
        for source in links:
            node = source.node
            if node.kind == "TexImage":
                pixels = self.images.pixels(node.settings).channel(source.output)
                done[source] = _resized(pixels, width, height)
                continue
            inputs = {
                name: done[part] if part in done else graph.as_array(part).astype(np.float32)
                for name, part in node.inputs.items()
            }
            done[source] = OPERATIONS[node.kind](node.settings, inputs, source.output)
        return done[value]

    def _context(self, value: Input, site: Site) -> dict[str, Array]:
        assert site.mesh
        site.narrow(Scope.MESH)
        context = {"texture_space": site.mesh.texture_space}
        if any(_uses_world_space(source) for source in graph.links_in(value)):
            site.narrow(Scope.OBJECT)
            context["matrix"] = np.array(site.object.matrix_world)
        return context

    def atlas_geometry(self, value: Input, site: Site) -> dict[str, Array]:
        """The site's faces, unwrapped, with what the value reads of them."""
        assert site.mesh
        geometry = site.mesh.faces_of(site.slot)
        if site.layout.atlas is None:
            site.layout.atlas = self.baker.unwrap(geometry)
            site.layout.atlas_key = digest_of(geometry)
        corners = site.mesh.corners_of(site.slot)
        geometry.update(self._context(value, site), atlas=site.layout.atlas)
        geometry["uv:"] = site.mesh.uvs("")[corners]
        for source in graph.links_in(value):
            settings = source.node.settings
            if name := settings.get("uv_map"):
                geometry[f"uv:{name}"] = site.mesh.uvs(name)[corners]
            if (name := settings.get("attribute_name", settings.get("layer_name"))) is not None:
                values = site.mesh.attribute(name)
                if values is None:
                    site.note(source.node, f'the mesh has no attribute "{name}", so it reads 0')
                else:
                    geometry[f"attribute:{name}"] = values[corners]
        return geometry

    def atlas_edge(self, site: Site) -> int:
        assert site.mesh
        texels = TEXELS_PER_METRE * math.sqrt(site.mesh.area(site.slot, site.object.matrix_world))
        edge: int = 2 ** math.ceil(math.log2(max(texels, SMALLEST_ATLAS)))
        return min(edge, self.largest_edge)

    def through_volume(self, value: Input, site: Site) -> tuple[Array, Array]:
        """Values by x, y and z, and the transform from their unit cube to the object's space."""
        assert site.mesh
        low, high = site.mesh.positions.min(0), site.mesh.positions.max(0)
        corners: list[Array] = []
        atlas: list[Array] = []
        for z in range(GRID_EDGE):
            depth = np.full((4, 1), (z + 0.5) / GRID_EDGE)
            corners.extend(low + (high - low) * np.hstack([_SQUARE, depth]))
            atlas.extend((_SQUARE + [z % GRID_TILES, z // GRID_TILES]) / GRID_TILES)
        geometry = {**_quads(corners, atlas), **self._context(value, site)}
        edge = GRID_TILES * GRID_EDGE
        tiles = self.baker.surface(value, geometry, (edge, edge)).mean(-1)
        slices = tiles.reshape(GRID_TILES, GRID_EDGE, GRID_TILES, GRID_EDGE).transpose(3, 1, 0, 2)
        transform = np.diag([*(high - low), 1.0])
        transform[:3, 3] = low
        return slices.reshape(GRID_EDGE, GRID_EDGE, GRID_EDGE), transform
