"""Blender's volume shaders, as coefficients for each unit of length."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from . import graph
from .fields import Fields, is_uniform, without_view
from .graph import Input, Link, Node
from .operations import Array
from .site import Site


def _zeroes() -> Array:
    return np.zeros(3)


@dataclass
class Medium:
    scattering: Array = field(default_factory=_zeroes)
    absorption: Array = field(default_factory=_zeroes)
    emission: Array = field(default_factory=_zeroes)
    anisotropy: float = 0
    density: Input = 1.0  # What varies. It multiplies all the coefficients.

    def exists(self) -> bool:
        return bool((self.scattering + self.absorption + self.emission).any())


def _is_grid(value: Input) -> bool:
    return graph.is_from(value, "VolumeInfo", "Attribute")


class MediumReader:
    def __init__(self, fields: Fields, site: Site) -> None:
        self._fields = fields
        self._site = site

    def read(self, shader: Input) -> Medium:
        medium = Medium()
        self._add(shader, 1.0, medium)
        return medium

    def _add(self, shader: Input, weight: float, medium: Medium) -> None:
        if not isinstance(shader, Link):
            return
        node = shader.node
        if node.kind == "AddShader":
            for part in node.inputs.values():
                self._add(part, weight, medium)
        elif node.kind == "MixShader":
            factor, first, second = node.inputs.values()
            share = min(max(self._fields.number(factor, self._site), 0), 1)
            self._add(first, weight * (1 - share), medium)
            self._add(second, weight * share, medium)
        elif weight:
            self._add_shader(node, weight, medium)

    def _density(self, node: Node, name: str, medium: Medium) -> float:
        """Its constant factor. The rest becomes the medium's density."""
        terms = graph.factors(without_view(node.inputs[name], self._site))
        # A volume object's own grid multiplies the medium in any case.
        terms = [term for term in terms if not (_is_grid(term) and self._site.mesh is None)]
        varying = graph.product(term for term in terms if not is_uniform(term))
        if not medium.exists():
            medium.density = varying
        elif varying != medium.density:
            self._site.note(node, "it follows the density of the first volume shader")
        numbers = [self._fields.number(term, self._site) for term in filter(is_uniform, terms)]
        return max(float(np.prod(numbers)), 0)

    def _add_shader(self, node: Node, weight: float, medium: Medium) -> None:
        def value(name: str) -> Array:
            return np.maximum(self._fields.constant(node.inputs.get(name), self._site), 0)

        scattering = absorption = emission = _zeroes()
        if node.kind == "Emission":
            emission = value("Color") * self._density(node, "Strength", medium)
        elif node.kind == "VolumeScatter":
            scattering = value("Color") * self._density(node, "Density", medium)
        elif node.kind == "VolumeAbsorption":
            absorption = np.maximum(1 - value("Color"), 0) * self._density(node, "Density", medium)
        elif node.kind == "VolumeCoefficients":
            scattering, absorption = value("Scatter Coefficients"), value("Absorption Coefficients")
            emission = value("Emission Coefficients")
        elif node.kind == "VolumePrincipled":
            density = self._density(node, "Density", medium)
            scattering = value("Color") * density
            absorbed = np.maximum(1 - np.sqrt(value("Absorption Color")), 0)
            absorption = np.maximum(1 - value("Color"), 0) * absorbed * density
            emission = value("Emission Color") * value("Emission Strength")
            if node.inputs["Blackbody Intensity"] != 0:
                self._site.note(node, "Blackbody Intensity is left out")
        else:
            self._site.note(node, "this shader is left out of the volume")
        if node.settings.get("phase", "HENYEY_GREENSTEIN") != "HENYEY_GREENSTEIN":
            self._site.note(node, "it scatters by Henyey and Greenstein's phase function")
        if scattering.any():
            share = weight * scattering.mean() / (medium.scattering + weight * scattering).mean()
            anisotropy = self._fields.number(node.inputs.get("Anisotropy"), self._site)
            medium.anisotropy += float(share) * (
                min(max(anisotropy, -0.99), 0.99) - medium.anisotropy
            )
        medium.scattering = medium.scattering + weight * scattering
        medium.absorption = medium.absorption + weight * absorption
        medium.emission = medium.emission + weight * emission
