"""The render engine that Blender calls."""

from typing import Any

import bpy

from .final import FinalRender
from .passes import passes_of
from .viewport import Viewport, redraw_on_news


class TesseraEngine(bpy.types.RenderEngine):
    bl_idname = "TESSERA"
    bl_label = "Tessera"
    bl_use_eevee_viewport = True
    bl_use_shading_nodes_custom = False

    _viewport: Viewport | None = None

    def render(self, depsgraph: Any) -> None:
        FinalRender(self, depsgraph).run()

    def update_render_passes(self, scene: Any = None, layer: Any = None) -> None:
        self.register_pass(scene, layer, "Combined", 4, "RGBA", "COLOR")
        for about in passes_of(scene, layer):
            channels = about.channels
            self.register_pass(scene, layer, about.name, len(channels), channels, about.kind)

    def view_update(self, context: Any, depsgraph: Any) -> None:
        if self._viewport is None:
            self._viewport = Viewport()
            redraw_on_news(self, self._viewport)
        self._viewport.update(depsgraph, context.space_data)

    def view_draw(self, context: Any, depsgraph: Any) -> None:
        if self._viewport:
            self._viewport.draw(self, context, depsgraph)


register, unregister = bpy.utils.register_classes_factory([TesseraEngine])
