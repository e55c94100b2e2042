"""What the Python module and the Blender add-on cost beyond rendering.

Usage: bench_python.py ADDON_ZIP, with a Python that has bpy.
"""

import os
import statistics
import sys
import tempfile
import time
from typing import Any


def small_render(tessera: Any) -> None:
    overheads = []
    with tessera.Renderer(tessera.Scene.built_in()) as renderer:
        for seed in range(200):
            start = time.perf_counter()
            image = renderer.render(size=(64, 64), spp=1, seed=seed, caustics="off")
            assert image.rgb.any()
            busy = max(device.busy_seconds for device in image.devices)
            overheads.append(time.perf_counter() - start - busy)
    print(f"64x64 to an array: {1000 * statistics.median(overheads):.2f} ms beyond the devices")


def first_samples(bpy: Any, addon: Any) -> None:
    bpy.data.objects.remove(bpy.data.objects["Cube"])
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=708, y_subdivisions=708, size=6)
    terrain = bpy.context.object
    terrain.data.shade_smooth()
    terrain.modifiers.new("Hills", "DISPLACE").texture = bpy.data.textures.new("Hills", "CLOUDS")
    bpy.ops.object.modifier_apply(modifier="Hills")
    scene = bpy.context.scene
    scene.render.engine, scene.tessera.samples, scene.tessera.denoise = "TESSERA", 1, "OFF"
    sampled: list[float] = []

    def watch(_: Any, progress: Any, samples: int) -> None:
        if progress.share:
            sampled.append(time.perf_counter())

    addon.final.FinalRender._show_progress = watch
    delays = []
    for _ in range(4):
        sampled.clear()
        start = time.perf_counter()
        bpy.ops.render.render()
        delays.append(sampled[0] - start)
    print(f"A million triangles: {statistics.median(delays[1:]):.2f} s to the first samples")


def main(home: str) -> None:
    os.environ["BLENDER_USER_RESOURCES"] = home
    import bpy

    path = os.path.abspath(sys.argv[1])
    bpy.ops.extensions.package_install_files(filepath=path, repo="user_default")
    addon = sys.modules["bl_ext.user_default.tessera"]
    small_render(addon.tessera)
    first_samples(bpy, addon)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder)
