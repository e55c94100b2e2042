"""Blender's lights. Its watts are Tessera's lumens, and its sun's strength is in lux."""

from __future__ import annotations

import math
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..mesh_data import Array
from ..shading import graph
from ..shading.graph import Node
from ..shading.material import Shading, has_nodes
from ..shading.site import Site
from ..shading.textures import triple
from ..tessera import Error, Item, Scene
from .items import Pool, y_up
from .objects import instance_key

PROFILE_ROWS = 2048
# Cycles turns an IES file's candelas into watts with the efficacy of daylight.
WATTS_PER_CANDELA = 4 * math.pi / 177.83


class Lights:
    def __init__(self, scene: Scene, shading: Shading, notes: dict[str, None]) -> None:
        self._scene = scene
        self._shading = shading
        self._notes = notes
        self.pool = Pool(scene, "light")
        self._profiles = Pool(scene, "texture")
        self._files: dict[str, tuple[Item, float]] = {}

    def end(self) -> None:
        self.pool.sweep({"hidden": True})
        self._profiles.sweep({})

    def add(self, instance: Any, light_groups: dict[str, int]) -> None:
        shown, matrix = instance.object, instance.matrix_world
        light = shown.data
        # Tessera finds windows by itself.
        if light.type == "AREA" and getattr(getattr(light, "cycles", None), "is_portal", False):
            return
        site = Site(f'Light "{shown.name}"')
        across, _, back = (matrix.col[axis].xyz for axis in range(3))
        if back.length == 0:
            return
        power, ies = self._power(light, site)
        shapes = {"POINT": self._point, "SPOT": self._spot, "SUN": self._sun, "AREA": self._area}
        shape, gain = shapes[light.type](light, matrix.to_scale(), site)
        parameters = {
            **shape,
            "position": y_up(matrix.translation),
            "direction": y_up(-back),
            "across": y_up(across),
            "visible": shown.visible_camera,
            "light_group": light_groups.get(shown.lightgroup, 0),
        }
        if ies and light.type in ("POINT", "SPOT"):
            gain *= self._use_ies(ies, parameters, site)
            parameters["across"] = y_up(-matrix.col[1].xyz)
        self._note_losses(shown, site)
        tracked = self.pool.take(instance_key(instance), shown.name)
        tracked.assign({**parameters, "intensity": triple(power * gain)})
        self._notes.update(dict.fromkeys(site.notes))

    def _power(self, light: Any, site: Site) -> tuple[Array, Node | None]:
        """Also gives an IES node that shapes it."""
        power = np.array(light.color) * light.energy * 2 ** getattr(light, "exposure", 0)
        if getattr(light, "use_temperature", False):
            power *= light.temperature_color
        if light.energy < 0:
            site.note(None, "a negative light is left out")
        ies = None
        if has_nodes(light):
            surface, _ = self._shading.surface(light.node_tree, site, "diffuse")
            for term in graph.factors(surface.emission):
                if graph.is_from(term, "TexIES"):
                    ies = graph.node_of(term)
                    term = ies.inputs["Strength"]
                power = power * self._shading.fields.constant(term, site)
        return power, ies

    def _use_ies(self, node: Node, parameters: dict[str, Any], site: Site) -> float:
        is_internal = node.settings["mode"] == "INTERNAL"
        source = node.settings["text" if is_internal else "filepath"]
        if source not in self._files:
            reader = self._scene.add("light", hidden=True)
            try:
                with tempfile.TemporaryDirectory() as folder:
                    copy = Path(folder, "internal.ies")
                    copy.write_text(node.settings["text"])
                    reader.read_profile(copy if is_internal else source)
            except Error as error:
                site.note(node, f"it is left out, because {error}")
                return 1
            # Cycles runs round the axis the other way than the standard does.
            reader.profile_texture.uv_transform = (0, 0, 0, -1, 1)
            self._files[source] = (reader.profile_texture, reader.intensity[0])
        parameters["profile_texture"], candelas = self._files[source]
        return candelas * WATTS_PER_CANDELA

    def _note_losses(self, shown: Any, site: Site) -> None:
        if not getattr(shown.data, "use_shadow", True):
            site.note(None, "it casts shadows, as all lights do")
        if not (shown.visible_diffuse and shown.visible_glossy and shown.visible_volume_scatter):
            site.note(None, "it lights all kinds of surface, whatever its Ray Visibility")
        linking = shown.light_linking
        if linking.receiver_collection or linking.blocker_collection:
            site.note(None, "light and shadow linking are left out")

    def _profile(self, key: tuple[Any, ...], falloff: Callable[[Array], Array]) -> Item:
        """`falloff` takes angles from the axis."""
        tracked = self._profiles.take(key, "profile")
        if not tracked.values:
            angles = (np.arange(PROFILE_ROWS) + 0.5) * (math.pi / PROFILE_ROWS)
            tracked.item.set_pixels(falloff(angles)[:, None])
            tracked.assign({"wrap_t": "clamp"})
        return tracked.item

    def _cone(self, half_angle: float) -> dict[str, Any]:
        """It only bounds a profile, so its own soft edge lies outside."""
        outer = math.acos(max(math.cos(half_angle) - 0.002, 0))
        return {
            "type": "spot",
            "outer_cone_angle": outer,
            "inner_cone_angle": min(half_angle, outer),
        }

    def _point(self, light: Any, scale: Any, site: Site) -> tuple[dict[str, Any], float]:
        radius = light.shadow_soft_size
        area = 1.0
        if not getattr(light, "normalize", True):
            area = 4 * math.pi * radius**2 if radius else 4
        return {"type": "point", "radius": radius}, area / (4 * math.pi)

    def _spot(self, light: Any, scale: Any, site: Site) -> tuple[dict[str, Any], float]:
        shape, gain = self._point(light, scale, site)
        if abs(abs(scale.x) - abs(scale.y)) > 0.01 * abs(scale.x):
            site.note(None, "its cone is round, though the object is stretched")
        half_angle, blend = light.spot_size / 2, light.spot_blend
        widening = math.sqrt(abs(scale.x * scale.y)) / abs(scale.z)

        def falloff(angles: Array) -> Array:
            unscaled = np.arctan2(np.sin(angles), widening * np.cos(angles))
            depth = (np.cos(unscaled) - math.cos(half_angle)) / (1 - math.cos(half_angle))
            share = np.clip(depth / max(blend, 1e-6), 0, 1)
            return np.asarray(share * share * (3 - 2 * share))

        edge = math.atan2(widening * math.sin(half_angle), math.cos(half_angle))
        profile = self._profile((half_angle, blend, round(widening, 4)), falloff)
        return {**shape, **self._cone(edge), "profile_texture": profile}, gain

    def _sun(self, light: Any, scale: Any, site: Site) -> tuple[dict[str, Any], float]:
        area = 1.0
        if not getattr(light, "normalize", True) and light.angle:
            area = math.pi * math.sin(light.angle / 2) ** 2
        return {"type": "directional", "angle": min(light.angle, math.pi)}, area

    def _area(self, light: Any, scale: Any, site: Site) -> tuple[dict[str, Any], float]:
        width = abs(light.size * scale.x)
        height = abs((light.size if light.shape in ("SQUARE", "DISK") else light.size_y) * scale.y)
        is_round = light.shape in ("DISK", "ELLIPSE")
        area = width * height * (math.pi / 4 if is_round else 1)
        gain = 1.0 if getattr(light, "normalize", True) else area
        radius = math.sqrt(area / math.pi)
        if light.spread < 0.99 * math.pi:
            site.note(None, "for its Spread it is rendered as a spot light of the same area")
            shape, intensity = self._beam(max(light.spread / 2, 0.01))
            return {**shape, "radius": radius}, gain * intensity
        radiance = gain / (math.pi * area) if area else 0
        if not is_round:
            return {"type": "rectangle", "size": (width, height)}, radiance
        if abs(width - height) > 0.01 * width:
            site.note(None, "the ellipse is rendered as a disc of the same area")
        return {"type": "disc", "radius": radius}, radiance

    def _beam(self, half_angle: float) -> tuple[dict[str, Any], float]:
        """Cycles dims an area light as a grid does: by tan(half_angle) - tan(angle)."""
        slope = math.tan(half_angle)

        def falloff(angles: Array) -> Array:
            return np.asarray(np.maximum(np.cos(angles) - np.sin(angles) / slope, 0))

        shape = {**self._cone(half_angle), "profile_texture": self._profile((half_angle,), falloff)}
        return shape, slope / (math.pi * (slope - half_angle))
