"""A rendered viewport: following Blender's changes, and drawing the latest picture."""

from __future__ import annotations

import weakref
from typing import Any

import bpy
import gpu
from gpu_extras.presets import draw_texture_2d

from . import devices, settings
from .refinement import Frame, Refinement, Request
from .status import status
from .sync.cameras import view_from
from .sync.changes import Changes
from .sync.scene import SceneSync
from .tessera import Error

BAKED_EDGE = 512  # Baking holds up the interface, so it is kept short.
REDRAW_SECONDS = 1 / 60


class Viewport:
    def __init__(self) -> None:
        self.sync = SceneSync()
        self.refinement = Refinement(self.sync, devices.choice())
        self._edits = 0
        self._fault = ""
        self._drawn: tuple[Frame | None, str] = (None, "")
        self._texture: Any = None
        weakref.finalize(self, self.refinement.close)
        weakref.finalize(self, self.sync.close)

    def update(self, depsgraph: Any, space: Any) -> None:
        """Sends what the dependency graph has changed, which at first is everything."""

        def is_shown(instance: Any) -> bool:
            base = instance.parent if instance.is_instance else instance.object
            return space is None or bool(base.visible_in_viewport_get(space))

        edge = min(BAKED_EDGE, depsgraph.scene.tessera.baked_size)
        self._fault = ""
        with self.refinement.scene_lock:
            before = self.sync.scene.edits
            try:
                self.sync.update(depsgraph, Changes.of(depsgraph), edge, is_shown)
            except Error as error:
                self._fault = f"Error: {error}"
            self._edits += self.sync.scene.edits != before

    def aim(self, depsgraph: Any, view: Any, size: tuple[int, int], camera: Any) -> None:
        """`view` has the region's matrices. `camera` is one that it looks through, or None."""
        scene = depsgraph.scene
        options = settings.render_options(scene, depsgraph.view_layer, is_viewport=True)
        backdrop = None if options["transparent"] else self.sync.world.backdrop
        options["transparent"] |= backdrop is not None
        chosen = view_from(view.view_matrix.inverted(), view.window_matrix, size, camera)
        self.refinement.ask(
            Request(chosen, options, settings.exposure_of(scene), backdrop, self._edits)
        )
        status.take_notes([*self.sync.notes, *self.refinement.warnings])

    def has_news(self) -> bool:
        frame, text = self._drawn
        return frame is not self.refinement.frame or text != self.refinement.text

    def draw(self, engine: Any, context: Any, depsgraph: Any) -> None:
        region, view = context.region, context.region_data
        camera = context.space_data.camera if view.view_perspective == "CAMERA" else None
        camera = camera.evaluated_get(depsgraph) if camera and camera.type == "CAMERA" else None
        step = max(int(depsgraph.scene.render.preview_pixel_size.replace("AUTO", "1")), 1)
        size = (max(region.width // step, 1), max(region.height // step, 1))
        self.aim(depsgraph, view, size, camera)
        frame, text = self.refinement.frame, self.refinement.text
        if frame and frame is not self._drawn[0]:
            height, width, _ = frame.rgba.shape
            pixels = gpu.types.Buffer("FLOAT", frame.rgba.size, frame.rgba[::-1].ravel())
            self._texture = gpu.types.GPUTexture((width, height), format="RGBA16F", data=pixels)
        self._drawn = (frame, text)
        notes = "See the Notes in Render Properties" if status.notes else ""
        engine.update_stats(self._fault or text, notes)
        if self._texture:
            gpu.state.blend_set("ALPHA_PREMULT")
            engine.bind_display_space_shader(depsgraph.scene)
            draw_texture_2d(self._texture, (0, 0), region.width, region.height)
            engine.unbind_display_space_shader()
            gpu.state.blend_set("NONE")


def redraw_on_news(engine: Any, viewport: Viewport) -> None:
    """Only Blender's own thread may ask for that. It goes on until the engine is freed."""
    engine_reference, reference = weakref.ref(engine), weakref.ref(viewport)

    def look() -> float | None:
        engine, viewport = engine_reference(), reference()
        if engine is None or viewport is None:
            return None
        if viewport.has_news():
            engine.tag_redraw()
        return REDRAW_SECONDS

    bpy.app.timers.register(look)
