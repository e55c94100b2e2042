"""The viewport's updates, driven by a dependency graph's own. `bpy` has no window to draw in."""

import time
from types import SimpleNamespace

import bpy
import numpy as np
import pytest
from stage import N, assign, blocks, floor, image, light, material, matte, render, shape, world

SIZE = (64, 48)


class Window:
    def __init__(self, addon, monkeypatch):
        self.viewport = addon.viewport.Viewport()
        self.sent = []
        handle = addon.tessera._item.SceneHandle
        edit = handle.edit

        def record(scene, verb, *arguments):
            if verb == "set":
                self.sent.append(arguments[1].decode())
            elif verb != "add" and arguments[1] is not None:
                self.sent.append(verb)
            return edit(scene, verb, *arguments)

        monkeypatch.setattr(handle, "edit", record)
        self.viewport.update(bpy.context.evaluated_depsgraph_get(), None)

    def on_update(self, scene, depsgraph):
        self.viewport.update(depsgraph, None)

    def picture(self):
        """Also gives what had to be sent for it."""
        self.sent.clear()
        bpy.app.handlers.depsgraph_update_post.append(self.on_update)
        depsgraph = bpy.context.evaluated_depsgraph_get()
        bpy.app.handlers.depsgraph_update_post.remove(self.on_update)
        sent, camera = [name for name in self.sent if name != "mesh"], bpy.context.scene.camera
        projection = camera.calc_matrix_camera(depsgraph, x=SIZE[0], y=SIZE[1])
        view = SimpleNamespace(view_matrix=camera.matrix_world.inverted(), window_matrix=projection)
        self.viewport.aim(depsgraph, view, SIZE, None)
        refinement = self.viewport.refinement
        while (
            not (frame := refinement.frame)
            or not frame.is_final
            or frame.request != refinement._request
        ):
            assert not refinement.text.startswith("Error")
            time.sleep(0.01)
        return frame.rgba, sent


@pytest.fixture
def cube(scene):
    floor()
    world((0.2, 0.2, 0.3))
    light("POINT", (-2, -1, 3), energy=300, shadow_soft_size=0)
    scene.cycles.preview_samples = scene.cycles.samples = 32
    painted = N(
        "BsdfPrincipled",
        name="Paint",
        Base_Color=N("TexImage", image=image(lambda u, v: (u, v, 0))),
    )
    return shape("cube", material(painted, "Painted"), "Cube", size=1.5, location=(0, 0, 0.8))


def stretch(cube):
    cube.data.vertices[1].co.z += 1
    cube.data.update()


def repaint(cube):
    picture = bpy.data.images["Image"]
    picture.pixels.foreach_set(np.ones(len(picture.pixels), np.float32))
    picture.update_tag()


def set_metallic(cube):
    bpy.data.materials["Painted"].node_tree.nodes["Paint"].inputs["Metallic"].default_value = 1


# An edit, and all that it may send.
EDITS = {
    "camera": (lambda _: assign(bpy.context.scene.camera.data, lens=25), []),
    "move": (lambda cube: assign(cube, location=(1, 0, 0.8)), ["transform"]),
    "light": (lambda _: assign(bpy.data.lights["Point"], energy=900), ["intensity"]),
    "world": (lambda _: world((1, 0.2, 0.2)), ["color"]),
    "material": (set_metallic, ["metallic"]),
    "vertex": (stretch, ["set_geometry"]),
    "image": (repaint, None),
    "removal": (lambda cube: bpy.data.objects.remove(cube), None),
    "addition": (lambda _: shape("cone", matte((0, 0, 1)), location=(1.5, 0, 1)), None),
}


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_sends_only_itself_and_gives_the_final_picture(addon, cube, monkeypatch, name):
    edit, allowed = EDITS[name]
    window = Window(addon, monkeypatch)
    before, _ = window.picture()
    edit(cube)
    after, sent = window.picture()
    window.viewport.refinement.close()
    assert allowed in (None, sent)
    final = render()
    assert blocks(after) == pytest.approx(blocks(final), rel=0.03, abs=0.003)
    assert blocks(before) != pytest.approx(blocks(final), rel=0.1, abs=0.01)
