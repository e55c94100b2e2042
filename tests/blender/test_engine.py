"""Final renders: passes, the film, settings, animations and failures."""

import json
import os
import struct
import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np
import pytest
from stage import (
    N,
    animate,
    assign,
    blocks,
    floor,
    light,
    material,
    matte,
    read_exr,
    render,
    render_passes,
    shape,
    world,
)


@pytest.fixture(autouse=True)
def cube():
    floor()
    world((0.2, 0.2, 0.3))
    light("POINT", (-2, -1, 3), energy=300, shadow_soft_size=0.3)
    return shape("cube", matte((0.8, 0.3, 0.2), "Clay"), "Cube", size=1.5, location=(0, 0, 0.8))


@pytest.fixture
def reports(addon, monkeypatch):
    """Those of the library, for each render."""
    taken = []
    monkeypatch.setattr(
        addon.status.status, "take_figures", lambda image: taken.append(image.report)
    )
    return taken


def test_data_passes_are_those_of_cycles(scene, cube):
    names = "z mist normal vector object_index material_index diffuse_color".split()
    assign(scene.view_layers[0], **{f"use_pass_{name}": True for name in names})
    cube.pass_index, cube.data.materials[0].pass_index = 7, 3
    animate(cube, "location", (-0.3, 0, 0.8), (0, 0, 0.8), (0.1, 0, 1.2))
    (ours, _), (theirs, _) = render_passes(), render_passes("CYCLES")
    assert len(ours) == len(names) + 1
    for name in ours.keys() - {"Combined"}:
        is_close = np.isclose(ours[name], theirs[name], rtol=0.02, atol=0.03).all(-1)
        is_cube = theirs["Combined"][..., 0] > 1.5 * theirs["Combined"][..., 2]
        assert is_close.mean() > 0.9 and is_close[is_cube].mean() > 0.7, name


def test_cryptomatte_is_that_of_cycles(scene):
    assign(
        scene.view_layers[0], use_pass_cryptomatte_object=True, use_pass_cryptomatte_material=True
    )
    (ours, header), (theirs, _) = render_passes(), render_passes("CYCLES")
    for kind, name in (("Object", "Cube"), ("Material", "Clay")):
        (key,) = (key for key, value in header.items() if str(value) == f"ViewLayer.Crypto{kind}")
        manifest = json.loads(header[key.replace("/name", "/manifest")])
        (id,) = struct.unpack(">f", bytes.fromhex(manifest[name]))
        ranks = (passes[f"Crypto{kind}00"] for passes in (ours, theirs))
        our_matte, their_matte = (((x[..., ::2] == id) * x[..., 1::2]).sum(-1) for x in ranks)
        assert their_matte.sum() > 100 and np.abs(our_matte - their_matte).max() < 0.2


def test_light_passes_sum_to_the_picture(addon, scene):
    layer = scene.view_layers[0]
    for owner, group in ((scene.world, "Sky"), (bpy.data.objects["Point"], "Lamp")):
        owner.lightgroup = layer.lightgroups.add(name=group).name
    layer.use_pass_emit = layer.tessera.use_pass_diffuse = True
    scene.camera.data.lens = 15
    (ours, _), (theirs, _) = render_passes(), render_passes("CYCLES")
    emission = "Emission" if "Emission" in ours else "Emit"
    for a, b in (("Combined_Sky", "Combined_Lamp"), ("Diffuse", emission)):
        assert ours[a] + ours[b] == pytest.approx(ours["Combined"][..., :3], rel=1e-4, abs=1e-5)
        assert ours[b].any()
    assert blocks(ours["Combined_Sky"]) == pytest.approx(blocks(theirs["Combined_Sky"]), rel=0.05)


def test_a_border_has_the_bits_of_the_whole(scene):
    whole = render()
    border = dict(border_min_x=0.26, border_max_x=0.8, border_min_y=0.1, border_max_y=0.55)
    assign(scene.render, use_border=True, use_crop_to_border=True, **border)
    assert np.array_equal(render(), whole[48 - 26 : 48 - 4, 16:51])


def test_denoising(scene, notes):
    scene.cycles.samples = 512
    clean = render()
    scene.cycles.samples = 2
    noisy = render()
    scene.cycles.use_denoising = True
    denoised = render()
    if "needs Intel Open Image Denoise" in notes() and not os.environ.get("CI"):
        pytest.skip("the denoiser is missing")
    assert np.median(np.abs(denoised - clean)[..., :3]) < 0.5 * np.median(
        np.abs(noisy - clean)[..., :3]
    )


def test_without_a_denoiser_the_picture_comes_with_a_note(scene, notes, monkeypatch):
    scene.cycles.samples = 2
    noisy = render()
    monkeypatch.setenv("TESSERA_DENOISER", "/nowhere")
    scene.cycles.use_denoising = True
    assert np.array_equal(render(), noisy)
    assert "The picture is not denoised" in notes()


def test_settings_are_those_of_cycles_until_the_user_sets_some(scene, reports):
    assign(scene.cycles, samples=5, max_bounces=0)
    direct = render()
    assert reports[-1]["spp"] == 5
    assign(scene.cycles, samples=9, max_bounces=4)
    assert render().sum() > 1.005 * direct.sum()
    assign(scene.tessera, samples=5, bounces=1)
    assert np.array_equal(render(), direct)


def test_frames_of_an_animation_equal_stills(scene, cube):
    animate(cube, "location", (-1, 0, 0.8), (0, 0, 0.8), (1, 0, 0.8))
    scene.cycles.samples = 4
    assign(scene, frame_start=0, frame_end=2)
    assign(scene.render, engine="TESSERA", filepath=os.path.abspath("frame#"))
    bpy.ops.render.render(animation=True)
    frames = [read_exr(f"frame{number}.exr")[0]["R"] for number in range(3)]
    assert not np.array_equal(frames[0], frames[2])
    scene.frame_set(2)
    assert np.array_equal(render()[..., 0], frames[2])


def test_cancelling_keeps_the_picture_so_far(addon, scene, monkeypatch, reports):
    class Impatient:
        """An engine whose user presses Escape on seeing samples. `bpy` has no keyboard."""

        def __init__(self, engine):
            self.engine, self.updates = engine, 0

        def __getattr__(self, name):
            return getattr(self.engine, name)

        def update_stats(self, _, text):
            self.updates += text.startswith("Sample") and not text.startswith("Sample 0/")

        def test_break(self):
            return self.updates > 0

    final = addon.final.FinalRender
    monkeypatch.setattr(
        addon.engine, "FinalRender", lambda engine, depsgraph: final(Impatient(engine), depsgraph)
    )
    scene.cycles.samples = 1 << 20
    assert render()[..., :3].all()
    assert 0 < reports[-1]["spp"] < 1 << 20


def saved_state(scene):
    kinds = [getattr(bpy.data, name) for name in dir(bpy.data)]
    blocks = [
        block for kind in kinds if isinstance(kind, bpy.types.bpy_prop_collection) for block in kind
    ]
    trees = [material.node_tree for material in bpy.data.materials]
    return (
        {repr(block) for block in blocks if block.name != "Render Result"},
        [(len(tree.nodes), len(tree.links)) for tree in trees],
        [(len(mesh.uv_layers), len(mesh.attributes)) for mesh in bpy.data.meshes],
        (scene.frame_current, scene.frame_subframe, bpy.context.selected_objects),
    )


def test_a_crashing_driver_is_an_error_that_changes_nothing(scene, cube, monkeypatch):
    cube.data.materials[0] = material(N("BsdfDiffuse", Color=N("TexVoronoi", "Color")))
    animate(cube, "location", (-1, 0, 0.8), (0, 0, 0.8), (1, 0, 0.8))
    scene.render.use_motion_blur = True
    before = saved_state(scene)
    with monkeypatch.context() as patch, pytest.raises(RuntimeError, match="Tessera: .*crash"):
        patch.setenv("OPENCL_LAYERS", os.environ["FAULT_LAYER"])
        patch.setenv("FAULT", "crash")
        patch.setenv("FAULT_CALL", "clEnqueueNDRangeKernel")
        render()
    assert saved_state(scene) == before
    assert render()[..., :3].all()
    assert saved_state(scene) == before


def test_a_saved_file_renders_in_a_new_process(scene):
    scene.cycles.samples = 2
    expected = render()
    bpy.ops.wm.save_userpref()
    bpy.ops.wm.save_as_mainfile(filepath=os.path.abspath("scene.blend"))
    Path("picture.exr").unlink()
    script = """
import bpy, os
bpy.ops.wm.read_userpref()
bpy.ops.wm.open_mainfile(filepath="scene.blend")
bpy.ops.render.render(write_still=True)
if bpy.app.version < (5, 0):
    os._exit(0)  # That module crashes at its exit, with any engine.
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert np.array_equal(read_exr("picture.exr")[0]["G"], expected[..., 1])


class Layout:
    """Stands for any part of a panel, and collects the texts."""

    def __init__(self):
        self.texts = []

    def prop(self, owner, name, text=""):
        self.texts.append(text or owner.bl_rna.properties[name].name)

    def __getattr__(self, name):
        assert name in bpy.types.UILayout.bl_rna.functions

        def add(*arguments, text="", **keywords):
            self.texts.append(text)
            return self

        return add


def test_panels_show_devices_and_notes(addon, scene, cube):
    cube.is_holdout = True
    render()
    layout = Layout()
    context = type("Context", (), dict(scene=scene, view_layer=scene.view_layers[0], object=cube))
    context.region, context.preferences = (
        type("Region", (), {"width": 2000}),
        bpy.context.preferences,
    )
    for panel in addon.panels._Panel.__subclasses__():
        type("Panel", (), {"layout": layout, "column": panel.column, "draw": panel.draw})().draw(
            context
        )
    assert {"100.0%", "Samples (64)", 'Object "Cube": Holdout is left out'} <= set(layout.texts)
