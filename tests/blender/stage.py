"""Building scenes by script, rendering them, and comparing the pictures."""

import os
import sys
from pathlib import Path

import bpy
import numpy as np
import OpenEXR
from mathutils import Vector

BLOCK = 8


def install(path):
    """As a user does, from the zip. Returns the add-on's module."""
    bpy.ops.extensions.package_install_files(
        filepath=path, repo="user_default", enable_on_install=True
    )
    return sys.modules["bl_ext.user_default.tessera"]


def set_up():
    scene = bpy.context.scene
    render, cycles = scene.render, scene.cycles
    render.resolution_x, render.resolution_y = 64, 48
    render.image_settings.file_format, render.image_settings.color_depth = "OPEN_EXR", "32"
    cycles.samples = 64
    cycles.use_adaptive_sampling = cycles.use_denoising = False
    cycles.sample_clamp_indirect = cycles.blur_glossy = 0
    cycles.diffuse_bounces = cycles.glossy_bounces = cycles.volume_bounces = cycles.max_bounces
    scene.tessera.baked_size = 256
    scene.world = bpy.data.worlds.new("World")
    tree_of(scene.world).nodes["Background"].inputs["Color"].default_value = (0, 0, 0, 1)
    scene.camera = place(bpy.data.cameras.new("Camera"), (2, -5, 3))
    return scene


def tree_of(owner):
    if bpy.app.version < (5, 0) or isinstance(owner, bpy.types.Light):
        owner.use_nodes = True
    return owner.node_tree


def assign(struct, **values):
    for name, value in values.items():
        setattr(struct, name, value)
    return struct


def place(data, location, target=(0, 0, 0)):
    placed = bpy.data.objects.new(data.name, data)
    bpy.context.scene.collection.objects.link(placed)
    placed.location = location
    placed.rotation_euler = (Vector(target) - placed.location).to_track_quat("-Z", "Y").to_euler()
    return placed


def light(kind, location, target=(0, 0, 0), **values):
    return place(assign(bpy.data.lights.new(kind.title(), kind), **values), location, target)


def shape(kind, material=None, name=None, **arguments):
    getattr(bpy.ops.mesh, f"primitive_{kind}_add")(**arguments)
    made = bpy.context.object
    made.name = name or made.name
    if "sphere" in kind or kind == "monkey":
        made.data.shade_smooth()
    if material:
        made.data.materials.append(material)
    return made


class N:
    """A node to be made. Capitalised keywords and `_0`, `_1` are inputs; the rest are settings."""

    def __init__(self, kind, output=0, **values):
        self.kind, self.output, self.values = kind, output, values

    def make(self, tree):
        node = tree.nodes.new(
            self.kind if self.kind.startswith("Node") else f"ShaderNode{self.kind}"
        )
        for name, value in self.values.items():
            if name == "then":
                value(node)
            elif name[0].islower():
                setattr(node, name, value)
            else:
                inputs = [socket for socket in node.inputs if socket.enabled]
                by_name = {s.name: s for s in inputs} | {s.identifier: s for s in inputs}
                socket = (
                    inputs[int(name[1:])] if name[0] == "_" else by_name[name.replace("_", " ")]
                )
                feed(tree, value, socket)
        outputs = [socket for socket in node.outputs if socket.enabled]
        return outputs[self.output] if isinstance(self.output, int) else node.outputs[self.output]


def feed(tree, value, socket):
    if isinstance(value, N):
        tree.links.new(value.make(tree), socket)
    elif socket.type == "RGBA":
        socket.default_value = (*np.broadcast_to(value, 3), 1)
    else:
        socket.default_value = value


def shade(owner, **sockets):
    tree = tree_of(owner)
    output = tree.get_output_node("ALL")
    for link in list(tree.links):
        tree.links.remove(link)
    for name, value in sockets.items():
        if value:
            feed(tree, value, output.inputs[name])
    return owner


def material(surface, name="Material", **sockets):
    return shade(bpy.data.materials.new(name), Surface=surface, **sockets)


def matte(color, name="Matte"):
    return material(N("BsdfDiffuse", Color=color), name)


def world(color, strength=1):
    shade(bpy.context.scene.world, Surface=N("Background", Color=color, Strength=strength))


def floor(color=0.5):
    return shape("plane", matte(color, "Floor"), "Floor", size=40)


def image(function, size=(32, 32), space="sRGB", is_float=False):
    """`function` gives red, green, blue and perhaps alpha from u and v."""
    u, v = np.meshgrid(*((np.arange(count) + 0.5) / count for count in size))
    rgba = np.dstack(np.broadcast_arrays(*function(u, v), np.ones_like(u))[:4])
    made = bpy.data.images.new("Image", *size, alpha=True, float_buffer=is_float)
    if not is_float or space == "Non-Color":
        made.colorspace_settings.name = space
    made.pixels.foreach_set(rgba.astype(np.float32).ravel())
    return made


def animate(owner, name, *values):
    """Evenly, through the frames 0, 1 and 2."""
    bpy.context.preferences.edit.keyframe_new_interpolation_type = "LINEAR"
    for frame, value in enumerate(values):
        setattr(owner, name, value)
        owner.keyframe_insert(name, frame=frame)
    bpy.context.scene.frame_set(1)


def read_exr(path):
    """Channels by name, in rows from the top; and the header."""
    file = OpenEXR.File(str(path), separate_channels=True)
    channels = {name: got.pixels for part in file.parts for name, got in part.channels.items()}
    return channels, dict(file.header())


def render(engine="TESSERA"):
    scene = bpy.context.scene
    scene.render.engine, scene.render.filepath = engine, os.path.abspath("picture.exr")
    scene.render.image_settings.color_mode = "RGBA"
    Path(scene.render.filepath).unlink(missing_ok=True)
    bpy.ops.render.render(write_still=True)
    channels, _ = read_exr(scene.render.filepath)
    return np.dstack([channels[name] for name in "RGBA"])


def render_passes(engine="TESSERA"):
    """Each pass's channels by its name; and the file's header."""
    scene = bpy.context.scene
    if bpy.app.version >= (5, 0):
        scene.render.image_settings.media_type = "MULTI_LAYER_IMAGE"
    assign(scene.render.image_settings, file_format="OPEN_EXR_MULTILAYER", color_depth="32")
    scene.render.engine, scene.render.filepath = engine, os.path.abspath("passes.exr")
    bpy.ops.render.render(write_still=True)
    channels, header = read_exr(scene.render.filepath)
    passes = {}
    for name in sorted(channels, key=lambda name: "RGBAXYZW".index(name[-1].upper())):
        passes.setdefault(name.split(".")[1], []).append(channels[name])
    return {name: np.dstack(parts) for name, parts in passes.items()}, header


def blocks(picture, edge=BLOCK):
    height, width, channels = picture.shape
    return picture.reshape(height // edge, edge, width // edge, edge, channels).mean((1, 3))


def differences(ours, theirs):
    """For each block, the relative difference of its worst colour channel.

    Blocks that are nearly black in both do not count, so that no median passes by those.
    """
    a, b = blocks(ours[..., :3]), blocks(theirs[..., :3])
    dark = 0.02 * b.mean()
    is_lit = np.maximum(a, b).max(-1) > dark
    assert is_lit.sum() >= 4
    return (np.abs(a - b) / np.maximum(b, np.maximum(0.1 * b.max(-1, keepdims=True), dark))).max(
        -1
    )[is_lit]


def save_pair(folder, ours, theirs, figures):
    name = os.environ["PYTEST_CURRENT_TEST"].split("::")[1].rpartition(" ")[0]
    pair = np.uint8(255 * np.hstack([ours, theirs])[..., :3].clip(0, 1) ** (1 / 2.2))
    header = f"P6 {pair.shape[1]} {pair.shape[0]} 255\n"
    (folder / f"{name}.ppm").write_bytes(header.encode() + pair.tobytes())
    with open(folder / "differences.tsv", "a") as table:
        print(name, *(f"{figure:.3f}" for figure in figures), sep="\t", file=table)


def assert_like_cycles(median=0.05, nearly_all=0.15, unlike=None):
    """`unlike` is the picture without what is tested. What that changes must be right, too."""
    ours, theirs = render(), render("CYCLES")
    found = differences(ours, theirs)
    figures = (float(np.median(found)), float(np.quantile(found, 0.9)))
    if folder := os.environ.get("TESSERA_PICTURES"):
        save_pair(Path(folder), ours, theirs, figures)
    assert figures[0] < median and figures[1] < nearly_all, figures
    assert np.abs(blocks(ours[..., 3:]) - blocks(theirs[..., 3:])).max() < 0.06
    if unlike is not None:
        missed, change = (np.abs(blocks(picture - theirs, 4)).sum() for picture in (ours, unlike))
        assert missed < 0.5 * change
    return ours, theirs
