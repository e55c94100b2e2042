"""Cycles, through Blender's module. A render's time is less that of one with one sample."""

import math
import time
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from cloud import read_cloud
from gltf import Document, read_material
from job import Camera, Job, Shot, serve
from mathutils import Matrix, Vector


def z_up(point: list[float]) -> Any:
    return Vector((point[0], -point[2], point[1]))


def add_camera(scene: Any, job: Job) -> None:
    lens = bpy.data.cameras.new("benchmark")
    lens.sensor_fit, lens.clip_start = "VERTICAL", 1e-4
    lens.angle_y = math.radians(job.fov_degrees)
    back = (z_up(job.eye) - z_up(job.target)).normalized()
    right = z_up(job.up).cross(back).normalized()
    turn = Matrix((right, back.cross(right), back)).transposed().to_4x4()
    scene.camera = bpy.data.objects.new("benchmark", lens)
    scene.camera.matrix_world = Matrix.Translation(z_up(job.eye)) @ turn
    scene.collection.objects.link(scene.camera)


def add_sky(scene: Any, job: Job) -> None:
    scene.world = bpy.data.worlds.new("sky")
    nodes, links = scene.world.node_tree.nodes, scene.world.node_tree.links
    color = nodes["Background"].inputs["Color"]
    color.default_value = (job.sky, job.sky, job.sky, 1)
    if job.sky_map:
        image = nodes.new("ShaderNodeTexEnvironment")
        image.image = bpy.data.images.load(job.sky_map)
        image.texture_mapping.rotation = (0, 0, -math.pi / 2)
        links.new(image.outputs["Color"], color)


def match_materials(job: Job) -> None:
    """The importer gives matte surfaces a costlier shader."""
    for source in Document(Path(job.scene)).json["materials"]:
        material, tree = read_material(source), bpy.data.materials.get(source["name"])
        if not tree:
            continue
        nodes, links = tree.node_tree.nodes, tree.node_tree.links
        principled = nodes["Principled BSDF"]
        surface = nodes["Material Output"].inputs["Surface"]
        if not (material.sheen or material.glossy or material.cut_out or any(material.emission)):
            matte, color = nodes.new("ShaderNodeBsdfDiffuse"), principled.inputs["Base Color"]
            matte.inputs["Color"].default_value = color.default_value
            for link in color.links:
                links.new(link.from_socket, matte.inputs["Color"])
            links.new(matte.outputs[0], surface)


def fill_with_medium(item: Any, density: float | None) -> None:
    """Without a density it takes the item's grid."""
    material = bpy.data.materials.new("medium")
    nodes, links = material.node_tree.nodes, material.node_tree.links
    nodes.remove(nodes["Principled BSDF"])
    scatter = nodes.new("ShaderNodeVolumeScatter")
    scatter.inputs["Color"].default_value = (1, 1, 1, 1)
    if density is None:
        links.new(nodes.new("ShaderNodeVolumeInfo").outputs["Density"], scatter.inputs["Density"])
    else:
        scatter.inputs["Density"].default_value = density
    links.new(scatter.outputs[0], nodes["Material Output"].inputs["Volume"])
    item.data.materials.append(material)


def add_cloud(job: Job) -> None:
    bpy.utils.expose_bundled_modules()
    import openvdb

    cloud, path = read_cloud(Path(job.scene)), str(Path(job.folder) / "cloud.vdb")
    grid = openvdb.FloatGrid()
    grid.name, grid.transform = "density", openvdb.createLinearTransform(cloud.spacing)
    grid.copyFromArray(cloud.densities)
    openvdb.write(path, grids=[grid])
    item = bpy.data.objects.new("cloud", bpy.data.volumes.new("cloud"))
    item.data.filepath = path
    item.location, item.rotation_euler = z_up(cloud.first.tolist()), (math.pi / 2, 0, 0)
    bpy.context.scene.collection.objects.link(item)
    fill_with_medium(item, None)


def add_fog(job: Job) -> None:
    middle, half = Document(Path(job.scene)).fog_box()
    bpy.ops.mesh.primitive_cube_add(location=z_up(middle.tolist()), scale=half[[0, 2, 1]].tolist())
    fill_with_medium(bpy.context.object, job.fog)


def add_sun(sunlight: list[float]) -> None:
    bpy.ops.object.light_add(type="SUN")
    item = bpy.context.object
    item.rotation_euler = z_up(sunlight).to_track_quat("-Z", "Y").to_euler()
    item.data.energy, item.data.angle = math.hypot(*sunlight), 0


def choose_settings(scene: Any, job: Job) -> None:
    render, cycles = scene.render, scene.cycles
    render.engine, render.use_persistent_data = "CYCLES", True
    render.resolution_x, render.resolution_y = job.width, job.height
    render.image_settings.file_format, render.image_settings.color_depth = "OPEN_EXR", "32"
    cycles.pixel_filter_type = "BOX"
    cycles.use_adaptive_sampling = cycles.use_denoising = False
    cycles.sample_clamp_direct = cycles.sample_clamp_indirect = cycles.blur_glossy = 0
    cycles.debug_use_spatial_splits = True
    if job.on_gpu:
        preferences = bpy.context.preferences.addons["cycles"].preferences
        preferences.compute_device_type, cycles.device = "CUDA", "GPU"
        preferences.refresh_devices()
        if not preferences.has_active_device():
            raise RuntimeError("Cycles finds no CUDA device")
    # Cycles counts the bounces after the first scattering event.
    cycles.max_bounces = job.bounces - 1
    cycles.diffuse_bounces = cycles.glossy_bounces = cycles.transmission_bounces = job.bounces - 1
    cycles.volume_bounces = job.bounces - 1


def set_up(job: Job) -> Camera:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    if job.is_cloud:
        add_cloud(job)
    else:
        bpy.ops.import_scene.gltf(filepath=job.scene)
        match_materials(job)
    if job.fog:
        add_fog(job)
    if job.sunlight:
        add_sun(job.sunlight)
    scene = bpy.context.scene
    add_camera(scene, job)
    add_sky(scene, job)
    choose_settings(scene, job)

    def time_render(samples: int) -> float:
        scene.cycles.samples = samples
        scene.update_tag()  # Or the persistent data keeps the old settings.
        start = time.perf_counter()
        bpy.ops.render.render()
        return time.perf_counter() - start

    overhead = min(time_render(1) for _ in range(3))

    def take(samples: int, seed: int) -> Shot:
        scene.cycles.seed = seed
        seconds = (time_render(samples) - overhead) * samples / (samples - 1)
        path = str(Path(job.folder) / "shot.exr")
        bpy.data.images["Render Result"].save_render(path)
        rgba = np.array(bpy.data.images.load(path).pixels, np.float32)
        return Shot(rgba.reshape(job.height, job.width, 4)[::-1, :, :3], seconds, samples)

    return take


if __name__ == "__main__":
    serve(set_up)
