"""Tessera's panels, and those of Blender that apply to it."""

import textwrap
from typing import Any

import bpy

from . import devices, settings
from .status import status

ENGINE = "TESSERA"
MOST_SHOWN_NOTES = 40
CHARACTER_PIXELS = 7

_BORROWED = {
    "DATA_PT_EEVEE_light",
    "DATA_PT_camera_dof",
    "EEVEE_MATERIAL_PT_context_material",
    "EEVEE_MATERIAL_PT_displacement",
    "EEVEE_MATERIAL_PT_surface",
    "EEVEE_MATERIAL_PT_volume",
    "EEVEE_WORLD_PT_mist",
    "EEVEE_WORLD_PT_surface",
    "EEVEE_WORLD_PT_volume",
    "VIEWLAYER_PT_layer_passes",
    "VIEWLAYER_PT_override",
}
_REPLACED = {"DATA_PT_light", "NODE_DATA_PT_light"}


def _wrapped(layout: Any, context: Any, text: str, icon: str = "BLANK1") -> None:
    width = context.region.width / (CHARACTER_PIXELS * context.preferences.system.ui_scale or 7)
    column = layout.column(align=True)
    for line in textwrap.wrap(text, max(int(width) - 8, 20)):
        column.label(text=line, icon=icon, translate=False)
        icon = "BLANK1"


class _Panel:
    bl_space_type = "PROPERTIES"
    bl_region_type = "WINDOW"
    bl_context = "render"
    layout: Any

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.engine == ENGINE)

    def column(self, owner: Any, names: str, heading: str = "") -> Any:
        self.layout.use_property_split = True
        self.layout.use_property_decorate = False
        column = self.layout.column(heading=heading)
        for name in names.split():
            column.prop(owner, name)
        return column


class TESSERA_PT_sampling(_Panel, bpy.types.Panel):
    bl_label = "Sampling"

    def draw(self, context: Any) -> None:
        scene = context.scene
        used = {
            "samples": settings.samples_of(scene, is_viewport=False),
            "viewport_samples": settings.samples_of(scene, is_viewport=True),
            "bounces": settings.bounces_of(scene),
        }
        column = self.column(scene.tessera, "")
        for name, value in used.items():
            label = name.replace("_", " ").title()
            is_own = getattr(scene.tessera, name)
            column.prop(scene.tessera, name, text=label if is_own else f"{label} ({value})")
        self.column(scene.tessera, "noise denoise viewport_denoise caustics baked_size")


class TESSERA_PT_film(_Panel, bpy.types.Panel):
    bl_label = "Film"

    def draw(self, context: Any) -> None:
        render = context.scene.render
        self.column(render, "film_transparent use_motion_blur")
        blur = self.column(render, "motion_blur_shutter motion_blur_position")
        blur.active = render.use_motion_blur
        self.column(render, "").prop(render, "preview_pixel_size", text="Viewport Pixel Size")


class TESSERA_PT_devices(_Panel, bpy.types.Panel):
    bl_label = "Devices"

    def draw(self, context: Any) -> None:
        if not devices.listed():
            _wrapped(self.layout, context, "There is no OpenCL device. Install a driver.", "ERROR")
        worked = {device.id: device for device in status.devices}
        for device in devices.listed():
            row = self.layout.split(factor=0.75)
            icon = "CHECKBOX_HLT" if devices.is_chosen(device) else "CHECKBOX_DEHLT"
            name = f"{device.name} ({device.type.upper()})"
            row.operator("tessera.toggle_device", text=name, icon=icon).device = device.id
            last = worked.get(device.id)
            row.label(text=f"{last.share:.1%}" if last else "")
            if last and last.note:
                _wrapped(self.layout, context, f"{last.status}: {last.note}", "ERROR")
        if status.bottleneck:
            _wrapped(self.layout, context, status.bottleneck, "INFO")


class TESSERA_PT_notes(_Panel, bpy.types.Panel):
    bl_label = "Notes"

    def draw(self, context: Any) -> None:
        for note in status.notes[:MOST_SHOWN_NOTES]:
            _wrapped(self.layout, context, note, "DOT")
        if status.notes[MOST_SHOWN_NOTES:]:
            self.layout.label(text=f"The console has all {len(status.notes)}")
        if not status.notes:
            self.layout.label(text="What a render approximates or loses is listed here")


class TESSERA_PT_passes(_Panel, bpy.types.Panel):
    bl_label = "Data and Light"
    bl_context = "view_layer"
    bl_parent_id = "VIEWLAYER_PT_layer_passes"

    def draw(self, context: Any) -> None:
        def passes(names: str) -> str:
            return " ".join(f"use_pass_{name}" for name in names.split())

        layer = context.view_layer
        data = "z mist normal vector object_index material_index diffuse_color"
        self.column(layer, passes(data), "Data")
        self.column(layer, passes("emit"), "Light")
        self.column(layer.tessera, passes(" ".join(settings.COMPONENTS)))
        self.column(layer, passes("cryptomatte_object cryptomatte_material"), "Cryptomatte")


class TESSERA_PT_light_groups(_Panel, bpy.types.Panel):
    bl_label = "Light Groups"
    bl_context = "view_layer"
    bl_parent_id = "VIEWLAYER_PT_layer_passes"

    def draw(self, context: Any) -> None:
        layer, row = context.view_layer, self.layout.row()
        row.template_list(
            "UI_UL_list",
            "lightgroups",
            layer,
            "lightgroups",
            layer,
            "active_lightgroup_index",
            rows=3,
        )
        buttons = row.column(align=True)
        buttons.operator("scene.view_layer_add_lightgroup", icon="ADD", text="")
        buttons.operator("scene.view_layer_remove_lightgroup", icon="REMOVE", text="")


class TESSERA_PT_object(_Panel, bpy.types.Panel):
    bl_label = "Ray Visibility"
    bl_context = "object"
    bl_parent_id = "OBJECT_PT_visibility"

    def draw(self, context: Any) -> None:
        shown = context.object
        column = self.column(
            shown, "visible_camera visible_shadow visible_glossy is_shadow_catcher"
        )
        column.prop_search(
            shown, "lightgroup", context.view_layer, "lightgroups", text="Light Group"
        )


_register_own, _unregister_own = bpy.utils.register_classes_factory(_Panel.__subclasses__())


def _engine_sets() -> list[set[str]]:
    panels = [
        panel for panel in bpy.types.Panel.__subclasses__() if hasattr(panel, "COMPAT_ENGINES")
    ]
    return [
        panel.COMPAT_ENGINES
        for panel in panels
        if panel.__name__ in _BORROWED
        or ("BLENDER_RENDER" in panel.COMPAT_ENGINES and panel.__name__ not in _REPLACED)
    ]


def register() -> None:
    _register_own()
    for engines in _engine_sets():
        engines.add(ENGINE)


def unregister() -> None:
    for engines in _engine_sets():
        engines.discard(ENGINE)
    _unregister_own()
