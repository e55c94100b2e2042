"""The world: a colour, an image, or a baked map with the sun of its sky apart; and fog."""

from __future__ import annotations

import json
import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from mathutils import Matrix

from ..mesh_data import Array
from ..shading import graph
from ..shading.fields import is_uniform
from ..shading.graph import Input, Link, Node
from ..shading.material import Shading, has_nodes
from ..shading.placement import trace_mappings
from ..shading.site import Site
from ..shading.textures import triple
from ..tessera import Scene
from .items import Pool, Tracked, y_up

SKY_WIDTH = 1024
WIDEST_BAKED_MAP = 4096
SUN_PIXELS = 64


@dataclass
class _Map:
    key: str = ""
    notes: list[str] = field(default_factory=list)
    suns: list[tuple[Array, dict[str, Any]]] = field(default_factory=list)  # With their irradiance.


def _turn_of(value: Input) -> float | None:
    """Of an environment image about the vertical, if that is all that happens to it."""
    if not graph.is_from(value, "TexEnvironment"):
        return None
    node = graph.node_of(value)
    source, matrix = trace_mappings(node)
    is_direction = source is None or (
        isinstance(source, Link)
        and source.output in ("Generated", "Object")
        and "object" not in source.node.settings
    )
    angle = math.atan2(matrix[1][0], matrix[0][0])
    is_turn = np.allclose(matrix, Matrix.Rotation(angle, 4, "Z"), atol=1e-5)
    is_plain = is_direction and is_turn and node.settings["projection"] == "EQUIRECTANGULAR"
    return angle if is_plain else None


def _has_sun(node: Node) -> bool:
    is_analytic = node.settings.get("sky_type") in ("PREETHAM", "HOSEK_WILKIE")
    return node.kind == "TexSky" and not is_analytic and bool(node.settings["sun_disc"])


def _without_suns(value: Input, kept: Node | None = None) -> Input:
    def change(source: Link) -> Input:
        if source.node is kept or not _has_sun(source.node):
            return source
        settings = {**source.node.settings, "sun_disc": False}
        return Link(replace(source.node, settings=settings), source.output)

    return graph.rewrite(value, change)


class World:
    def __init__(
        self, scene: Scene, shading: Shading, lights: Pool, notes: dict[str, None]
    ) -> None:
        self._shading = shading
        self._lights = lights
        self._notes = notes
        self._environment = Tracked(scene.environment)
        self._map = _Map()
        # A colour that the camera sees in place of the one that lights the scene.
        self.backdrop: tuple[float, ...] | None = None

    def update(self, world: Any) -> None:
        site = Site(f'World "{world.name}"' if world else "World")
        radiance: Input = tuple(world.color) if world else 0.0
        parameters: dict[str, Any] = {}
        self.backdrop = None
        if world and has_nodes(world):
            radiance = self._radiance(world.node_tree, site)
            parameters = self._fog(world.node_tree, site)
        visibility = getattr(world, "cycles_visibility", None)
        if visibility and not visibility.camera:
            self.backdrop = (0, 0, 0)
        if visibility and not (
            visibility.diffuse and visibility.glossy and visibility.transmission
        ):
            site.note(None, "it lights all kinds of surface, whatever its Ray Visibility")
        terms = graph.factors(radiance)
        color = np.ones(1)
        for term in filter(is_uniform, terms):
            color = color * self._shading.fields.constant(term, site)
        varying = graph.product(term for term in terms if not is_uniform(term))
        turn = _turn_of(varying)
        self._update_map(varying, turn is not None)
        if turn is not None:
            # Blender has +X in the middle of an image, and Tessera has Blender's +Y.
            parameters["rotation"] = -math.pi / 2 - turn
        self._environment.assign({"color": triple(color), **parameters})
        for number, (irradiance, sun) in enumerate(self._map.suns):
            tracked = self._lights.take(("sun", number), "Sun")
            tracked.assign({**sun, "intensity": triple(irradiance * color)})
        site.notes.extend(site.label + note for note in self._map.notes)
        self._notes.update(dict.fromkeys(site.notes))

    def _radiance(self, tree: Any, site: Site) -> Input:
        lighting, light_path = self._shading.surface(tree, site, "diffuse")
        if light_path:
            seen = self._shading.surface(tree, site, "camera")[0].emission
            if is_uniform(seen):
                self.backdrop = triple(self._shading.fields.constant(seen, site))
            else:
                site.note(light_path, "the camera sees the world that lights the scene")
        return lighting.emission

    def _fog(self, tree: Any, site: Site) -> dict[str, Any]:
        medium = self._shading.medium(tree, site)
        if not medium.exists():
            return {}
        site.note(None, "its volume ends around the scene, so that daylight gets through")
        if medium.emission.any():
            site.note(None, "the emission of its volume is left out")
        density = self._shading.fields.number(medium.density, site)
        return {
            "fog_scattering": triple(density * medium.scattering),
            "fog_absorption": triple(density * medium.absorption),
            "fog_anisotropy": medium.anisotropy,
        }

    def _update_map(self, value: Input, is_image: bool) -> None:
        key = ""
        if isinstance(value, Link):
            key = value.node.settings["image"] if is_image else json.dumps(graph.describe(value))
        if key == self._map.key:
            return
        fields, site = self._shading.fields, Site("")
        made = _Map(key, site.notes)
        pixels = None
        if isinstance(value, Link) and is_image:
            pixels = fields.images.pixels(value.node.settings).channel("Color")
        elif isinstance(value, Link):
            nodes = dict.fromkeys(source.node for source in graph.links_in(value))
            widths = [fields.images.size(n.settings)[0] for n in nodes if "image" in n.settings]
            width = min(max([SKY_WIDTH, *widths]), WIDEST_BAKED_MAP)
            site.note(value.node, f"it is baked to {width} by {width // 2} pixels")
            pixels = fields.baker.panorama(_without_suns(value), width)
            made.suns = [self._measure_sun(value, node) for node in nodes if _has_sun(node)]
        fields.note_faults(value, site)
        self._environment.item.set_pixels(None if pixels is None else np.maximum(pixels[::-1], 0))
        self._map = made

    def _measure_sun(self, value: Input, sky: Node) -> tuple[Array, dict[str, Any]]:
        """Its irradiance is what its disc adds to a close view."""
        elevation, turn, size = (
            sky.settings[f"sun_{x}"] for x in ("elevation", "rotation", "size")
        )
        level = math.cos(elevation)
        direction = [level * math.sin(turn), level * math.cos(turn), math.sin(elevation)]
        angle = 1.1 * max(size, 1e-4)
        lit, unlit = (
            self._shading.fields.baker.close_up(variant, direction, angle, SUN_PIXELS)
            for variant in (_without_suns(value, sky), _without_suns(value))
        )
        step = 2 * math.tan(angle / 2) / SUN_PIXELS
        x, y = np.meshgrid(*[(np.arange(SUN_PIXELS) + 0.5 - SUN_PIXELS / 2) * step] * 2)
        solid_angles = step**2 / (1 + x**2 + y**2) ** 2
        irradiance = ((lit - unlit) * solid_angles[..., None]).sum((0, 1))
        shining = y_up([-part for part in direction])
        sun = {"type": "directional", "direction": shining, "angle": size, "visible": True}
        return irradiance, sun
