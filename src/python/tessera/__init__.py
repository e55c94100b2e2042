"""Tessera: a path tracer that puts every OpenCL device of a machine to work on one frame.

    image = tessera.render("room.glb", size=(1920, 1080), spp=256)
    image.save("room.png")

Keywords are the options of `tessera render`, with underscores.
"""

from ._devices import Device, devices
from ._errors import (
    CancelledError,
    DeviceError,
    Error,
    FileError,
    InputError,
    OutOfMemoryError,
    RenderWarning,
    UsageError,
)
from ._image import Image, merge
from ._item import Item
from ._library import version as _version
from ._progress import Progress
from ._renderer import Renderer, render
from ._scene import Scene

__version__ = _version()

__all__ = [
    "CancelledError",
    "Device",
    "DeviceError",
    "Error",
    "FileError",
    "Image",
    "InputError",
    "Item",
    "OutOfMemoryError",
    "Progress",
    "RenderWarning",
    "Renderer",
    "Scene",
    "UsageError",
    "devices",
    "merge",
    "render",
]
