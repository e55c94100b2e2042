"""Each light and each kind of world, beside Cycles."""

import math
import os
from pathlib import Path

import bpy
import numpy as np
import pytest
from stage import (
    N,
    assert_like_cycles,
    assign,
    floor,
    image,
    light,
    material,
    matte,
    shade,
    shape,
    world,
)

LIGHTS = {
    "point": ("POINT", dict(energy=300, shadow_soft_size=0, color=(1, 0.7, 0.4))),
    "bulb": ("POINT", dict(energy=300, shadow_soft_size=0.5)),
    "spot": ("SPOT", dict(energy=600, spot_size=1.2, spot_blend=0.6, shadow_soft_size=0.05)),
    "sharp spot": ("SPOT", dict(energy=600, spot_size=1, spot_blend=0, shadow_soft_size=0)),
    "sun": ("SUN", dict(energy=3, angle=0.3)),
    "square": ("AREA", dict(energy=100, size=1.5)),
    "rectangle": ("AREA", dict(energy=100, shape="RECTANGLE", size=3, size_y=0.3)),
    "disc": ("AREA", dict(energy=100, shape="DISK", size=2)),
    "spread": ("AREA", dict(energy=40, size=0.4, spread=1.8)),
}


@pytest.fixture(autouse=True)
def still_life(scene):
    floor()
    shape("cube", matte((0.8, 0.3, 0.2)), size=1, location=(0, 0, 0.5))
    shape(
        "uv_sphere",
        material(N("BsdfPrincipled", Metallic=1, Roughness=0.3)),
        radius=0.6,
        location=(1.3, 0, 0.6),
    )


@pytest.mark.parametrize("name", LIGHTS)
def test_light(name):
    kind, values = LIGHTS[name]
    light(kind, (-2, -1, 3), **values)
    assert_like_cycles()


def test_scaled_area_light_that_the_camera_sees():
    bpy.data.objects.remove(bpy.data.objects["Sphere"])  # In the dark, its caustics are all noise.
    assign(
        light("AREA", (-1, 1.5, 0.8), (2, -5, 0), energy=10, size=1),
        scale=(2, 0.7, 1),
        visible_camera=True,
    )
    assert_like_cycles()


@pytest.mark.skipif(bpy.app.version < (4, 5), reason="these settings are newer")
@pytest.mark.parametrize("kind", ["POINT", "AREA"])
def test_exposure_and_temperature_without_normalizing(kind):
    lamp = light(kind, (-2, -1, 3), energy=20, exposure=1.5, use_temperature=True, temperature=3000)
    assign(lamp.data, normalize=False, shadow_soft_size=0.4)
    assert_like_cycles()


def test_light_with_nodes():
    lamp = light("POINT", (-2, -1, 3), energy=100)
    shade(lamp.data, Surface=N("Emission", Color=N("Blackbody", Temperature=2700), Strength=3))
    assert_like_cycles()


def test_ies_profile():
    """Its steps are fine, as Cycles interpolates by cubics."""
    down, around = np.arange(0, 91, 3), np.arange(0, 361, 15)
    candelas = np.outer(12 + 8 * np.sin(np.radians(around + 30)), 1.2 + np.cos(down / 9))
    numbers = [
        1,
        -1,
        1,
        len(down),
        len(around),
        1,
        2,
        0,
        0,
        0,
        1,
        1,
        10,
        *down,
        *around,
        *candelas.flat,
    ]
    Path("lamp.ies").write_text("IESNA:LM-63-2002\nTILT=NONE\n" + "\n".join(map(str, numbers)))
    lamp = light("POINT", (-1, -1, 3), (-1, -1, 0), energy=300, shadow_soft_size=0.01)
    shade(
        lamp.data,
        Surface=N(
            "Emission", Strength=N("TexIES", mode="EXTERNAL", filepath=os.path.abspath("lamp.ies"))
        ),
    )
    assert_like_cycles()


def test_glowing_mesh_that_a_light_path_hides():
    hidden = N(
        "MixShader",
        _0=N("LightPath", "Is Camera Ray"),
        _1=N("Emission", Strength=4),
        _2=N("BsdfTransparent"),
    )
    shape("plane", material(hidden), size=2, location=(0, -1, 1.6))
    assert_like_cycles()


def test_world_color():
    world((0.3, 0.5, 0.9), 1.5)
    assert_like_cycles()


def look_at_the_horizon(scene):
    assign(scene.camera, location=(0.5, -5, 1), rotation_euler=(math.pi / 2, 0, 0))
    scene.camera.data.lens = 18


@pytest.mark.parametrize("turn", [(0, 0, 0), (0, 0, 1), (0.4, 0, 1)])
def test_world_image(scene, notes, turn):
    look_at_the_horizon(scene)
    sky = image(lambda u, v: (3 * u**2, v, 1 + np.sin(20 * u)), (64, 32), is_float=True)
    vector = N("Mapping", Vector=N("TexCoord", "Generated"), Rotation=turn)
    world(N("TexEnvironment", image=sky, Vector=vector), 0.7)
    assert_like_cycles()
    assert ("baked" in notes()) == bool(turn[0])


@pytest.mark.parametrize(
    "values",
    [dict(sun_elevation=0.5, sun_rotation=2), dict(sky_type="HOSEK_WILKIE")],
    ids=["sun", "Hosek"],
)
def test_sky(scene, values):
    look_at_the_horizon(scene)
    world(N("TexSky", **values), 0.03 if "sun_rotation" in values else 2)
    assert_like_cycles()


def test_background_that_differs_from_the_lighting(scene):
    look_at_the_horizon(scene)
    both = N(
        "MixShader",
        _0=N("LightPath", "Is Camera Ray"),
        _1=N("Background", Color=1),
        _2=N("Background", Color=(0.1, 0.2, 0.7)),
    )
    shade(scene.world, Surface=both)
    assert_like_cycles()
