"""One material of Blender, as the parameters of one of Tessera."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..tessera import Scene
from . import graph
from .bake import Baker
from .fields import Fields
from .graph import Input, Link, Node
from .images import Images
from .media import Medium, MediumReader
from .node_tree import TreeReader
from .operations import Array
from .site import Scope, Site
from .surfaces import Surface, SurfaceReader, finish
from .textures import Textures, Use, triple

_TEXTURED = {
    "base_color": Use.COLOR,
    "alpha": Use.ALPHA,
    "metallic": Use.DATA,
    "roughness": Use.DATA,
    "emissive": Use.RADIANCE,
    "specular": Use.ALPHA,
    "specular_color": Use.GAIN,
    "transmission": Use.DATA,
    "diffuse_transmission": Use.ALPHA,
    "diffuse_transmission_color": Use.COLOR,
    "clearcoat": Use.DATA,
    "clearcoat_roughness": Use.DATA,
    "sheen_color": Use.COLOR,
    "sheen_roughness": Use.ALPHA,
}
_RANGES = {
    "ior": (0, 100),
    "subsurface": (0, 1),
    "scattering_anisotropy": (-0.99, 0.99),
    "iridescence_thickness_maximum": (0, 1e5),
}
_DEFAULT_VOLUME = Link(Node("VolumeScatter", {"Color": 0.5, "Density": 1.0}), "Volume")


@dataclass
class Material:
    parameters: dict[str, Any] = field(default_factory=dict)
    # From Light Path nodes: the flags of the objects that show its faces.
    hidden_from: frozenset[str] = frozenset()
    # Densities by x, y and z, and the transform from their unit cube to the object's space.
    grid: tuple[Array, Array] | None = None


def has_nodes(owner: Any) -> bool:
    """Since Blender 5 only lights can switch theirs off."""
    about = owner.bl_rna.properties["use_nodes"]
    return bool(owner.node_tree and (getattr(about, "is_deprecated", False) or owner.use_nodes))


def _plain_surface(material: Any) -> Surface:
    if material is None:
        return Surface({"base_color": 0.8, "specular": 1.0, "roughness": 0.5})
    return Surface({"base_color": tuple(material.diffuse_color[:3])})


class Shading:
    """All that converting node trees needs."""

    def __init__(self, scene: Scene, baker: Baker, images: Images) -> None:
        self.images = images
        self.fields = Fields(images, baker)
        self.textures = Textures(scene, self.fields)

    def surface(self, tree: Any, site: Site, ray: str) -> tuple[Surface, Node | None]:
        """Also gives a Light Path node that it depends on."""
        reader = TreeReader(self.images, site, ray)
        shader = reader.read(tree, "Surface")
        return SurfaceReader(self.fields, site).read(shader), reader.light_path

    def medium(self, tree: Any, site: Site) -> Medium:
        shader = TreeReader(self.images, site).read(tree, "Volume")
        return MediumReader(self.fields, site).read(shader)

    def material(self, material: Any, site: Site) -> Material:
        result = Material()
        is_volume = site.mesh is None
        if material is None or not has_nodes(material):
            if is_volume:
                self._add_medium(
                    MediumReader(self.fields, site).read(_DEFAULT_VOLUME), site, result
                )
                result.parameters["volume_only"] = True
            else:
                self._add_surface(finish(_plain_surface(material)), site, result)
            return result
        tree = material.node_tree
        medium = self.medium(tree, site)
        if is_volume:
            is_bare = True
        else:
            surface = self._visible_surface(tree, site, result)
            has_surface = TreeReader(self.images, Site("")).read(tree, "Surface") is not None
            is_bare = medium.exists() and (surface.opacity == 0 or not has_surface)
            if not is_bare:
                self._add_surface(self._displaced(finish(surface), material, site), site, result)
        if is_bare:
            result.parameters["volume_only"] = True
        if medium.exists() and not result.parameters.get("subsurface"):
            self._add_medium(medium, site, result)
        return result

    def _visible_surface(self, tree: Any, site: Site, result: Material) -> Surface:
        """Light Path nodes that make it transparent to some rays hide its faces from those."""
        seen, light_path = self.surface(tree, site, "camera")
        if light_path is None:
            return seen
        lighting, shadowing = (self.surface(tree, site, ray)[0] for ray in ("diffuse", "shadow"))
        hidden = {"hidden_from_camera": seen, "hidden_from_shadows": shadowing}
        result.hidden_from = frozenset(flag for flag in hidden if hidden[flag].opacity == 0)
        site.note(light_path, "one shader serves all rays, but those to which it is transparent")
        return lighting if seen.opacity == 0 else seen

    def _displaced(self, inputs: dict[str, Input], material: Any, site: Site) -> dict[str, Input]:
        offset = TreeReader(self.images, site).read(material.node_tree, "Displacement")
        if not isinstance(offset, Link):
            return inputs
        node = offset.node
        if node.kind != "Displacement":
            site.note(node, "only a Displacement node displaces, so this is left out")
            return inputs
        if material.displacement_method != "BUMP":
            site.note(node, "displacement is rendered as a bump")
        distance = node.inputs["Scale"]
        if node.settings["space"] == "OBJECT":
            distance = graph.multiply(distance, site.object.matrix_world.median_scale)
        bump = {
            "Height": node.inputs["Height"],
            "Distance": distance,
            "Strength": 1.0,
            "Normal": inputs.get("normal"),
        }
        return {
            **inputs,
            "normal": Link(Node("Bump", bump, {"invert": False}, node.name), "Normal"),
        }

    def _add_surface(self, inputs: dict[str, Input], site: Site, result: Material) -> None:
        parameters = result.parameters
        for name, value in inputs.items():
            is_color = name.endswith(("color", "radius")) or name == "emissive"
            texture = None
            if name.endswith("normal"):
                scale, texture = self.textures.normal_map(value, site)
                parameters[f"{name}_scale"] = scale
            elif name in _TEXTURED:
                use = _TEXTURED[name]
                factor, texture = self.textures.lookup(value, use, site, name == "base_color")
                most = {Use.RADIANCE: 1e30, Use.GAIN: 1e6}.get(use, 1)
                parameters[name] = triple(factor, most) if is_color else triple(factor, most)[0]
            elif is_color:
                most = 1e30 if name.endswith("radius") else 1
                parameters[name] = triple(self.fields.constant(value, site), most)
            else:
                least, most = _RANGES.get(name, (-1e30, 1e30))
                parameters[name] = min(max(self.fields.number(value, site), least), most)
            if texture:
                parameters[f"{name}_texture"] = texture
        alpha = parameters.pop("alpha")
        parameters["base_color"] = (*parameters["base_color"], alpha)
        if alpha < 1 or "alpha_texture" in parameters:
            parameters["alpha_mode"] = "blend"
        parameters["double_sided"] = True
        site.layout.faces_outward = bool(parameters.get("subsurface"))

    def _add_medium(self, medium: Medium, site: Site, result: Material) -> None:
        darkest = float(medium.absorption.max())
        result.parameters.update(
            solid=True,
            scattering=triple(medium.scattering),
            scattering_anisotropy=medium.anisotropy,
            volume_emission=triple(medium.emission),
        )
        if darkest > 0:
            color = triple(np.exp(-medium.absorption / darkest))
            result.parameters["attenuation"] = (*color, 1 / darkest)
        if not isinstance(medium.density, Link):
            return
        if site.mesh is None:
            site.note(medium.density.node, "it is left out: the density is that of the grid")
            return
        site.narrow(Scope.OBJECT)
        densities, transform = self.fields.through_volume(medium.density, site)
        site.note(medium.density.node, f"it is baked to {len(densities)} cells along each edge")
        result.grid = (np.maximum(densities, 0), transform)
