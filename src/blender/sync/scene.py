"""The whole scene."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import bpy

from ..shading.bake import Baker
from ..shading.images import Images
from ..shading.material import Shading
from ..tessera import Scene
from .changes import Changes
from .items import Tracked
from .lights import Lights
from .objects import Objects
from .world import World

# Of Tessera's eight, the first is the environment's, and one takes the lights without a group.
LIGHT_GROUP_NUMBERS = range(2, 8)


def light_group_numbers(view_layer: Any) -> dict[str, int]:
    return dict(zip((group.name for group in view_layer.lightgroups), LIGHT_GROUP_NUMBERS))


class SceneSync:
    def __init__(self, goes_on: Callable[[], bool] = lambda: True) -> None:
        """`goes_on` is asked during long steps, which raise CancelledError if it says no."""
        self.scene = Scene(env="none")
        self.camera = Tracked(self.scene.add("camera"))
        self.notes: dict[str, None] = {}  # What is approximated or lost, in order.
        self._images = Images()
        self._baker = Baker(self._images, goes_on)
        self._shading = Shading(self.scene, self._baker, self._images)
        self.objects = Objects(self.scene, self._shading, self.notes)
        self._lights = Lights(self.scene, self._shading, self.notes)
        self.world = World(self.scene, self._shading, self._lights.pool, self.notes)

    def update(
        self,
        depsgraph: Any,
        changes: Changes,
        largest_baked_edge: int,
        is_shown: Callable[[Any], bool] = lambda _: True,
    ) -> None:
        self.notes.clear()
        self._shading.fields.largest_edge = largest_baked_edge
        for uid in changes.images:
            self._images.mark_changed(uid)
        layer = depsgraph.view_layer
        groups = light_group_numbers(layer)
        if len(groups) < len(layer.lightgroups):
            self.notes[f'View layer "{layer.name}": only {len(groups)} light groups are made'] = (
                None
            )
        space = getattr(getattr(bpy.data, "colorspace", None), "working_space", "Linear Rec.709")
        if space != "Linear Rec.709":
            self.notes[f"8-bit images are not converted to the working space {space}"] = None
        self.objects.begin(changes, layer, groups)
        try:
            for instance in depsgraph.object_instances:
                if not instance.show_self or not is_shown(instance):
                    continue
                if instance.object.type == "LIGHT":
                    self._lights.add(instance, groups)
                else:
                    self.objects.add(instance)
                self._images.release()
            self.world.update(getattr(layer, "world_override", None) or depsgraph.scene_eval.world)
        finally:
            self._images.release()
        self.objects.end()
        self._lights.end()

    def close(self) -> None:
        """Ends the baking process."""
        self._baker.close()
