"""Which devices render. That belongs to the machine, so it is kept in the preferences."""

from functools import cache
from typing import Any

import bpy
from bpy.props import StringProperty

from . import tessera


class TesseraPreferences(bpy.types.AddonPreferences):
    bl_idname = __package__
    __annotations__ = {
        "devices": StringProperty(
            name="Devices",
            description="auto, gpu, cpu, all, or a list of indices or ids",
            default="auto",
        )
    }

    def draw(self, context: Any) -> None:
        self.layout.prop(self, "devices")


def _preferences() -> Any:
    addon = bpy.context.preferences.addons.get(__package__)
    return addon.preferences if addon else None


def choice() -> str:
    return str(getattr(_preferences(), "devices", "") or "auto")


@cache
def listed() -> list[tessera.Device]:
    try:
        return tessera.devices()
    except tessera.Error:
        return []  # A render says why.


def is_chosen(device: tessera.Device) -> bool:
    return bool({"auto", "all", device.type, device.id, str(device.index)} & {*choice().split(",")})


class TESSERA_OT_toggle_device(bpy.types.Operator):
    """Use this device, or leave it out. The picture is the same with any"""

    bl_idname = "tessera.toggle_device"
    bl_label = "Use Device"
    bl_options = {"INTERNAL"}
    __annotations__ = {"device": StringProperty()}

    def execute(self, context: Any) -> set[str]:
        ids = [device.id for device in listed() if is_chosen(device) != (device.id == self.device)]
        if not ids:
            self.report({"WARNING"}, "One device has to render")
            return {"CANCELLED"}
        _preferences().devices = "auto" if len(ids) == len(listed()) else ",".join(ids)
        context.preferences.is_dirty = True
        return {"FINISHED"}


register, unregister = bpy.utils.register_classes_factory(
    [TesseraPreferences, TESSERA_OT_toggle_device]
)
