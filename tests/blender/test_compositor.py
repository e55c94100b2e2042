"""Blender's compositor, on the files of `tessera render`."""

import json
import os
import subprocess
from pathlib import Path

import bpy
import numpy as np
import pytest
from stage import assign, read_exr, render

pytestmark = pytest.mark.skipif(bpy.app.version < (5, 0), reason="its compositor has another API")

LAYERS = "depth,normal,albedo,crypto,lights,diffuse,specular,transmission,emission,volume,motion"


@pytest.fixture
def tree(scene):
    medley = Path(__file__).parents[1] / "data/medley.gltf"
    options = f"--size 64x48 --spp 4 --fog 0.05 --aov {LAYERS} -q -o layers.exr"
    subprocess.run([os.environ["TESSERA"], "render", medley, *options.split()], check=True)
    scene.compositing_node_group = made = bpy.data.node_groups.new("Layers", "CompositorNodeTree")
    made.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
    made.nodes.new("NodeGroupOutput")
    return made


def composite(tree, socket):
    tree.links.new(socket, tree.nodes["Group Output"].inputs[0])
    return render("CYCLES")


def test_every_layer_arrives(tree):
    channels, _ = read_exr("layers.exr")
    node = assign(
        tree.nodes.new("CompositorNodeImage"),
        image=bpy.data.images.load(os.path.abspath("layers.exr")),
    )
    layers = {name.partition(".")[0] for name in channels if "." in name}
    assert len(layers) > 12
    for layer in layers:
        first = next(channels[name] for part in "RXr" if (name := f"{layer}.{part}") in channels)
        assert np.array_equal(composite(tree, node.outputs[layer])[..., 0], first), layer


def test_a_matte_is_picked_by_name(tree):
    channels, header = read_exr("layers.exr")
    node = tree.nodes.new("CompositorNodeCryptomatteV2")
    assign(node, source="IMAGE", image=bpy.data.images.load(os.path.abspath("layers.exr")))
    (key,) = (key for key, value in header.items() if str(value) == "CryptoMaterial")
    names = json.loads(header[key.replace("/name", "/manifest")])
    assign(node, layer_name="CryptoMaterial", matte_id=next(iter(names)))
    one = composite(tree, node.outputs["Matte"])[..., 0]
    node.matte_id = ",".join(names)
    every = composite(tree, node.outputs["Matte"])[..., 0]
    assert 0 < one.sum() < every.sum()
    assert every[channels["CryptoMaterial00.R"] != 0].mean() > 0.9
