"""Shader nodes as plain values, without groups, reroutes or implicit conversions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Union

import numpy as np

from .operations import OPERATIONS, Array, can_compute


@dataclass(frozen=True, eq=False)
class Node:
    kind: str  # Blender's type, without "ShaderNode".
    inputs: Mapping[str, Input] = field(default_factory=dict)  # By their identifiers.
    settings: Mapping[str, Any] = field(default_factory=dict)
    name: str = ""  # Empty for a node that the user has not made.


@dataclass(frozen=True)
class Link:
    node: Node
    output: str


# None is a socket without a value of its own, such as a shader or a texture's vector.
Input = Union[Link, float, tuple[float, ...], None]


def is_from(value: Input, *kinds: str) -> bool:
    return isinstance(value, Link) and value.node.kind in kinds


def node_of(value: Input) -> Node:
    assert isinstance(value, Link)
    return value.node


def as_array(constant: Input) -> Array:
    return np.atleast_1d(np.array(constant or 0, np.float64))


def as_constant(values: Array) -> float | tuple[float, ...]:
    """Grey is one number, so that equal constants compare equal."""
    numbers = tuple(float(number) for number in values)
    return numbers[0] if len(set(numbers)) == 1 else numbers


def link(node: Node, output: str) -> Input:
    """The output, or its value if that is plainly constant."""
    if not can_compute(node.kind, node.settings) or any(
        isinstance(value, Link) for value in node.inputs.values()
    ):
        return Link(node, output)
    inputs = {name: as_array(value) for name, value in node.inputs.items()}
    return as_constant(OPERATIONS[node.kind](node.settings, inputs, output))


def _vector_math(operation: str, a: Input, b: Input, output: str = "Vector") -> Input:
    return link(
        Node("VectorMath", {"Vector": a, "Vector_001": b}, {"operation": operation}), output
    )


def add(a: Input, b: Input) -> Input:
    return b if a == 0 else a if b == 0 else _vector_math("ADD", a, b)


def subtract(a: Input, b: Input) -> Input:
    return a if b == 0 else _vector_math("SUBTRACT", a, b)


def multiply(a: Input, b: Input) -> Input:
    if a == 0 or b == 0:
        return 0.0
    return b if a == 1 else a if b == 1 else _vector_math("MULTIPLY", a, b)


def product(terms: Iterable[Input]) -> Input:
    result: Input = 1.0
    for term in terms:
        result = multiply(result, term)
    return result


def divide(a: Input, b: Input) -> Input:
    return a if b == 1 or a == 0 else _vector_math("DIVIDE", a, b)


def average(a: Input) -> Input:
    return _vector_math("DOT_PRODUCT", a, 1 / 3, "Value")


def luminance(a: Input) -> Input:
    return a if isinstance(a, float) else link(Node("RGBToBW", {"Color": a}), "Val")


def power(a: Input, exponent: float) -> Input:
    return a if exponent == 1 else link(Node("Gamma", {"Color": a, "Gamma": exponent}), "Color")


def mix(share: Input, a: Input, b: Input) -> Input:
    """`share` of the way from a to b. It is held between 0 and 1."""
    if a == b or share == 0:
        return a
    if share == 1:
        return b
    inputs = {"Fac": share, "Color1": a, "Color2": b}
    return link(Node("MixRGB", inputs, {"blend_type": "MIX"}), "Color")


def factors(value: Input) -> list[Input]:
    """The terms of a product."""
    if not isinstance(value, Link):
        return [value]
    settings, terms = value.node.settings, list(value.node.inputs.values())
    if settings.get("use_clamp") or settings.get("clamp_result"):
        return [value]
    if settings.get("operation") == "MULTIPLY":
        return factors(terms[0]) + factors(terms[1])
    is_color_mix = settings.get("data_type", "RGBA") == "RGBA"
    if is_color_mix and settings.get("blend_type") == "MULTIPLY" and terms[0] == 1:
        return factors(terms[1]) + factors(terms[2])
    return [value]


def links_in(value: Input, stops_at: str = "") -> list[Link]:
    """All that the value depends on, each after its own inputs, but not those of one kind."""
    found: dict[Link, None] = {}

    def visit(value: Input) -> None:
        if isinstance(value, Link) and value not in found:
            if value.node.kind != stops_at:
                for source in value.node.inputs.values():
                    visit(source)
            found[value] = None

    visit(value)
    return list(found)


def rewrite(value: Input, change: Callable[[Link], Input]) -> Input:
    """`change` gives a link's replacement, or the link itself to keep it."""
    done: dict[Link, Input] = {}

    def visit(value: Input) -> Input:
        if not isinstance(value, Link):
            return value
        if value not in done:
            done[value] = change(value)
            if done[value] == value:
                inputs = {name: visit(source) for name, source in value.node.inputs.items()}
                if inputs != value.node.inputs:
                    done[value] = link(replace(value.node, inputs=inputs), value.output)
        return done[value]

    return visit(value)


def describe(value: Input) -> dict[str, Any]:
    """For JSON: the nodes in order, and the "result". A link holds its node's place."""
    nodes = list(dict.fromkeys(source.node for source in links_in(value)))

    def reference(value: Input) -> Any:
        if isinstance(value, Link):
            return {"node": nodes.index(value.node), "output": value.output}
        return value

    return {
        "result": reference(value),
        "nodes": [
            {
                "kind": node.kind,
                "settings": node.settings,
                "inputs": {name: reference(source) for name, source in node.inputs.items()},
            }
            for node in nodes
        ],
    }
