"""A scene's settings, with those of Cycles where the user has set none."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty

DEFAULT_SAMPLES = 256
# With this times the threshold of Cycles, a room takes about as many samples as it does there.
NOISE_PER_THRESHOLD = 4
MOST_SAMPLES = 1 << 24
MOST_BOUNCES = 1024

COMPONENTS = ("diffuse", "specular", "transmission", "volume")


def _count(name: str, description: str) -> Any:
    return IntProperty(name=name, description=f"{description}. With 0, as for Cycles", min=0)


def _switch(name: str, description: str, automatic: tuple[str, str, str]) -> Any:
    items = [automatic, ("ON", "On", ""), ("OFF", "Off", "")]
    return EnumProperty(name=name, description=description, items=items)


_AS_CYCLES = ("CYCLES", "As Cycles", "Follow the setting of Cycles")


class TesseraSceneSettings(bpy.types.PropertyGroup):
    __annotations__ = {
        "samples": _count("Samples", "Samples for each pixel"),
        "viewport_samples": _count("Viewport Samples", "Samples for each pixel of a viewport"),
        "bounces": _count("Bounces", "Most scattering events on a path; 1 is direct light"),
        "noise": FloatProperty(
            name="Noise",
            description="Sample adaptively, to about this relative error. With 0, only if the "
            "samples are those of Cycles and it has a noise threshold",
            min=0,
            max=10,
            precision=3,
        ),
        "denoise": _switch("Denoise", "Remove noise with Open Image Denoise", _AS_CYCLES),
        "viewport_denoise": _switch("Denoise Viewport", "Remove a viewport's noise", _AS_CYCLES),
        "caustics": _switch(
            "Caustics",
            "Also trace light from the lamps, and merge photons",
            ("AUTO", "Automatic", "Where a short trial finds that the view needs it"),
        ),
        "baked_size": IntProperty(
            name="Baked Size",
            description="The longest edge of a texture that procedural nodes are baked to",
            default=2048,
            min=16,
            max=16384,
            subtype="PIXEL",
        ),
    }


class TesseraLayerSettings(bpy.types.PropertyGroup):
    __annotations__ = {
        f"use_pass_{name}": BoolProperty(
            name=name.title(),
            description="Light by the first event on the camera's path. With Emission, these "
            "passes sum to the picture before denoising",
            update=lambda _, context: context.view_layer.update_render_passes(),
        )
        for name in COMPONENTS
    }


def from_cycles(owner: Any, name: str, default: Any) -> Any:
    """Its settings exist only while its add-on is enabled."""
    return getattr(getattr(owner, "cycles", None), name, default)


def samples_of(scene: Any, is_viewport: bool) -> int:
    own = scene.tessera.viewport_samples if is_viewport else scene.tessera.samples
    theirs = from_cycles(scene, "preview_samples" if is_viewport else "samples", DEFAULT_SAMPLES)
    return int(min(own or theirs or MOST_SAMPLES, MOST_SAMPLES))


def bounces_of(scene: Any) -> int:
    """Cycles does not count the first scattering event."""
    return int(
        min(scene.tessera.bounces or from_cycles(scene, "max_bounces", 12) + 1, MOST_BOUNCES)
    )


def denoises(scene: Any, is_viewport: bool) -> bool:
    own = scene.tessera.viewport_denoise if is_viewport else scene.tessera.denoise
    name = "use_preview_denoising" if is_viewport else "use_denoising"
    return bool(from_cycles(scene, name, not is_viewport) if own == "CYCLES" else own == "ON")


def exposure_of(scene: Any) -> float:
    return float(from_cycles(scene, "film_exposure", 1))


def _filter(scene: Any) -> dict[str, Any]:
    """The Gaussian of Cycles has a quarter of the width as its deviation."""
    kind = from_cycles(scene, "pixel_filter_type", "BLACKMAN_HARRIS")
    width = from_cycles(scene, "filter_width", 1.5)
    if kind == "BOX":
        return {"filter": "box"}
    radius = max(width * (0.75 if kind == "GAUSSIAN" else 1), 0.01)
    return {"filter": kind.lower().replace("_", "-"), "filter_radius": radius}


def render_options(scene: Any, view_layer: Any, is_viewport: bool) -> dict[str, Any]:
    own = scene.tessera
    seed = from_cycles(scene, "seed", 0)
    options = {
        "spp": samples_of(scene, is_viewport),
        "bounces": bounces_of(scene),
        "seed": seed + (scene.frame_current if from_cycles(scene, "use_animated_seed", 0) else 0),
        "caustics": own.caustics.lower(),
        "denoise": denoises(scene, is_viewport),
        "transparent": scene.render.film_transparent,
        **_filter(scene),
    }
    options["seed"] %= 2**32
    if is_viewport:
        return options
    options["spp"] = getattr(view_layer, "samples", 0) or options["spp"]
    options["denoise"] &= own.denoise == "ON" or from_cycles(view_layer, "use_denoising", True)
    options["noise"] = own.noise or None
    if not own.samples:
        options["time"] = from_cycles(scene, "time_limit", 0) or None
        if not own.noise and from_cycles(scene, "use_adaptive_sampling", False):
            options["noise"] = NOISE_PER_THRESHOLD * (scene.cycles.adaptive_threshold or 0.005)
    return options


def register() -> None:
    for owner, group in (("Scene", TesseraSceneSettings), ("ViewLayer", TesseraLayerSettings)):
        bpy.utils.register_class(group)
        getattr(bpy.types, owner).tessera = PointerProperty(type=group)


def unregister() -> None:
    for owner, group in (("Scene", TesseraSceneSettings), ("ViewLayer", TesseraLayerSettings)):
        del getattr(bpy.types, owner).tessera
        bpy.utils.unregister_class(group)
