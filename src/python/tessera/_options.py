"""Keywords as the options of the command line."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ._handle import Handle, Warnings
from ._library import call, encode

_REPEATED = {"output", "add", "material", "hide", "limit", "light", "light_group"}
_SEPARATORS = {"size": "x", "samples": ":"}


def _text(name: str, value: Any) -> str:
    if isinstance(value, (bool, np.bool_)):
        return "true" if value else "false"
    if isinstance(value, (str, bytes, os.PathLike)):
        return os.fsdecode(value)
    if isinstance(value, range):
        return f"{value.start}:{value.stop}" + (f":{value.step}" if value.step != 1 else "")
    if isinstance(value, Iterable):
        return _SEPARATORS.get(name, ",").join(_text(name, part) for part in value)
    return str(value)


def _texts(name: str, value: Any) -> list[str]:
    if value is None:
        return []
    if isinstance(value, Mapping):
        return [f"{key}={_text(name, part)}" for key, part in value.items()]
    if isinstance(value, (list, tuple, set)) and (name in _REPEATED or not value):
        return [_text(name, part) for part in value]
    return [_text(name, value)]


def make_options(keywords: Mapping[str, Any], warnings: "Warnings | None" = None) -> Handle:
    options = Handle("options", call("options_create"))
    for name, value in keywords.items():
        for text in _texts(name, value):
            options.call("set", encode(name), encode(text))
    if warnings:
        options.call("set_warn", warnings.callback, None)
    return options
