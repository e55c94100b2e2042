"""A film's layers as arrays, its report, and saving it."""

from __future__ import annotations

import ctypes
import json
import os
import tempfile
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._devices import Device, read_devices
from ._handle import Handle, Warnings
from ._library import call, decode, encode
from ._options import make_options


class Image:
    """A rendered picture. Its arrays are float32, and have rows from the top."""

    def __init__(self, film: Handle) -> None:
        self._film = film
        info = film.call("info").contents
        self.width: int = info.width
        self.height: int = info.height
        self.spp: int = info.samples_per_pixel
        self.seconds: float = info.render_seconds
        self.bottleneck: str = decode(info.bottleneck)
        self.devices: list[Device] = read_devices(info.devices)

    @cached_property
    def rgb(self) -> NDArray[np.float32]:
        """Linear radiance, height x width x 3. It is denoised if the render asked for that."""
        values = np.empty((self.height, self.width, 3), np.float32)
        self._film.call("read", values.ctypes.data, values.size)
        return values

    @cached_property
    def _channels(self) -> dict[str, int]:
        channels: dict[str, int] = {}
        while layer := self._film.call("layer", len(channels)):
            channels[decode(layer.contents.name)] = layer.contents.channels
        return channels

    @property
    def layers(self) -> list[str]:
        """The names for `image[name]`, such as "color", "alpha" and "depth"."""
        return list(self._channels)

    def __contains__(self, layer: object) -> bool:
        return layer in self._channels

    def __getitem__(self, layer: str) -> NDArray[np.float32]:
        """Height x width x channels, or height x width for a layer of one channel."""
        if not isinstance(layer, str):
            raise TypeError("an image takes a layer's name; its pixels are in image.rgb")
        channels = self._channels.get(layer, 3 if layer == "denoised" else 1)
        values = np.empty((self.height, self.width, channels), np.float32)
        self._film.call("read_layer", encode(layer), values.ctypes.data, values.size)
        return values[..., 0] if channels == 1 else values

    @cached_property
    def _description(self) -> dict[str, Any]:
        text = ctypes.create_string_buffer(self._film.call("describe", None, 0))
        if not self._film.call("describe", text, len(text)):
            raise MemoryError
        return dict(json.loads(text.value))

    @property
    def report(self) -> dict[str, Any]:
        """What `--report` writes. A merged image has an empty one."""
        return dict(self._description.get("report", {}))

    @property
    def names(self) -> dict[str, list[str]]:
        """Those of the "objects" and "materials" from id 1 on, and of the "light_groups"."""
        return dict(self._description.get("names", {}))

    @property
    def attributes(self) -> dict[str, Any]:
        """Those of its OpenEXR files, such as camera matrices and Cryptomatte's manifests."""
        return dict(self._description["attributes"])

    def save(self, path: str | os.PathLike[str], **options: Any) -> None:
        """The extension picks the format. Options such as `exposure` replace all the render's."""
        if not options:
            self._film.call("save", encode(path), None)
            return
        with make_options({**options, "output": path}) as address:
            self._film.call("write", address)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.rgb, dtype) if copy else np.asarray(self.rgb, dtype)

    def __repr__(self) -> str:
        return f"<tessera.Image {self.width}x{self.height}, {self.spp} spp>"

    def _repr_png_(self) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "image.png")
            self.save(path)
            return path.read_bytes()


def merge(
    paths: Iterable[str | os.PathLike[str]] | str | os.PathLike[str], **options: Any
) -> Image:
    """Reads a .film file, or joins several as `tessera merge` does."""
    names = [encode(path) for path in ([paths] if isinstance(paths, (str, os.PathLike)) else paths)]
    warnings = Warnings(None)
    with warnings, make_options(options, warnings) as address:
        array = (ctypes.c_char_p * len(names))(*names)
        film = Handle("film", call("film_merge", array, len(names), address))
        if options.get("output"):
            film.call("write", address)
    return Image(film)
