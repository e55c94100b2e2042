"""The pixels of Blender's images."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .operations import Array

_CODES = np.linspace(0, 1, 256, dtype=np.float32)
_FROM_SRGB = np.where(_CODES <= 0.04045, _CODES / 12.92, ((_CODES + 0.055) / 1.055) ** 2.4)
_LINEAR_SPACES = ("Non-Color", "Linear Rec.709", "Linear", "Raw")
_WITH_ALPHA = " with alpha"


def to_bytes(values: Array, as_srgb: bool) -> Array:
    values = np.clip(values, 0, 1)
    if as_srgb:
        values = np.where(values <= 0.0031308, 12.92 * values, 1.055 * values ** (1 / 2.4) - 0.055)
    return np.asarray(values * 255 + 0.5).astype(np.uint8)


@dataclass
class Pixels:
    rgba: Array  # Bytes or linear floats, in rows from the bottom.
    is_srgb: bool = False
    fault: str = ""  # How it differs from what Cycles shows.

    def channel(self, output: str) -> Array:
        """The image node's "Color" or "Alpha", in linear floats."""
        values = self.rgba[..., 3:] if output == "Alpha" else self.rgba[..., :3]
        if values.dtype != np.uint8:
            return values
        return np.asarray((_FROM_SRGB if self.is_srgb and output != "Alpha" else _CODES)[values])

    @cached_property
    def digest(self) -> str:
        return f"{hashlib.sha1(self.rgba.data).hexdigest()}{self.rgba.shape}{self.is_srgb}"


def _associate(rgba: Array, image: Any, reads_alpha: bool) -> None:
    """Cycles gives colour times alpha, as the file encodes it, unless the node's Alpha is used.

    Blender holds floats with that product, and bytes without.
    """
    if image.alpha_mode not in ("STRAIGHT", "PREMUL") or image.colorspace_settings.is_data:
        return
    colors, alpha = rgba[..., :3], rgba[..., 3:]
    if image.is_float and reads_alpha:
        np.divide(colors, alpha, out=colors, where=alpha > 0)
    elif not image.is_float and not reads_alpha and alpha.min() < 1:
        colors *= alpha


def _read(image: Any, reads_alpha: bool) -> Pixels:
    if image is None or not image.size[0]:
        what = f'the image "{image.filepath or image.name}" cannot be read' if image else ""
        return Pixels(
            np.array([[[1, 0, 1, 1]]], np.float32),
            fault=f"{what or 'it has no image'}, and is magenta",
        )
    width, height = image.size
    rgba = np.empty(width * height * image.channels, np.float32)
    image.pixels.foreach_get(rgba)
    rgba = rgba.reshape(height, width, -1)
    if image.channels < 4:
        rgba = np.dstack([np.broadcast_to(rgba, (height, width, 3)), np.ones_like(rgba[..., 0])])
    if image.alpha_mode == "NONE":
        rgba[..., 3] = 1
    _associate(rgba, image, reads_alpha)
    space, fault = image.colorspace_settings.name, ""
    if image.source in ("TILED", "SEQUENCE", "MOVIE"):
        fault = f'only one tile or frame of "{image.name}" is used'
    if image.is_float:
        return Pixels(np.nan_to_num(rgba, copy=False, posinf=65504, neginf=0), fault=fault)
    if space not in ("sRGB", *_LINEAR_SPACES):
        fault = f'the colour space "{space}" is read as sRGB'
    rgba *= 255
    rgba += 0.5
    return Pixels(rgba.astype(np.uint8), space not in _LINEAR_SPACES, fault)


class Images:
    """Graphs name an image by a token, which changes when the image does."""

    def __init__(self) -> None:
        self._versions: dict[int, int] = {}
        self._images: dict[str, Any] = {}
        self._pixels: dict[tuple[str, bool], Pixels] = {}

    def token(self, image: Any, reads_alpha: bool) -> str:
        if image is None:
            return ""
        uid = image.original.session_uid
        token = f"{uid}.{self._versions.get(uid, 0)}{_WITH_ALPHA if reads_alpha else ''}"
        self._images[token] = image.original
        return token

    def mark_changed(self, uid: int) -> None:
        self._versions[uid] = self._versions.get(uid, 0) + 1

    def pixels(self, settings: Any) -> Pixels:
        """For an image node. One that is "bordered" gets a rim of transparent black."""
        key = (settings["image"], settings.get("bordered", False))
        if key not in self._pixels:
            pixels = _read(self._images.get(key[0]), key[0].endswith(_WITH_ALPHA))
            if key[1]:
                pixels.rgba = np.pad(pixels.rgba, ((1, 1), (1, 1), (0, 0)))
            self._pixels[key] = pixels
        return self._pixels[key]

    def size(self, settings: Any) -> tuple[int, int]:
        image = self._images.get(settings["image"])
        return (max(image.size[0], 1), max(image.size[1], 1)) if image else (1, 1)

    def release(self) -> None:
        """Frees the copies, and forgets Blender's images, which it may delete."""
        self._pixels.clear()
        self._images.clear()
