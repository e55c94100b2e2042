"""The script of the baking process: see bake.py. Each job is built in an empty file."""

import json
import math
import os
import sys
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

ATLAS = "(atlas)"
DEFAULT_NAME = "(default)"
MARGIN_PIXELS = 8
ISLAND_GAP = 0.006  # Of the atlas's edge.


def by_identifier(sockets: Any, identifier: str) -> Any:
    return next(socket for socket in sockets if socket.identifier == identifier)


def set_all(struct: Any, properties: dict[str, Any]) -> None:
    for name, value in properties.items():
        setattr(struct, name, value)


def add_object(data: Any) -> Any:
    added = bpy.data.objects.new("object", data)
    bpy.context.scene.collection.objects.link(added)
    return added


def new_image(width: int, height: int) -> Any:
    image = bpy.data.images.new("image", width, height, alpha=True, float_buffer=True, is_data=True)
    image.alpha_mode = "CHANNEL_PACKED"
    return image


def pixels_of(image: Any) -> Any:
    width, height = image.size
    rgba = np.empty(height * width * 4, np.float32)
    image.pixels.foreach_get(rgba)
    rgb = np.nan_to_num(rgba.reshape(height, width, 4)[..., :3])
    return rgb[..., :1] if (rgb == rgb[..., :1]).all() else rgb


def set_ramp(ramp: Any, about: dict[str, Any]) -> None:
    set_all(ramp, about["properties"])
    ramp.elements.remove(ramp.elements[1])
    ramp.elements[0].position, ramp.elements[0].color = about["stops"][0]
    for position, color in about["stops"][1:]:
        ramp.elements.new(position).color = color


def set_curves(mapping: Any, about: dict[str, Any]) -> None:
    set_all(mapping, about["properties"])
    for curve, points in zip(mapping.curves, about["curves"]):
        while len(curve.points) < len(points):
            curve.points.new(0, 0)
        for point, (x, y, handle) in zip(curve.points, points):
            point.location, point.handle_type = (x, y), handle
    mapping.update()


def apply_setting(node: Any, name: str, value: Any, arrays: Any) -> None:
    if name == "image":
        rgba = arrays[value]
        node.image = new_image(rgba.shape[1], rgba.shape[0])
        node.image.pixels.foreach_set(rgba.ravel())
    elif name == "texture_mapping":
        set_all(node.texture_mapping, value)
    elif name == "color_ramp":
        set_ramp(node.color_ramp, value)
    elif name == "mapping":
        set_curves(node.mapping, value)
    elif name == "object":
        node.object = add_object(None)
        node.object.matrix_world = Matrix(value)
    elif name in ("attribute_name", "layer_name"):
        setattr(node, name, f"attribute:{value}")
    elif name != "bordered":
        setattr(node, name, value)


def connect(tree: Any, nodes: list[Any], value: Any, socket: Any) -> None:
    if isinstance(value, dict):
        tree.links.new(by_identifier(nodes[value["node"]].outputs, value["output"]), socket)
    elif value is not None and socket.type == "VALUE":
        socket.default_value = np.mean(value)
    elif value is not None:
        socket.default_value = [*np.broadcast_to(value, 3), 1][: len(socket.default_value)]


def build_tree(owner: Any, job: dict[str, Any], arrays: Any, output_kind: str) -> Any:
    """Its surface emits the job's result."""
    if not owner.node_tree:
        owner.use_nodes = True
    tree = owner.node_tree
    tree.nodes.clear()
    nodes: list[Any] = []
    for about in job["nodes"]:
        node = tree.nodes.new("ShaderNode" + about["kind"])
        for name, value in about["settings"].items():
            apply_setting(node, name, value, arrays)
        for name, value in about["inputs"].items():
            connect(tree, nodes, value, by_identifier(node.inputs, name))
        nodes.append(node)
    emission = tree.nodes.new("ShaderNodeEmission")
    connect(tree, nodes, job["result"], emission.inputs["Color"])
    tree.links.new(emission.outputs[0], tree.nodes.new(output_kind).inputs["Surface"])
    return tree


def build_object(arrays: Any) -> Any:
    mesh = bpy.data.meshes.new("mesh")
    mesh.vertices.add(len(arrays["positions"]))
    mesh.loops.add(len(arrays["corner_vertices"]))
    mesh.polygons.add(len(arrays["face_starts"]))
    mesh.vertices.foreach_set("co", arrays["positions"].ravel())
    mesh.loops.foreach_set("vertex_index", arrays["corner_vertices"])
    mesh.polygons.foreach_set("loop_start", arrays["face_starts"])
    mesh.update(calc_edges=True)
    if "smooth" in arrays:
        mesh.polygons.foreach_set("use_smooth", arrays["smooth"])
    if "texture_space" in arrays:
        mesh.use_auto_texspace = False
        mesh.texspace_location, mesh.texspace_size = arrays["texture_space"]
    for key in arrays:
        kind, _, name = key.partition(":")
        if kind == "uv":
            layer = mesh.uv_layers.new(name=name or DEFAULT_NAME)
            layer.uv.foreach_set("vector", arrays[key].ravel())
            if not name:
                layer.active_render = True
        elif kind == "attribute":
            colors = mesh.attributes.new(key, "FLOAT_COLOR", "CORNER")
            colors.data.foreach_set("color", arrays[key].ravel())
    mesh.uv_layers.active = mesh.uv_layers.new(name=ATLAS)
    built = add_object(mesh)
    if "matrix" in arrays:
        built.matrix_world = Matrix(arrays["matrix"].tolist())
    bpy.context.view_layer.objects.active = built
    built.select_set(True)
    return built


def unwrap(job: dict[str, Any], arrays: Any, folder: Path) -> Any:
    mesh = build_object(arrays).data
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.uv.smart_project(island_margin=ISLAND_GAP, scale_to_bounds=True)
    bpy.ops.object.mode_set(mode="OBJECT")
    uvs = np.empty(2 * len(mesh.loops), np.float32)
    mesh.uv_layers[ATLAS].uv.foreach_get("vector", uvs)
    return uvs.reshape(-1, 2)


def surface(job: dict[str, Any], arrays: Any, folder: Path) -> Any:
    mesh = build_object(arrays).data
    mesh.uv_layers[ATLAS].uv.foreach_set("vector", arrays["atlas"].ravel())
    mesh.materials.append(bpy.data.materials.new("material"))
    mesh.materials[0].cycles.emission_sampling = "NONE"
    tree = build_tree(mesh.materials[0], job, arrays, "ShaderNodeOutputMaterial")
    target = tree.nodes.new("ShaderNodeTexImage")
    target.image = new_image(*job["size"])
    tree.nodes.active = target
    bpy.ops.object.bake(type="EMIT", margin=MARGIN_PIXELS, margin_type="EXTEND")
    return pixels_of(target.image)


def render_world(job: dict[str, Any], arrays: Any, folder: Path) -> Any:
    scene = bpy.context.scene
    scene.world = bpy.data.worlds.new("world")
    scene.world.cycles.sampling_method = "NONE"
    build_tree(scene.world, job, arrays, "ShaderNodeOutputWorld")
    scene.render.resolution_x, scene.render.resolution_y = job["size"]
    scene.render.image_settings.file_format = "OPEN_EXR"
    scene.render.image_settings.color_depth = "32"
    scene.render.image_settings.exr_codec = "NONE"
    scene.render.filepath = str(folder / "world.exr")
    bpy.ops.render.render(write_still=True)
    return pixels_of(bpy.data.images.load(scene.render.filepath))


def add_camera(direction: list[float]) -> Any:
    camera = bpy.context.scene.camera = add_object(bpy.data.cameras.new("camera"))
    camera.rotation_euler = Vector(direction).to_track_quat("-Z", "Y").to_euler()
    return camera.data


def panorama(job: dict[str, Any], arrays: Any, folder: Path) -> Any:
    set_all(add_camera([0, 1, 0]), {"type": "PANO", "panorama_type": "EQUIRECTANGULAR"})
    return render_world(job, arrays, folder)


def close_up(job: dict[str, Any], arrays: Any, folder: Path) -> Any:
    camera = add_camera(job["direction"])
    camera.lens = camera.sensor_width / (2 * math.tan(job["angle"] / 2))
    return render_world(job, arrays, folder)


def clear() -> None:
    data = bpy.data
    kinds = (data.objects, data.meshes, data.materials, data.images, data.worlds, data.cameras)
    data.batch_remove([block for kind in kinds for block in kind])


def main() -> None:
    tasks = {task.__name__: task for task in (unwrap, surface, panorama, close_up)}
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    scene.render.engine = "CYCLES"
    scene.cycles.samples = 1
    scene.cycles.filter_width = 0.01
    scene.cycles.use_denoising = scene.cycles.use_adaptive_sampling = False
    for line in sys.stdin:
        folder = Path(json.loads(line))
        job = json.loads((folder / "job.json").read_text())
        with np.load(folder / "arrays.npz") as arrays:
            np.save(folder / "result.npy", tasks[job["task"]](job, arrays, folder))
        os.write(int(sys.argv[-1]), b"\n")
        clear()


if __name__ == "__main__":
    main()
