"""A material's inputs as a factor and a texture."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from ..tessera import Item, Scene
from . import graph
from .bake import digest_of
from .fields import Fields, is_uniform, without_view
from .graph import Input, Link, Node
from .images import to_bytes
from .operations import Array, as_color
from .placement import ATLAS, Placement, shared_placement, uv_map_name, without_placement
from .site import Scope, Site

STEEPEST_SLOPE = 4  # Of a bump. Steeper ones would leave no precision for the gentle.


class Use(Enum):
    COLOR = auto()
    GAIN = auto()  # A colour that may be above 1.
    RADIANCE = auto()
    DATA = auto()
    ALPHA = auto()  # Data that the library reads from the fourth channel.


@dataclass
class _Field:
    key: str  # Equal for equal values.
    placement: Placement
    compute: Callable[[], Array]
    image: Node | None = None  # If it is that node's colour, unchanged.


@dataclass
class _Texture:
    item: Item
    scale: float  # What its pixels were divided by.
    notes: list[str]


def _encode(values: Array, use: Use) -> tuple[Array, float]:
    if use == Use.RADIANCE:
        return np.maximum(values, 0), 1
    scale = max(float(values.max()), 1) if use == Use.GAIN else 1
    if use in (Use.COLOR, Use.GAIN):
        return to_bytes(values / scale, as_srgb=True), scale
    if use == Use.ALPHA:
        return np.repeat(to_bytes(values[..., :1], as_srgb=False), 4, -1), scale
    return to_bytes(values, as_srgb=False), scale


def _bump_normals(
    heights: Array, wraps: bool, steepness: list[float], strength: float
) -> tuple[Array, float]:
    """`steepness` is the slope for a rise of 1 across the whole image, along u and v."""
    padded = np.pad(heights[..., 0], 1, "wrap" if wraps else "edge")
    rows, columns = heights.shape[:2]
    along_u = (padded[1:-1, 2:] - padded[1:-1, :-2]) * (0.5 * columns * steepness[0])
    along_v = (padded[2:, 1:-1] - padded[:-2, 1:-1]) * (0.5 * rows * steepness[1])
    # Blender's strength blends the two unit normals, so steep slopes saturate.
    length = np.sqrt(1 + along_u**2 + along_v**2)
    damping = strength / np.maximum(strength + (1 - strength) * length, 1e-6)
    slopes = np.dstack([along_u * damping, along_v * damping])
    scale = float(np.clip(np.abs(slopes).max(), 1e-6, STEEPEST_SLOPE))
    normals = np.dstack([-slopes / scale, np.ones_like(length)])
    return to_bytes(0.5 + 0.5 * normals, as_srgb=False), scale


def _is_color_attribute(value: Input) -> bool:
    return (
        isinstance(value, Link)
        and value.node.kind in ("VertexColor", "Attribute")
        and value.output == "Color"
        and value.node.settings.get("attribute_type", "GEOMETRY") == "GEOMETRY"
    )


class Textures:
    """Equal textures are made once."""

    def __init__(self, scene: Scene, fields: Fields) -> None:
        self._scene = scene
        self._fields = fields
        self._made: dict[object, _Texture] = {}
        self._spare: list[Item] = []

    def lookup(
        self, value: Input, use: Use, site: Site, takes_vertex_colors: bool = False
    ) -> tuple[Array, Item | None]:
        terms = graph.factors(without_view(value, site))
        colors = next(filter(_is_color_attribute, terms), None) if takes_vertex_colors else None
        if colors:
            settings = graph.node_of(colors).settings
            site.layout.colors = settings.get("layer_name", settings.get("attribute_name"))
            terms.remove(colors)
        factor = np.ones(1)
        for term in filter(is_uniform, terms):
            factor = factor * self._fields.constant(term, site)
        varying = [term for term in terms if not is_uniform(term)]
        if not varying:
            return factor, None
        if factor.min() < 0 or (factor.max() > 1 and use not in (Use.GAIN, Use.RADIANCE)):
            varying.append(graph.as_constant(factor))
            factor = np.ones(1)
        product = graph.product(varying)
        field = self._field(product, site)
        texture = self._texture(field, use, product, site, lambda: self._pixels(field, use))
        return factor * texture.scale, texture.item

    def normal_map(self, value: Input, site: Site) -> tuple[float, Item | None]:
        """Gives the map's scale too."""
        if not isinstance(value, Link) or (value.node.kind, value.output) in (
            ("NewGeometry", "Normal"),
            ("TexCoord", "Normal"),
        ):
            return 1, None
        node = value.node
        if node.kind == "Bump":
            return self._bump(node, site)
        if node.kind != "NormalMap" or node.settings["space"] != "TANGENT":
            site.note(node, "only a Bump node or a tangent space Normal Map tilts normals")
            return self.normal_map(node.inputs.get("Normal"), site)
        colors = without_view(node.inputs["Color"], site)
        if is_uniform(colors):
            return 1, None
        site.layout.tangents = uv_map_name(node.settings["uv_map"], site)
        field = self._field(colors, site)
        texture = self._texture(
            field, Use.DATA, colors, site, lambda: self._pixels(field, Use.DATA)
        )
        return self._fields.number(node.inputs["Strength"], site), texture.item

    def _bump(self, node: Node, site: Site) -> tuple[float, Item | None]:
        heights = without_view(node.inputs["Height"], site)
        below = self.normal_map(node.inputs["Normal"], site)
        if is_uniform(heights) or not site.mesh:
            return below
        if below[1]:
            site.note(node, "it is left out, as a material has one normal map")
            return below
        site.narrow(Scope.MESH)
        field = self._field(heights, site)
        placement = field.placement
        if placement.uv_map is None:
            assert site.layout.atlas is not None
            uvs = site.layout.atlas
        else:
            uvs = site.mesh.uvs(placement.uv_map)[site.mesh.corners_of(site.slot)]
        uvs = uvs @ np.reshape(placement.linear, (2, 2)).T
        lengths = site.mesh.lengths_of_uv_axes(site.slot, uvs, site.object.matrix_world)
        distance = self._fields.number(node.inputs["Distance"], site)
        distance *= -1 if node.settings["invert"] else 1
        steepness = [float(f"{distance / length:.2g}") for length in lengths]
        strength = min(max(self._fields.number(node.inputs["Strength"], site), 0), 1)
        texture = self._texture(
            field,
            (*steepness, strength),
            heights,
            site,
            lambda: _bump_normals(field.compute(), placement.wrap == "repeat", steepness, strength),
        )
        return texture.scale, texture.item

    def _field(self, value: Input, site: Site) -> _Field:
        fields = self._fields
        if placement := shared_placement(value, fields.images, site):
            plain = without_placement(value)
            is_image = isinstance(plain, Link) and plain.output == "Color" and not plain.node.inputs
            return _Field(
                json.dumps(graph.describe(plain)),
                placement,
                lambda: fields.over_images(plain),
                graph.node_of(plain) if is_image else None,
            )
        geometry, edge = fields.atlas_geometry(value, site), fields.atlas_edge(site)
        nodes = [source.node for source in graph.links_in(value) if source.node.name]
        patterns = [node for node in nodes if "texture_mapping" in node.settings]
        site.note((patterns or nodes)[-1], f"it is baked to {edge} by {edge} pixels")
        return _Field(
            f"{json.dumps(graph.describe(value))} {digest_of(geometry)} {edge}",
            ATLAS,
            lambda: fields.baker.surface(value, geometry, (edge, edge)),
        )

    def _pixels(self, field: _Field, use: Use) -> tuple[Array, float]:
        if field.image and use != Use.ALPHA:
            pixels = self._fields.images.pixels(field.image.settings)
            if pixels.rgba.dtype == np.uint8 and pixels.is_srgb == (use != Use.DATA):
                return pixels.rgba[..., :3], 1
        return _encode(field.compute(), use)

    def _texture(
        self,
        field: _Field,
        purpose: object,
        value: Input,
        site: Site,
        encode: Callable[[], tuple[Array, float]],
    ) -> _Texture:
        key = (field.key, field.placement, purpose)
        if key not in self._made:
            pixels, scale = encode()
            faults = Site("")
            self._fields.note_faults(value, faults)
            item = self._spare.pop() if self._spare else self._scene.add("texture")
            item.set(**field.placement.parameters()).set_pixels(pixels[::-1])
            self._made[key] = _Texture(item, scale, faults.notes)
        site.notes.extend(site.label + note for note in self._made[key].notes)
        return self._made[key]

    def keep_only(self, used: set[Item]) -> None:
        for key in [key for key, texture in self._made.items() if texture.item not in used]:
            self._spare.append(self._made.pop(key).item.set_pixels(None))


def triple(values: Array, most: float = 1e30) -> tuple[float, ...]:
    return tuple(np.clip(as_color(values), 0, most).tolist())
