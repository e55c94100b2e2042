"""Final renders: F12, animations and the command line."""

from __future__ import annotations

import math
import time
import traceback
from typing import Any

import bpy
import numpy as np

from . import devices, settings
from .mesh_data import Array
from .passes import Picture, missing_passes, passes_of, picture_of, stamp_manifests
from .starting import start_render
from .status import status
from .sync.cameras import View, camera_view
from .sync.changes import Changes
from .sync.motion import Motion
from .sync.scene import SceneSync
from .tessera import CancelledError, Error, Progress, Renderer

POLL_SECONDS = 0.05
# Showing the picture so far may take a core this share of the time.
DISPLAY_SHARE = 0.05
SHORTEST_DISPLAY_SECONDS = 0.5


class _KeptRenderer:
    """Devices stay started from frame to frame, until the job ends."""

    def __init__(self) -> None:
        self._renderer: Renderer | None = None
        self.warnings: list[str] = []

    def get(self) -> Renderer:
        self._renderer = self._renderer or Renderer(
            devices=devices.choice(), warn=self.warnings.append
        )
        return self._renderer

    def close(self) -> None:
        if self._renderer:
            self._renderer.close()
        self._renderer = None


_kept = _KeptRenderer()


@bpy.app.handlers.persistent
def _end_job(*_: Any) -> None:
    _kept.close()


def _crop(render: Any, size: tuple[int, int]) -> tuple[int, int, int, int] | None:
    """From the top left. Blender rounds down, in floats."""
    if not render.use_border:
        return None
    left, right = (int(np.float32(x * size[0])) for x in (render.border_min_x, render.border_max_x))
    low, high = (int(np.float32(y * size[1])) for y in (render.border_min_y, render.border_max_y))
    return (left, size[1] - high, right - left, high - low)


def _put(result: Any, name: str, values: Array, view: str) -> None:
    result.layers[0].passes.find_by_name(name, view).rect.foreach_set(values[::-1].ravel())


class FinalRender:
    """Of one view layer in one frame."""

    def __init__(self, engine: Any, depsgraph: Any) -> None:
        self._engine = engine
        self._depsgraph = depsgraph
        self._scene = depsgraph.scene
        self._layer = depsgraph.view_layer
        self._passes = passes_of(self._scene, self._layer)
        self._notes = missing_passes(self._layer)
        self._sync = SceneSync(lambda: not engine.test_break())
        self._views: dict[str, View] = {}
        self._stats = ""

    def run(self) -> None:
        engine = self._engine
        if not engine.is_animation or self._scene.frame_current == self._scene.frame_start:
            status.notes = []
        _kept.warnings.clear()
        try:
            for about in self._passes:
                engine.add_pass(
                    about.name, len(about.channels), about.channels, layer=self._layer.name
                )
            self._render_views(self._read_scene())
        except CancelledError:
            pass
        except Exception as error:
            # Unless an error is reported, Blender saves a result that is not there, and crashes.
            if not isinstance(error, Error):
                traceback.print_exc()
            _kept.close()
            engine.error_set(f"Tessera: {error}")
            engine.report({"ERROR"}, f"Tessera: {error}")
        finally:
            self._sync.close()
            self._tell()

    def _tell(self) -> None:
        if new := status.take_notes([*self._sync.notes, *self._notes, *_kept.warnings]):
            more = f" (and {len(new) - 1} more: see Render Properties, Notes)" if new[1:] else ""
            self._engine.report({"WARNING"}, f"Tessera: {new[0]}{more}")

    def _camera(self) -> Any:
        camera = self._engine.camera_override or self._scene.camera
        if camera is None:
            raise Error("the scene has no camera")
        return camera.original.evaluated_get(self._depsgraph)

    def _go_to(self, frame: float) -> None:
        self._engine.frame_set(math.floor(frame), frame - math.floor(frame))

    def _read_scene(self) -> dict[str, Any]:
        """Returns the options that its motion needs."""
        render, now = self._scene.render, self._scene.frame_current + self._scene.frame_subframe
        blurs = render.use_motion_blur and settings.from_cycles(
            self._layer, "use_motion_blur", True
        )
        shutter = render.motion_blur_shutter if blurs else 0
        # Motion vectors need the frames before and after, unless there is a shutter to go by.
        span = shutter or (2 if self._layer.use_pass_vector else 0)
        middle = now + shutter * {"START": 0.5, "END": -0.5}.get(render.motion_blur_position, 0)
        self._engine.update_stats("", "Reading the scene")
        try:
            if middle != now:
                self._go_to(middle)
            self._views = self._read_views()
            self._sync.update(self._depsgraph, Changes(), self._scene.tessera.baked_size)
            if span:
                self._read_motion(middle, span)
        finally:
            if span:
                self._go_to(now)
        return {"shutter": shutter or None}

    def _read_motion(self, middle: float, span: float) -> None:
        motion = Motion(self._sync, self._depsgraph)
        for end, frame in (
            ("shutter_open", middle - span / 2),
            ("shutter_close", middle + span / 2),
        ):
            self._go_to(frame)
            motion.record(end)
            for name, view in self._read_views().items():
                own = self._views[name].parameters
                pose = (*view.parameters["position"], *view.parameters["orientation"])
                own["shutter_poses"] = (*own.get("shutter_poses", ()), *pose)

    def _read_views(self) -> dict[str, View]:
        """By their names. There are several with stereoscopy."""
        engine, render = self._engine, self._scene.render
        percent = render.resolution_percentage
        size = (render.resolution_x * percent // 100, render.resolution_y * percent // 100)
        views = {}
        for name in [view.name for view in engine.get_result().views]:
            engine.active_view_set(name)
            camera = self._camera()
            matrix, shift = camera.matrix_world, 0.0
            if render.use_multiview and camera.type == "CAMERA":
                matrix = engine.camera_model_matrix(camera)
                shift = engine.camera_shift_x(camera) - camera.data.shift_x
            views[name] = camera_view(self._depsgraph, camera, matrix, shift, size, self._notes)
        return views

    def _render_views(self, motion_options: dict[str, Any]) -> None:
        scene, sync = self._scene, self._sync
        options = settings.render_options(scene, self._layer, is_viewport=False)
        options["transparent"] |= sync.world.backdrop is not None
        options["aov"] = sorted({about.aov for about in self._passes} - {""})
        renderer = _kept.get()
        renderer.scene = sync.scene
        self._tell()
        for name, view in self._views.items():
            self._engine.active_view_set(name)
            sync.camera.assign(view.parameters)
            crop = _crop(scene.render, view.options["size"])
            self._render_view(
                renderer, name, {**options, **motion_options, **view.options, "crop": crop}
            )

    def _render_view(self, renderer: Renderer, view: str, options: dict[str, Any]) -> None:
        engine = self._engine
        width, height = options["crop"][2:] if options["crop"] else options["size"]
        engine.update_stats("", "Building trees")
        denoises = start_render(renderer, options, self._notes.append)
        result = engine.begin_result(0, 0, width, height, layer=self._layer.name, view=view)
        try:
            is_whole = self._follow(renderer, result, view, options["spp"])
            if picture := self._picture(renderer):
                self._finish(picture, result, view, is_whole and denoises)
        finally:
            renderer.stop()
            engine.end_result(result)

    def _picture(self, renderer: Renderer) -> Picture | None:
        image = renderer.snapshot()
        if image is None:
            return None
        status.take_figures(image)
        return picture_of(image, self._scene, self._sync)

    def _follow(self, renderer: Renderer, result: Any, view: str, samples: int) -> bool:
        """False if the user cancels."""
        due = 0.0
        while (progress := renderer.poll(POLL_SECONDS)).running:
            if self._engine.test_break():
                renderer.stop()
                return False
            self._show_progress(progress, samples)
            start = time.monotonic()
            if bpy.app.background or start < due or progress.activity or not progress.share:
                continue
            if picture := self._picture(renderer):
                _put(result, "Combined", picture.rgba(), view)
                self._engine.update_result(result)
            due = start + max((time.monotonic() - start) / DISPLAY_SHARE, SHORTEST_DISPLAY_SECONDS)
        return True

    def _show_progress(self, progress: Progress, samples: int) -> None:
        text = progress.activity.capitalize() or f"Sample {progress.spp}/{samples}"
        # In the background, Blender prints a line for each.
        if text != self._stats:
            self._stats = text
            self._engine.update_stats("", text)
        self._engine.update_progress(progress.share)

    def _finish(self, picture: Picture, result: Any, view: str, denoises: bool) -> None:
        try:
            if denoises:
                self._engine.update_stats("", "Denoising")
            rgba = picture.rgba(denoises)
        except Error as error:
            self._notes.append(f"The picture is not denoised: {error}")
            rgba = picture.rgba()
        _put(result, "Combined", rgba, view)
        for about in self._passes:
            _put(result, about.name, about.read(picture), view)
        stamp_manifests(self._engine.get_result(), picture.image, self._layer.name)
        shares = ", ".join(f"{device.name} {device.share:.0%}" for device in status.devices)
        self._engine.update_stats("", shares)


_HANDLERS = ("render_complete", "render_cancel")


def register() -> None:
    for name in _HANDLERS:
        getattr(bpy.app.handlers, name).append(_end_job)


def unregister() -> None:
    for name in _HANDLERS:
        getattr(bpy.app.handlers, name).remove(_end_job)
    _end_job()
