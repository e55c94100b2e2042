"""tessera.h for ctypes, which releases the interpreter's lock during each call."""

import ctypes
import os
import sys
from ctypes import (
    POINTER,
    Structure,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_int,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
)
from pathlib import Path
from typing import Any

from ._errors import BY_STATUS, Error, UsageError

Warn = ctypes.CFUNCTYPE(None, c_void_p, c_char_p)


def _fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class ErrorStruct(Structure):
    _fields_ = [("status", c_int), ("message", c_char * 1020)]


class DeviceStruct(Structure):
    _fields_ = [
        ("index", c_uint32),
        *_fields(c_char_p, "id name platform type status note"),
        ("samples", c_uint64),
        ("busy_seconds", c_double),
    ]


class Geometry(Structure):
    _fields_ = [
        *_fields(c_size_t, "size vertex_count triangle_count"),
        *_fields(c_void_p, "positions normals uvs second_uvs tangents colors indices materials"),
        ("material_count", c_size_t),
    ]


class Pixels(Structure):
    _fields_ = [
        ("size", c_size_t),
        *_fields(c_uint32, "width height"),
        ("channels", c_size_t),
        *_fields(c_void_p, "bytes floats"),
    ]


class Grid(Structure):
    _fields_ = [
        ("size", c_size_t),
        ("counts", c_uint32 * 3),
        ("densities", c_void_p),
        ("path", c_char_p),
        ("transform", c_void_p),
    ]


class ProgressStruct(Structure):
    _fields_ = [
        ("running", c_bool),
        ("share", c_double),
        *_fields(c_uint32, "frame samples_per_pixel"),
        ("activity", c_char_p),
        ("seconds_left", c_double),
        ("files", POINTER(c_char_p)),
        ("file_count", c_size_t),
    ]


class FilmInfo(Structure):
    _fields_ = [
        *_fields(c_uint32, "width height samples_per_pixel"),
        ("render_seconds", c_double),
        ("bottleneck", c_char_p),
        ("devices", c_void_p),
    ]


class Layer(Structure):
    _fields_ = [("name", c_char_p), ("channels", c_size_t)]


_HANDLE = c_void_p
_ID = c_uint32
_ERROR = POINTER(ErrorStruct)

# The result's type, and then those of the arguments.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "version": (c_char_p,),
    "options_create": (_HANDLE, _ERROR),
    "options_set": (c_bool, _HANDLE, c_char_p, c_char_p, _ERROR),
    "options_set_warn": (None, _HANDLE, Warn, c_void_p),
    "options_destroy": (None, _HANDLE),
    "devices_list": (_HANDLE, _ERROR),
    "devices_get": (POINTER(DeviceStruct), _HANDLE, c_size_t),
    "devices_destroy": (None, _HANDLE),
    "parameter": (c_char_p, c_int, c_size_t, POINTER(c_size_t), POINTER(c_int)),
    "scene_open": (_HANDLE, c_char_p, _HANDLE, _ERROR),
    "scene_open_empty": (_HANDLE, _HANDLE, _ERROR),
    "scene_pose": (c_bool, _HANDLE, c_double, _ERROR),
    "scene_destroy": (None, _HANDLE),
    "scene_add": (_ID, _HANDLE, c_int, c_char_p, _ERROR),
    "scene_item": (_ID, _HANDLE, c_int, c_size_t),
    "scene_name": (c_char_p, _HANDLE, _ID),
    "scene_find": (_ID, _HANDLE, c_int, c_char_p),
    "scene_set": (c_bool, _HANDLE, _ID, c_char_p, POINTER(c_double), c_size_t, _ERROR),
    "scene_get": (c_bool, _HANDLE, _ID, c_char_p, POINTER(c_double), c_size_t, _ERROR),
    "scene_set_geometry": (c_bool, _HANDLE, _ID, POINTER(Geometry), _ERROR),
    "scene_set_pixels": (c_bool, _HANDLE, _ID, POINTER(Pixels), _ERROR),
    "scene_set_grid": (c_bool, _HANDLE, _ID, POINTER(Grid), _ERROR),
    "scene_read_profile": (c_bool, _HANDLE, _ID, c_char_p, _ERROR),
    "renderer_open": (_HANDLE, _HANDLE, _ERROR),
    "renderer_set_scene": (c_bool, _HANDLE, _HANDLE, _ERROR),
    "renderer_update_scene": (c_bool, _HANDLE, _HANDLE, _ERROR),
    "renderer_start": (c_bool, _HANDLE, _HANDLE, _ERROR),
    "renderer_poll": (POINTER(ProgressStruct), _HANDLE, c_double, _ERROR),
    "renderer_cancel": (None, _HANDLE),
    "renderer_snapshot": (c_bool, _HANDLE, POINTER(_HANDLE), _ERROR),
    "renderer_destroy": (c_bool, _HANDLE),
    "film_merge": (_HANDLE, POINTER(c_char_p), c_size_t, _HANDLE, _ERROR),
    "film_info": (POINTER(FilmInfo), _HANDLE),
    "film_read": (c_bool, _HANDLE, c_void_p, c_size_t, _ERROR),
    "film_layer": (POINTER(Layer), _HANDLE, c_size_t),
    "film_read_layer": (c_bool, _HANDLE, c_char_p, c_void_p, c_size_t, _ERROR),
    "film_describe": (c_size_t, _HANDLE, c_char_p, c_size_t),
    "film_save": (c_bool, _HANDLE, c_char_p, c_void_p, _ERROR),
    "film_write": (c_bool, _HANDLE, _HANDLE, _ERROR),
    "film_destroy": (None, _HANDLE),
}


def _load() -> dict[str, Any]:
    # An editable installation spreads the package over two folders.
    folders = [Path(part, "lib") for part in sys.modules[__package__ or ""].__path__]
    library = ctypes.CDLL(str(max(folders, key=Path.is_dir) / "libtessera-bundled.so"))
    functions = {}
    for name, (result, *arguments) in _SIGNATURES.items():
        functions[name] = getattr(library, f"tessera_{name}")
        functions[name].restype = result
        functions[name].argtypes = arguments
    return functions


_FUNCTIONS = _load()


def call(name: str, *arguments: Any) -> Any:
    """Calls tessera_NAME. If that takes an error, this supplies it, and raises it."""
    if _SIGNATURES[name][-1] is not _ERROR:
        return _FUNCTIONS[name](*arguments)
    error = ErrorStruct()
    result = _FUNCTIONS[name](*arguments, error)
    if not result:
        raise BY_STATUS.get(error.status, Error)(decode(error.message))
    return result


def encode(text: "str | os.PathLike[str]") -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise UsageError(f"{text!r} has a null character")
    return encoded


def decode(text: bytes) -> str:
    return text.decode(errors="replace")


def version() -> str:
    return decode(call("version"))
