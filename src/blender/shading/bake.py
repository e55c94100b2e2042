"""Baking graphs with Cycles, in a Blender process of its own, and caching the results.

The user's file is never touched, and every node means just what it does in Cycles.
"""

from __future__ import annotations

import hashlib
import json
import os
import select
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..tessera import CancelledError, Error
from . import graph
from .graph import Input
from .images import Images
from .operations import Array

MOST_CACHED_BYTES = 4 << 30
POLL_SECONDS = 0.1
_WORKER = Path(__file__).with_name("bake_worker.py")


def digest_of(arrays: Mapping[str, Array]) -> str:
    digest = hashlib.sha1()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.shape} {array.dtype}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def _cache_folder() -> Path:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "tessera")
    return Path(os.environ.get("TESSERA_CACHE_DIR") or usual, "baked")


def _store(path: Path, values: Array) -> None:
    """A cache that cannot be written only costs time."""
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}.npy")
        np.save(draft, values)
        draft.replace(path)
        total = 0
        for old in sorted(path.parent.glob("*.npy"), key=os.path.getmtime, reverse=True):
            total += old.stat().st_size
            if total > MOST_CACHED_BYTES:
                old.unlink()


class _Worker:
    """It reads a folder's name from each line of its input, and answers on a pipe of its own."""

    def __init__(self) -> None:
        self._log = tempfile.TemporaryFile()
        self._answers, theirs = os.pipe()
        blender = [bpy.app.binary_path, "--background", "--factory-startup", "--python"]
        is_module = not bpy.app.binary_path or bpy.app.binary_path == sys.executable
        self._process = subprocess.Popen(
            [*([sys.executable] if is_module else blender), str(_WORKER), "--", str(theirs)],
            stdin=subprocess.PIPE,
            stdout=self._log,
            stderr=self._log,
            pass_fds=[theirs],
            bufsize=0,
        )
        os.close(theirs)

    def run(self, folder: str, goes_on: Callable[[], bool]) -> None:
        assert self._process.stdin
        with suppress(BrokenPipeError):
            self._process.stdin.write(f"{json.dumps(folder)}\n".encode())
        while not select.select([self._answers], [], [], POLL_SECONDS)[0]:
            if not goes_on():
                raise CancelledError("the render was cancelled")
        if not os.read(self._answers, 1):
            self._process.wait()
            self._log.seek(0)
            lines = self._log.read().decode(errors="replace").strip().splitlines()
            causes = [line for line in lines if "Error" in line] or lines or ["no message"]
            raise Error(f"baking with Cycles failed: {causes[-1]}")

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()
        os.close(self._answers)
        self._log.close()


class Baker:
    def __init__(self, images: Images, goes_on: Callable[[], bool]) -> None:
        """`goes_on` is asked while it waits."""
        self._images = images
        self._goes_on = goes_on
        self._worker: _Worker | None = None

    def unwrap(self, geometry: Mapping[str, Array]) -> Array:
        """UVs for each corner, under which no faces overlap."""
        return self._run({"task": "unwrap"}, None, geometry)

    def surface(self, value: Input, geometry: Mapping[str, Array], size: tuple[int, int]) -> Array:
        """The value over the geometry's "atlas"."""
        return self._run({"task": "surface", "size": size}, value, geometry)

    def panorama(self, value: Input, width: int) -> Array:
        """A world's colour in all directions, with +Y in the middle."""
        return self._run({"task": "panorama", "size": (width, width // 2)}, value, {})

    def close_up(self, value: Input, direction: list[float], angle: float, edge: int) -> Array:
        """A square of the world, `angle` radians wide."""
        view = {"direction": direction, "angle": angle, "size": (edge, edge)}
        return self._run({"task": "close_up", **view}, value, {})

    def _run(self, job: dict[str, Any], value: Input, geometry: Mapping[str, Array]) -> Array:
        job = {**job, **graph.describe(value)}
        images = {}
        for node in job["nodes"]:
            if "image" in node["settings"]:
                pixels = self._images.pixels(node["settings"])
                images[pixels.digest] = pixels
                node["settings"] = {**node["settings"], "image": pixels.digest}
        order = json.dumps(job)
        recipe = f"{order} {digest_of(geometry)} {bpy.app.version}".encode() + _WORKER.read_bytes()
        path = _cache_folder() / f"{hashlib.sha1(recipe).hexdigest()}.npy"
        with suppress(OSError, ValueError, EOFError):
            cached: Array = np.load(path)
            os.utime(path)
            return cached
        arrays: dict[str, Any] = dict(geometry)
        for name, pixels in images.items():
            arrays[name] = np.dstack([pixels.channel("Color"), pixels.channel("Alpha")])
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "job.json").write_text(order)
            np.savez(Path(folder, "arrays.npz"), **arrays)
            self._worker = self._worker or _Worker()
            try:
                self._worker.run(folder, self._goes_on)
            except BaseException:
                self.close()
                raise
            values: Array = np.load(Path(folder, "result.npy"))
        _store(path, values)
        return values

    def close(self) -> None:
        if self._worker:
            self._worker.close()
        self._worker = None
