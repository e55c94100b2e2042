"""The nodes that only do arithmetic, on arrays whose last axis has one or three channels.

They fold constants and adjust images. Any other node is left to the baker.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Settings = Mapping[str, Any]
Inputs = Mapping[str, Array]

LUMINANCE = np.array([0.2126729, 0.7151522, 0.072175], np.float32)


def as_color(values: Array) -> Array:
    return np.broadcast_to(values, (*values.shape[:-1], 3))


def _divide(a: Array, b: Array) -> Array:
    return np.where(b != 0, a / np.where(b != 0, b, 1), 0)


def _power(a: Array, b: Array) -> Array:
    return np.where(a > 0, np.maximum(a, 1e-30) ** b, 0)


_MATH: dict[str, Callable[[Array, Array], Any]] = {
    "ADD": np.add,
    "SUBTRACT": np.subtract,
    "MULTIPLY": np.multiply,
    "DIVIDE": _divide,
    "MINIMUM": np.minimum,
    "MAXIMUM": np.maximum,
    "LESS_THAN": lambda a, b: (a < b).astype(np.float32),
    "GREATER_THAN": lambda a, b: (a > b).astype(np.float32),
    "DOT_PRODUCT": lambda a, b: np.sum(as_color(a * b), -1, keepdims=True),
}
_BLENDS: dict[str, Callable[[Array, Array], Any]] = {
    "MIX": lambda a, b: b,
    "MULTIPLY": np.multiply,
    "ADD": np.add,
}


def _clamped(values: Array, clamps: bool) -> Array:
    return np.clip(values, 0, 1) if clamps else values


def _math(settings: Settings, inputs: Inputs, output: str) -> Array:
    result = _MATH[settings["operation"]](*inputs.values())
    return _clamped(result, settings.get("use_clamp", False))


def _mix(settings: Settings, inputs: Inputs, output: str) -> Array:
    factor, a, b = inputs.values()
    factor = _clamped(factor, settings.get("clamp_factor", True))
    if settings.get("data_type", "RGBA") != "RGBA":
        return np.asarray(a + factor * (b - a))
    result = a + factor * (_BLENDS[settings["blend_type"]](a, b) - a)
    return _clamped(result, bool(settings.get("clamp_result") or settings.get("use_clamp")))


def _separate(settings: Settings, inputs: Inputs, output: str) -> Array:
    (values,) = inputs.values()
    channel = "RGBXYZ".index(output[0]) % 3
    return as_color(values)[..., channel : channel + 1]


def _combine(settings: Settings, inputs: Inputs, output: str) -> Array:
    return np.concatenate(np.broadcast_arrays(*(part[..., :1] for part in inputs.values())), -1)


def _ramp(settings: Settings, inputs: Inputs, output: str) -> Array:
    table = np.array(settings["color_ramp"]["table"], np.float32)
    places = np.linspace(0, 1, len(table))
    channels = (3,) if output == "Alpha" else (0, 1, 2)
    parts = [np.interp(inputs["Fac"][..., 0], places, table[:, c]) for c in channels]
    return np.stack(parts, -1, dtype=np.float32)


def _map_range(settings: Settings, inputs: Inputs, output: str) -> Array:
    value, low, high, to_low, to_high = inputs.values()
    share = _clamped(_divide(value - low, high - low), settings["clamp"])
    return np.asarray(to_low + share * (to_high - to_low))


OPERATIONS: dict[str, Callable[[Settings, Inputs, str], Array]] = {
    "Math": _math,
    "VectorMath": _math,
    "Mix": _mix,
    "MixRGB": _mix,
    "SeparateColor": _separate,
    "SeparateXYZ": _separate,
    "CombineColor": _combine,
    "CombineXYZ": _combine,
    "ValToRGB": _ramp,
    "MapRange": _map_range,
    "RGBToBW": lambda _, inputs, __: (as_color(inputs["Color"]) @ LUMINANCE)[..., None],
    "Invert": lambda _, inputs, __: inputs["Color"] + inputs["Fac"] * (1 - 2 * inputs["Color"]),
    "Gamma": lambda _, inputs, __: _power(inputs["Color"], inputs["Gamma"]),
    "Clamp": lambda _, inputs, __: np.clip(inputs["Value"], inputs["Min"], inputs["Max"]),
}


def can_compute(kind: str, settings: Settings) -> bool:
    is_color_mix = settings.get("data_type", "RGBA") == "RGBA"
    return (
        kind in OPERATIONS
        and settings.get("operation", "ADD") in _MATH
        and (settings.get("blend_type", "MIX") in _BLENDS or not is_color_mix)
        and settings.get("mode", "RGB") == "RGB"
        and settings.get("interpolation_type", "LINEAR") == "LINEAR"
        and settings.get("clamp_type", "MINMAX") == "MINMAX"
    )
