"""A viewport's rendering, on a thread of its own so that Blender's interface never waits for it.

Each request first gets a small, quick picture, and then the whole one with ever more samples.
"""

from __future__ import annotations

import math
import threading
import time
from dataclasses import dataclass
from typing import Any

from .mesh_data import Array
from .passes import Picture
from .starting import start_render
from .status import status
from .sync.cameras import View
from .sync.scene import SceneSync
from .tessera import Error, Renderer

POLL_SECONDS = 0.01
PREVIEW_SECONDS = 0.04
PREVIEW_SAMPLES = 2
FEWEST_PREVIEW_PIXELS = 4096
DISPLAY_SHARE = 0.2  # Of a core, for showing the picture so far.
SHORTEST_DISPLAY_SECONDS = 0.05


@dataclass(frozen=True)
class Request:
    view: View
    options: dict[str, Any]
    exposure: float
    backdrop: tuple[float, ...] | None
    edits: int  # Differs after each change of the scene.


@dataclass(frozen=True)
class Frame:
    request: Request
    rgba: Array  # In rows from the top.
    is_final: bool


class Refinement:
    def __init__(self, sync: SceneSync, devices: str) -> None:
        self.scene_lock = threading.Lock()  # Hold it while changing the scene.
        self.frame: Frame | None = None
        self.text = "Starting"
        self.warnings: list[str] = []
        self._sync = sync
        self._devices = devices
        self._request: Request | None = None
        self._renderer: Renderer | None = None
        self._wake = threading.Event()
        self._is_closed = False
        self._preview_pixels: float = FEWEST_PREVIEW_PIXELS
        self._can_denoise = True
        threading.Thread(target=self._run, name="Tessera viewport", daemon=True).start()

    def ask(self, request: Request) -> None:
        if request != self._request:
            self._request = request
            self._wake.set()

    def close(self) -> None:
        self._is_closed = True
        self._wake.set()

    def _run(self) -> None:
        while self._wake.wait() and not self._is_closed:
            self._wake.clear()
            request = self._request
            assert request
            try:
                self._serve(request)
            except Error as error:
                self.text = f"Error: {error}"
                self.warnings.append(str(error))
                self._close_renderer()
        self._close_renderer()

    def _close_renderer(self) -> None:
        if self._renderer:
            self._renderer.close()
        self._renderer = None

    def _warn(self, message: str) -> None:
        # While one moves about, a view of nothing is no fault.
        if not message.startswith("the picture is") and message not in self.warnings:
            self.warnings.append(message)

    def _serve(self, request: Request) -> None:
        if not self._renderer:
            self._renderer = Renderer(self._sync.scene, devices=self._devices, warn=self._warn)
        options = {**request.options, **request.view.options}
        self._preview(self._renderer, request, options)
        if not self._wake.is_set():
            self._refine(self._renderer, request, options)

    def _start(self, renderer: Renderer, request: Request, options: dict[str, Any]) -> bool:
        with self.scene_lock:
            self._sync.camera.assign(request.view.parameters)
            return start_render(renderer, options, self._warn)

    def _preview(self, renderer: Renderer, request: Request, options: dict[str, Any]) -> None:
        """A newer request does not cut it short, or a moving view would never show."""
        width, height = options["size"]
        scale = min(math.sqrt(self._preview_pixels / (width * height)), 1)
        size = (max(round(width * scale), 1), max(round(height * scale), 1))
        quick = {"spp": PREVIEW_SAMPLES, "caustics": "off", "windows": "off", "denoise": False}
        self._start(renderer, request, {**options, **quick, "size": size})
        while (progress := renderer.poll(POLL_SECONDS)).running:
            if self._is_closed:
                return
            if progress.activity not in ("", "starting", "saving"):
                self.text = progress.activity.capitalize()
        seconds = self._show(renderer, request, denoises=False, is_final=False)
        gain = min(max(PREVIEW_SECONDS / max(seconds, 1e-4), 0.25), 2)
        self._preview_pixels = max(size[0] * size[1] * gain, FEWEST_PREVIEW_PIXELS)

    def _refine(self, renderer: Renderer, request: Request, options: dict[str, Any]) -> None:
        denoises = self._start(
            renderer, request, {**options, "denoise": options["denoise"] and self._can_denoise}
        )
        self._can_denoise &= denoises == options["denoise"]
        due = 0.0
        while (progress := renderer.poll(POLL_SECONDS)).running:
            if self._wake.is_set():
                renderer.stop()
                return
            self.text = progress.activity.capitalize() or f"Sample {progress.spp}/{options['spp']}"
            if progress.spp and (start := time.monotonic()) > due:
                self._show(renderer, request, denoises, is_final=False)
                pause = (time.monotonic() - start) / DISPLAY_SHARE
                due = start + max(pause, SHORTEST_DISPLAY_SECONDS)
        self._show(renderer, request, denoises, is_final=True)
        self.text = "Done"

    def _show(self, renderer: Renderer, request: Request, denoises: bool, is_final: bool) -> float:
        """Returns the seconds that the picture took to render."""
        image = renderer.snapshot()
        if image is None:
            return 0
        picture = Picture(image, request.exposure, request.backdrop)
        try:
            rgba = picture.rgba(denoises and self._can_denoise)
        except Error as error:
            self._can_denoise = False
            self._warn(f"The viewport is not denoised: {error}")
            rgba = picture.rgba()
        status.take_figures(image)
        self.frame = Frame(request, rgba, is_final)
        return image.seconds
