"""Cameras, geometry, motion and visibility, beside Cycles."""

import math

import bpy
import numpy as np
import pytest
from stage import (
    N,
    animate,
    assert_like_cycles,
    assign,
    floor,
    image,
    light,
    material,
    matte,
    place,
    render,
    shade,
    shape,
    world,
)

CAMERAS = {
    "wide": dict(lens=20),
    "shift": dict(lens=30, shift_x=0.15, shift_y=-0.1),
    "vertical sensor": dict(sensor_fit="VERTICAL", sensor_height=30, shift_x=0.2),
    "orthographic": dict(type="ORTHO", ortho_scale=5, shift_x=-0.1, shift_y=0.1),
    "clipped": dict(clip_start=5.4, clip_end=7.5),
    "panorama": dict(type="PANO", panorama_type="EQUIRECTANGULAR"),
}


@pytest.fixture
def cube():
    """On a floor whose colours tell each place from the next."""
    chart = image(
        lambda u, v: (0.5 + 0.4 * np.sin(60 * u), 0.5 + 0.4 * np.sin(50 * v), u), (256, 256)
    )
    shape("plane", material(N("BsdfDiffuse", Color=N("TexImage", image=chart))), "Floor", size=20)
    world((0.3, 0.3, 0.4))
    light("SUN", (-2, -1, 3), energy=3, angle=0.1)
    return shape("cube", matte((0.9, 0.1, 0.1)), size=1, location=(0, 0, 0.6))


@pytest.mark.parametrize("name", CAMERAS)
def test_camera(scene, cube, name):
    assign(scene.camera.data, **CAMERAS[name])
    assert_like_cycles(nearly_all=0.05)


def test_upright_picture_with_shift(scene, cube):
    assign(scene.render, resolution_x=80, resolution_y=128, resolution_percentage=50)
    assign(scene.camera.data, shift_x=0.1, shift_y=0.1)
    assert_like_cycles(nearly_all=0.05)


def test_depth_of_field(scene, cube):
    sharp = render()
    near = place(bpy.data.cameras.new("Target"), (1, -2.5, 1.5))
    assign(scene.camera.data.dof, use_dof=True, aperture_fstop=0.04, focus_object=near)
    assert_like_cycles(nearly_all=0.06, unlike=sharp)


@pytest.mark.parametrize("what", ["object", "camera", "shape key", "from the frame on"])
def test_motion_blur(scene, cube, what):
    if what == "camera":
        animate(scene.camera, "location", (1, -5, 3), (2, -5, 3), (3, -5, 3))
    elif what == "shape key":
        _, key = cube.shape_key_add(), cube.shape_key_add()
        for point in key.data[4:]:
            point.co.x += 3
        animate(key, "value", 0, 0.5, 1)
    else:
        animate(cube, "location", (-2, 0, 0.6), (0, 0, 0.6), (2, 0, 0.6))
    sharp = render()
    position = "START" if what == "from the frame on" else "CENTER"
    assign(
        scene.render, use_motion_blur=True, motion_blur_shutter=0.9, motion_blur_position=position
    )
    assert_like_cycles(nearly_all=0.06, unlike=sharp)
    assert (scene.frame_current, scene.frame_subframe) == (1, 0)


def test_modifiers_text_and_mirrored_scale(cube):
    cube.modifiers.new("Round", "SUBSURF").render_levels = 2
    cube.modifiers.new("Row", "ARRAY").count = 3
    cube.scale = (-0.8, 1, 1.2)
    text = assign(bpy.data.curves.new("Text", "FONT"), body="Hi", size=2, extrude=0.1)
    place(text, (0.5, -1, 0.2), (0.5, -1, 0))
    shape("cube", name="Hidden", size=3).hide_render = True
    assert_like_cycles(nearly_all=0.05)


def test_instances_of_collections_vertices_and_geometry_nodes(scene, cube):
    pile = bpy.data.collections.new("Pile")
    pile.objects.link(cube)
    bpy.ops.object.collection_instance_add(collection="Pile", location=(1.5, 1, 0))
    grid = assign(shape("plane", size=1, location=(-1.5, 0, 0.3)), instance_type="VERTS")
    shape("ico_sphere", matte((0.1, 0.9, 0.1)), radius=0.3).parent = grid
    tree = bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = (
        "NodeGroupInput",
        "GeometryNodeInstanceOnPoints",
        "NodeGroupOutput",
        "GeometryNodeMeshCube",
    )
    source, scatter, result, box = map(tree.nodes.new, kinds)
    box.inputs["Size"].default_value = (0.4, 0.4, 0.8)
    tree.links.new(source.outputs[0], scatter.inputs["Points"])
    tree.links.new(box.outputs[0], scatter.inputs["Instance"])
    tree.links.new(scatter.outputs[0], result.inputs[0])
    shape("plane", size=1, location=(1, -1.5, 0.5)).modifiers.new(
        "Scatter", "NODES"
    ).node_group = tree
    assert_like_cycles(nearly_all=0.05)


@pytest.mark.parametrize("rays", ["camera", "shadow diffuse", "glossy transmission"])
def test_ray_visibility(cube, rays):
    mirror = material(N("BsdfAnisotropic", Roughness=0))
    shape("plane", mirror, size=4, location=(0, 1, 1), rotation=(math.pi / 2, 0, 0))
    bpy.data.lights["Sun"].angle = 1.2  # Or Cycles has fireflies for the mirror's caustic.
    seen = render()
    assign(cube, **{f"visible_{name}": False for name in rays.split()})
    assert_like_cycles(unlike=seen)


def test_shadow_catcher_on_transparent_film(scene, cube):
    bpy.data.objects.remove(bpy.data.objects["Floor"])
    floor().is_shadow_catcher = scene.render.film_transparent = True
    scene.camera.data.lens = 90
    ours, _ = assert_like_cycles()
    is_shadow = (ours[..., 3] > 0.4) & (ours[..., :3].max(-1) < 0.01)
    assert is_shadow.mean() > 0.02 and ours[0, 0, 3] < 0.03


@pytest.mark.skipif(bpy.app.version < (4, 4), reason="its module has no OpenVDB")
def test_volume_object(addon, cube):
    bpy.data.objects.remove(cube)
    vdb = addon.sync.volumes._openvdb()
    x, y, z = np.mgrid[:16, :12, :10] / 15
    grid = vdb.FloatGrid()
    grid.name, grid.transform = "density", vdb.createLinearTransform(0.1)
    grid.copyFromArray((4 * x * (z > y)).astype(np.float32))
    vdb.write("smoke.vdb", grids=[grid])
    clear = render()
    volume = assign(bpy.data.volumes.new("Smoke"), filepath=bpy.path.abspath("smoke.vdb"))
    volume.materials.append(
        material(None, Volume=N("VolumePrincipled", Color=(0.8, 0.5, 0.2), Density=2))
    )
    assign(place(volume, (-1, -0.5, 0.2)), rotation_euler=(0, 0, 0.3), scale=(1.5,) * 3)
    assert_like_cycles(unlike=clear)


def test_fog_of_the_world_is_noted(scene, cube, notes):
    clear = render()
    shade(
        scene.world,
        Volume=N("VolumeAbsorption", Color=0, Density=0.5),
        Surface=N("Background", Color=(0.3, 0.3, 0.4)),
    )
    assert render()[..., :3].mean() < 0.9 * clear[..., :3].mean()
    assert 'World "World": its volume ends around the scene' in notes()
