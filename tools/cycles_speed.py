"""Times Cycles on the CPU. Runs inside Blender; tools/compare_cycles.sh starts it.

Arguments after "--": SCENE WIDTH HEIGHT SAMPLES BOUNCES ENVIRONMENT_RADIANCE PICTURE
Prints "samples_per_second N", from the time of SAMPLES + 1 samples less that of 1.
"""

import sys
import time

import bpy
import numpy


def set_up(path: str, width: int, height: int, bounces: int, radiance: float) -> None:
    numpy.bool = bool  # Blender 3.4's glTF importer needs this old alias.
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=path)
    scene = bpy.context.scene
    scene.camera = next(item for item in scene.objects if item.type == "CAMERA")
    scene.world = bpy.data.worlds.new("environment")
    scene.world.use_nodes = True
    scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (radiance,) * 3 + (1,)
    scene.view_settings.view_transform = "Standard"

    render = scene.render
    render.engine = "CYCLES"
    render.resolution_x, render.resolution_y, render.resolution_percentage = width, height, 100
    cycles = scene.cycles
    cycles.device = "CPU"
    cycles.use_adaptive_sampling = cycles.use_denoising = False
    cycles.sample_clamp_direct = cycles.sample_clamp_indirect = cycles.blur_glossy = 0
    # Cycles counts the bounces after the first scattering event.
    cycles.max_bounces = bounces - 1
    cycles.diffuse_bounces = cycles.glossy_bounces = cycles.transmission_bounces = bounces - 1


def time_render(samples: int) -> float:
    bpy.context.scene.cycles.samples = samples
    start = time.perf_counter()
    bpy.ops.render.render()
    return time.perf_counter() - start


def main() -> None:
    path, *numbers, radiance, picture = sys.argv[sys.argv.index("--") + 1 :]
    width, height, samples, bounces = map(int, numbers)
    set_up(path, width, height, bounces, float(radiance))
    time_render(1)  # Warms the caches.
    overhead = time_render(1)
    seconds = time_render(samples + 1) - overhead
    bpy.data.images["Render Result"].save_render(picture)
    print("samples_per_second", width * height * samples / seconds)


main()
