"""Blender's shaders and their mixes, as Tessera's one layered material."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from . import graph
from .fields import Fields
from .graph import Input, Link, Node, add, divide, mix, multiply, subtract
from .site import RADIAL, Site

# A shader that does not give one of these has none of it. It has no say in other parameters.
WEIGHTS = (
    "metallic",
    "specular",
    "transmission",
    "diffuse_transmission",
    "subsurface",
    "clearcoat",
    "sheen_color",
    "iridescence",
    "anisotropy_strength",
)
NORMALS = ("normal", "clearcoat_normal")
GLOW_OPACITY = 0.05  # A surface that only adds light needs some, to be hit at all.
# Fitted to renders of Cycles: a factor on the radius, and an exponent on the colour.
SUBSURFACE_METHODS = {
    "BURLEY": (0.025, 1.0),
    "RANDOM_WALK": (1 / (4 * math.pi), 1.1),
    "RANDOM_WALK_SKIN": (0.3, 1.05),
}
SHEEN_ROUGHNESS_EXPONENT = 1.3  # The same, for glTF's sheen to reflect about as much.


@dataclass(frozen=True)
class Surface:
    """`opacity` of the light meets it, gains the `emission`, and is scattered with the `gain`."""

    parameters: dict[str, Input] = field(default_factory=dict)
    opacity: Input = 1.0
    gain: Input = 1.0
    emission: Input = 0.0
    is_glossy: bool = False  # Nothing but a Glossy BSDF, which is held as a metal.


BLACK = Surface(gain=0.0)


def _fresnel_ior(factor: Input) -> Input:
    """The index of refraction, if the factor is a Fresnel term."""
    if not isinstance(factor, Link):
        return None
    if factor.node.kind == "Fresnel":
        return factor.node.inputs["IOR"]
    if (factor.node.kind, factor.output) == ("LayerWeight", "Fresnel"):
        return divide(1.0, subtract(1.0, factor.node.inputs["Blend"]))
    return None


def _has_gloss(surface: Surface) -> bool:
    return any(surface.parameters.get(name, 0) != 0 for name in WEIGHTS[:3])


def _under_gloss(below: dict[str, Input], glossy: Surface, share: Input) -> dict[str, Input]:
    """With an index of 0, `specular` is the share that reflects at all angles."""
    parameters = {**below, **glossy.parameters, "metallic": 0.0, "ior": 0.0}
    color = glossy.parameters["base_color"]
    peak = 1.0 if isinstance(color, Link) else min(float(graph.as_array(color).max()), 1.0)
    parameters["specular"] = specular = multiply(share, peak)
    parameters["specular_color"] = divide(color, peak)
    rest = 1.0 if peak == 1 else divide(subtract(1.0, share), subtract(1.0, specular))
    parameters["base_color"] = multiply(below.get("base_color", 0.0), rest)
    return parameters


def finish(surface: Surface) -> dict[str, Input]:
    """Tessera's parameters, with "alpha", "normal" and "clearcoat_normal" beside them."""
    parameters = surface.parameters
    if surface.is_glossy:
        parameters = _under_gloss({}, surface, 1.0)
    parameters = {"metallic": 0.0, "specular": 0.0, "base_color": 0.0, **parameters}
    for name in ("base_color", "specular", "diffuse_transmission_color", "clearcoat"):
        if name in parameters:
            parameters[name] = multiply(parameters[name], surface.gain)
    return {**parameters, "alpha": surface.opacity, "emissive": surface.emission}


class SurfaceReader:
    def __init__(self, fields: Fields, site: Site) -> None:
        self._fields = fields
        self._site = site
        self._shaders: dict[str, Callable[[Node], Surface]] = {
            "MixShader": self._mix_shader,
            "AddShader": self._add_shader,
            "Emission": self._emission,
            "Background": self._emission,
            "BsdfPrincipled": self._principled,
            "BsdfDiffuse": self._diffuse,
            "BsdfTranslucent": self._translucent,
            "BsdfTransparent": self._transparent,
            "BsdfAnisotropic": self._glossy,
            "BsdfMetallic": self._metallic,
            "BsdfGlass": self._glass,
            "BsdfRefraction": self._glass,
            "BsdfSheen": self._sheen,
            "SubsurfaceScattering": self._subsurface,
        }

    def read(self, shader: Input) -> Surface:
        if not isinstance(shader, Link):
            return BLACK
        node = shader.node
        if node.kind in self._shaders:
            return self._shaders[node.kind](node)
        self._site.note(node, "this shader is not supported, and is rendered as diffuse")
        return Surface({"base_color": node.inputs.get("Color", node.inputs.get("Base Color", 0.0))})

    def _number(self, value: Input) -> float:
        return self._fields.number(value, self._site)

    def _note_unless(self, node: Node, name: str, usual: float, text: str) -> None:
        if node.inputs.get(name, usual) != usual:
            self._site.note(node, f"{name} {text}")

    def _emission(self, node: Node) -> Surface:
        return replace(BLACK, emission=multiply(node.inputs["Color"], node.inputs["Strength"]))

    def _diffuse(self, node: Node) -> Surface:
        self._note_unless(node, "Roughness", 0, "is left out")
        return Surface({"base_color": node.inputs["Color"], "normal": node.inputs["Normal"]})

    def _translucent(self, node: Node) -> Surface:
        color = node.inputs["Color"]
        return Surface({"diffuse_transmission": 1.0, "diffuse_transmission_color": color})

    def _transparent(self, node: Node) -> Surface:
        color = node.inputs["Color"]
        if isinstance(color, float):
            return replace(BLACK, opacity=1 - min(color, 1))
        return Surface({"base_color": color, "transmission": 1.0, "roughness": 0.0, "ior": 1.0})

    def _microfacets(self, node: Node) -> dict[str, Input]:
        roughness = node.inputs["Roughness"]
        distribution = node.settings["distribution"]
        is_smooth = isinstance(roughness, float) and roughness < 0.35
        if distribution != "MULTI_GGX" and not is_smooth:
            self._site.note(node, f"{distribution} is rendered as the brighter multiscatter GGX")
        return {"roughness": roughness, "normal": node.inputs["Normal"]}

    def _anisotropy(self, node: Node, aspect: float, turns: Input) -> dict[str, Input]:
        """Cycles divides and multiplies the width by `aspect`; glTF widens it toward 1."""
        if aspect == 1:
            return {}
        angle = 2 * math.pi * self._number(turns) + (math.pi / 2 if aspect > 1 else 0)
        aspect = min(aspect, 1 / aspect)
        width = self._number(node.inputs["Roughness"]) ** 2
        narrow, wide = width * aspect, min(width / aspect, 1)
        tangent = node.inputs["Tangent"]
        settings = tangent.node.settings if isinstance(tangent, Link) else {}
        if settings.get("direction_type") == "UV_MAP":
            self._site.layout.tangents = settings["uv_map"]
        else:
            self._site.layout.tangents = RADIAL
            if tangent is not None and settings.get("axis") != "Z":
                self._site.note(node, "Tangent is taken to run round the object's Z axis")
        return {
            "roughness": math.sqrt(narrow),
            "anisotropy_strength": math.sqrt((wide - narrow) / max(1 - narrow, 1e-6)),
            "anisotropy_rotation": angle,
        }

    def _film(self, node: Node) -> dict[str, Input]:
        thickness = node.inputs.get("Thin Film Thickness", 0.0)
        if thickness == 0:
            return {}
        return {
            "iridescence": 1.0,
            "iridescence_thickness_maximum": thickness,
            "iridescence_ior": max(self._number(node.inputs["Thin Film IOR"]), 1.0),
        }

    def _glossy(self, node: Node) -> Surface:
        amount = min(max(self._number(node.inputs["Anisotropy"]), -0.99), 0.99)
        aspect = 1 / (1 - amount) if amount > 0 else 1 + amount
        parameters = {
            "base_color": node.inputs["Color"],
            "metallic": 1.0,
            **self._microfacets(node),
            **self._anisotropy(node, aspect, node.inputs["Rotation"]),
        }
        return Surface(parameters, is_glossy=True)

    def _metallic(self, node: Node) -> Surface:
        color = node.inputs.get("Base Color")
        if color is None:
            n, k = (
                self._fields.constant(node.inputs[x], self._site) for x in ("IOR", "Extinction")
            )
            color = graph.as_constant(((n - 1) ** 2 + k**2) / ((n + 1) ** 2 + k**2))
        self._site.note(node, "its tint at grazing angles is Schlick's")
        aspect = math.sqrt(1 - 0.9 * min(max(self._number(node.inputs["Anisotropy"]), 0), 1))
        return Surface(
            {
                "base_color": color,
                "metallic": 1.0,
                **self._microfacets(node),
                **self._anisotropy(node, aspect, node.inputs["Rotation"]),
                **self._film(node),
            }
        )

    def _glass(self, node: Node) -> Surface:
        """Its colour acts at each of a solid's two surfaces, and Tessera's once over both."""
        color = node.inputs["Color"]
        parameters = {
            "base_color": multiply(color, color),
            "transmission": 1.0,
            "solid": 1.0,
            "ior": node.inputs["IOR"],
            **self._microfacets(node),
            **self._film(node),
        }
        if node.kind == "BsdfGlass":
            parameters.update(specular=1.0, specular_color=color)
        return Surface(parameters)

    def _sheen(self, node: Node) -> Surface:
        self._site.note(node, "it is rendered as glTF's sheen")
        roughness = graph.power(node.inputs["Roughness"], SHEEN_ROUGHNESS_EXPONENT)
        return Surface({"sheen_color": node.inputs["Color"], "sheen_roughness": roughness})

    def _walk(self, node: Node, color: Input, radius: Input, forward: Input) -> dict[str, Input]:
        method = node.settings.get("subsurface_method") or node.settings["falloff"]
        if method == "RANDOM_WALK_SKIN":
            self._site.note(
                node, "its skin is a plain random walk, whose radius ignores the colour"
            )
        factor, exponent = SUBSURFACE_METHODS.get(method, SUBSURFACE_METHODS["RANDOM_WALK"])
        color = graph.power(color, exponent)
        parameters = {
            "subsurface_color": color,
            "subsurface_radius": multiply(radius, factor),
            "scattering_anisotropy": forward or 0.0,
        }
        if isinstance(color, Link):
            # The medium is even and pale. The surface tints light on its way in and out.
            pale = 0.9
            tint = graph.power(divide(color, pale), 0.5)
            parameters.update(subsurface_color=pale, diffuse_transmission_color=tint)
        return parameters

    def _subsurface(self, node: Node) -> Surface:
        given = node.inputs
        radius = multiply(given["Radius"], given["Scale"])
        walk = self._walk(node, given["Color"], radius, given.get("Anisotropy"))
        return Surface({"base_color": given["Color"], "subsurface": 1.0, **walk})

    def _principled(self, node: Node) -> Surface:
        given = node.inputs
        color, level = given["Base Color"], given["Specular IOR Level"]
        transmission = given["Transmission Weight"]
        # The level doubles or halves the reflectance, but not that of glass.
        reflectance = mix(transmission, multiply(level, 2.0), 1.0)
        aspect = math.sqrt(1 - 0.9 * min(max(self._number(given["Anisotropic"]), 0), 1))
        parameters: dict[str, Input] = {
            "base_color": color,
            "metallic": given["Metallic"],
            "ior": given["IOR"],
            "specular": float(reflectance != 0),
            "specular_color": multiply(given["Specular Tint"], reflectance),
            "transmission": transmission,
            **self._microfacets(node),
            **self._anisotropy(node, aspect, given["Anisotropic Rotation"]),
            **self._film(node),
            **self._coat(node),
        }
        if transmission != 0:
            parameters["solid"] = 1.0
        if given["Subsurface Weight"] != 0 and given["Subsurface Scale"] != 0:
            radius = multiply(given["Subsurface Radius"], given["Subsurface Scale"])
            parameters.update(self._walk(node, color, radius, given.get("Subsurface Anisotropy")))
            parameters["subsurface"] = given["Subsurface Weight"]
        if given["Sheen Weight"] != 0:
            self._site.note(node, "Sheen is rendered as glTF's")
            parameters["sheen_color"] = multiply(given["Sheen Tint"], given["Sheen Weight"])
            parameters["sheen_roughness"] = graph.power(
                given["Sheen Roughness"], SHEEN_ROUGHNESS_EXPONENT
            )
        self._note_unless(node, "Diffuse Roughness", 0, "is left out")
        emission = multiply(given["Emission Color"], given["Emission Strength"])
        return Surface(parameters, opacity=given["Alpha"], emission=emission)

    def _coat(self, node: Node) -> dict[str, Input]:
        given = node.inputs
        weight = given["Coat Weight"]
        if weight == 0:
            return {}
        self._note_unless(node, "Coat IOR", 1.5, "is rendered as 1.5")
        self._note_unless(node, "Coat Tint", 1, "only tints the base colour")
        return {
            "base_color": multiply(given["Base Color"], mix(weight, 1.0, given["Coat Tint"])),
            "clearcoat": weight,
            "clearcoat_roughness": given["Coat Roughness"],
            "clearcoat_normal": given["Coat Normal"],
        }

    def _mix_shader(self, node: Node) -> Surface:
        factor, first, second = node.inputs.values()
        if isinstance(factor, float) and not 0 < factor < 1:
            return self.read(second if factor >= 1 else first)
        a, b = self.read(first), self.read(second)
        ior = _fresnel_ior(factor)
        if ior is not None and b.is_glossy:
            return self._fresnel_layer(a, b, ior)
        return self._mix(node, factor, a, b)

    def _fresnel_layer(self, below: Surface, glossy: Surface, ior: Input) -> Surface:
        top = glossy.parameters
        gloss = {"specular": 1.0, "specular_color": top["base_color"], "ior": ior}
        if below.opacity == 0:
            return Surface(
                {**top, **gloss, "metallic": 0.0, "base_color": 1.0, "transmission": 1.0}
            )
        if any(below.parameters.get(name, 0) != 0 for name in ("specular", "metallic")):
            layer: dict[str, Input] = {"clearcoat": 1.0, "clearcoat_roughness": top["roughness"]}
        else:
            layer = {**gloss, "roughness": top["roughness"]}
        return replace(below, parameters={**below.parameters, **layer}, is_glossy=False)

    def _add_shader(self, node: Node) -> Surface:
        a, b = (self.read(shader) for shader in node.inputs.values())
        for base, glow in ((a, b), (b, a)):
            if glow.gain == 0 and glow.opacity == 1:
                opacity = GLOW_OPACITY if base.opacity == 0 else base.opacity
                emission = add(base.emission, divide(glow.emission, opacity))
                return replace(base, opacity=opacity, emission=emission)
        half = self._mix(node, 0.5, a, b)
        return replace(half, gain=multiply(half.gain, 2.0), emission=multiply(half.emission, 2.0))

    def _mix(self, node: Node, factor: Input, a: Surface, b: Surface) -> Surface:
        opacity = mix(factor, a.opacity, b.opacity)
        if a.opacity == 0 or b.opacity == 0:
            return replace(b if a.opacity == 0 else a, opacity=opacity)
        if a.opacity != b.opacity:
            factor = divide(multiply(factor, b.opacity), opacity)
        gain, emission = mix(factor, a.gain, b.gain), mix(factor, a.emission, b.emission)
        if a.gain == 0 or b.gain == 0:
            return replace(b if a.gain == 0 else a, opacity=opacity, gain=gain, emission=emission)
        if a.gain != b.gain:
            factor = divide(multiply(factor, b.gain), gain)
        if b.is_glossy and not _has_gloss(a):
            parameters = _under_gloss(a.parameters, b, factor)
        elif a.is_glossy and not _has_gloss(b):
            parameters = _under_gloss(b.parameters, a, subtract(1.0, factor))
        else:
            if _has_gloss(a) or _has_gloss(b):
                self._site.note(node, "the two shaders' parameters are mixed, not their light")
            parameters = self._blend(node, factor, a.parameters, b.parameters)
        return Surface(parameters, opacity, gain, emission, a.is_glossy and b.is_glossy)

    def _blend(
        self, node: Node, factor: Input, a: dict[str, Input], b: dict[str, Input]
    ) -> dict[str, Input]:
        parameters = {**b, **a}
        for name in parameters:
            if name in NORMALS:
                parameters[name] = a.get(name) or b.get(name)
                if b.get(name) not in (None, parameters[name]):
                    self._site.note(node, "the first shader's normal is used for both")
            elif name == "ior" and a.get(name) != b.get(name) and isinstance(factor, Link):
                parameters[name] = a.get(name) or b.get(name)
            elif name in WEIGHTS or (name in a and name in b):
                parameters[name] = mix(factor, a.get(name, 0.0), b.get(name, 0.0))
        return parameters
