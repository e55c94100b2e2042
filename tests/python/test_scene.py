"""Scenes from arrays, and edits, against closed forms."""

import re
from pathlib import Path

import numpy as np
import pytest
import tessera

SQUARE = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]])
TRIANGLES = [[0, 1, 2], [0, 2, 3]]
UVS = [[0, 1], [1, 1], [1, 0], [0, 0]]


@pytest.fixture
def scene():
    """Its camera sees just the square."""
    scene = tessera.Scene(env=(1, 1, 1))
    scene.add("camera", type="orthographic", ymag=1, position=(0, 0, 3))
    return scene


def matte(scene, color, name=None):
    return scene.add("material", name, base_color=color, metallic=0, specular=0)


def test_layers_of_a_matte_square_under_an_even_sky(scene, render):
    scene.add_object(SQUARE, TRIANGLES, "wall", material=matte(scene, (0.2, 0.4, 0.8)))
    image = render(scene, spp=64, aov=["depth", "normal", "object"])
    assert image.rgb.mean((0, 1)) == pytest.approx((0.2, 0.4, 0.8), rel=0.02)
    assert image["depth"] == pytest.approx(np.full((8, 8), 3), rel=1e-5)
    assert image["normal"][3, 3] == pytest.approx((0, 0, 1), abs=1e-5)
    assert image.names["objects"][int(image["object"][0, 0]) - 1] == "wall"
    with pytest.raises(tessera.UsageError, match="albedo.*depth"):
        image["albedo"]


@pytest.mark.filterwarnings("ignore:the picture is")
def test_clipping_planes_hold_for_the_camera_of_the_scene(scene, render):
    scene.add_object(SQUARE, TRIANGLES, material=matte(scene, 0))
    assert not render(scene, near=2.9, far=3.1).rgb.any()
    assert (render(scene, near=3.1).rgb == 1).all() and (render(scene, far=2.9).rgb == 1).all()


def test_pixels_have_rows_from_the_top_in_any_layout(scene, render):
    pixels = np.arange(30, 30 + 8 * 8 * 3, dtype=np.uint8).reshape(8, 8, 3).transpose(1, 0, 2)[::-1]
    glow = matte(scene, 0).set(
        emissive=1, emissive_texture=scene.add_texture(pixels, filter="nearest")
    )
    scene.add_object(np.asfortranarray(SQUARE), TRIANGLES, uvs=UVS, material=glow)
    assert render(scene, spp=1).rgb == pytest.approx(
        ((pixels / 255 + 0.055) / 1.055) ** 2.4, rel=1e-3
    )


def test_each_triangle_has_its_material(scene, render):
    glows = [matte(scene, 0).set(emissive=color) for color in ((1, 0, 0), (0, 0, 2))]
    scene.add_object(SQUARE, TRIANGLES, material=glows, material_indices=[1, 0])
    rgb = render(scene).rgb
    assert (rgb[0, 0].tolist(), rgb[-1, -1].tolist()) == ([1, 0, 0], [0, 0, 2])


def test_edits_show_in_the_next_render(scene, render):
    glow = matte(scene, 0, "glow").set(emissive=2)
    square = scene.add_object(SQUARE, TRIANGLES, material=glow)
    assert (render(scene).rgb == 2).all()
    shift = np.eye(4)
    shift[0, 3] = 1
    square.transform = shift
    scene.find("material", "glow").emissive = 3
    scene.environment.color = 0.5
    assert render(scene).rgb[4, :, 0].tolist() == [0.5] * 4 + [3] * 4
    assert np.array_equal(square.transform, shift)
    scene.items("camera")[0].position = (1, 0, 3)
    assert (render(scene).rgb == 3).all()


def test_an_edited_file_equals_the_same_from_the_command(medley, render, command):
    scene = tessera.Scene(medley, env=(1, 1, 1))
    render(scene)
    scene.environment.color = (2, 1, 0.5)
    expected = command(medley, "--env", "2,1,0.5", "--size", "8x8", "--spp", 4)
    assert np.array_equal(render(scene), expected)


def test_every_parameter_of_the_manual_is_an_attribute(scene):
    manual = (Path(__file__).parents[2] / "docs/building-scenes.md").read_text()
    for kind in ("object", "material", "texture", "light", "camera"):
        section = manual.split(f"## {kind.title()}s\n")[1].split("\n## ")[0]
        item, names = scene.add(kind), re.findall(r"^\| `(\w+)`", section, re.MULTILINE)
        assert set(names) == set(dir(item)) - set(dir(type(item)))
        for name in names:
            if name.endswith("cone_angle") or name == "ymag":
                item.type = "spot" if kind == "light" else "orthographic"
            value = getattr(item, name)
            setattr(item, name, value)
            assert np.array_equal(getattr(item, name), value)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda scene: scene.add_object(SQUARE[:, :2], TRIANGLES), r"positions.*\(4, 2\)"),
        (lambda scene: scene.add_object(SQUARE, [[0, 1, 4]]), "4"),
        (lambda scene: scene.add_object(SQUARE, [[0, 1, -1]]), "-1"),
        (lambda scene: scene.add_object(SQUARE, [[0, 1, 2.5]]), "whole"),
        (lambda scene: scene.add_object(SQUARE * np.nan, TRIANGLES), "position"),
        (lambda scene: scene.add_object(SQUARE, TRIANGLES, uvs=UVS[:3]), r"uvs.*\(4, 2\)"),
        (
            lambda scene: scene.add_object(
                SQUARE, TRIANGLES, material=[matte(scene, 1)], material_indices=[0, 1]
            ),
            "material_indices",
        ),
        (
            lambda scene: scene.add_object(
                SQUARE, TRIANGLES, material=[matte(scene, 1)], material_indices=[0, -1]
            ),
            "material_indices",
        ),
        (
            lambda scene: scene.add_object(SQUARE, TRIANGLES, material=matte(tessera.Scene(), 1)),
            "same scene",
        ),
        (lambda scene: scene.add_texture(np.zeros((2, 2, 3), int)), "int64"),
        (lambda scene: scene.add("material", roughnes=1), "roughness"),
        (lambda scene: scene.add("material", roughness=2), "roughness"),
        (lambda scene: scene.add("light", type="lamp"), "spot"),
        (lambda scene: scene.add("lamp"), "light"),
    ],
)
def test_mistakes_are_explained(scene, mistake, message):
    with pytest.raises(tessera.UsageError, match=message):
        mistake(scene)
