"""LuxCore: its OpenCL path tracer on the GPU, and its native engines with Embree on the CPU."""

import io
import os
import re
import shutil
import time
from pathlib import Path
from typing import Any

import numpy as np
import pyluxcore
from gltf import Document, Material, uv_matrix
from job import Camera, Job, Shot, serve
from PIL import Image

Settings = dict[str, Any]


def properties(settings: Settings) -> Any:
    result = pyluxcore.Properties()
    for name, value in settings.items():
        result.Set(pyluxcore.Property(name, value))
    return result


def under(prefix: str, settings: Settings) -> Settings:
    return {f"{prefix}.{name}": value for name, value in settings.items()}


class SceneWriter:
    def __init__(self, job: Job) -> None:
        self.document, self.folder = Document(Path(job.scene)), Path(job.folder)
        self.textures: Settings = {}

    def texture(self, settings: Settings) -> str:
        name = f"texture{len(self.textures)}"
        self.textures |= under(f"scene.textures.{name}", settings)
        return name

    def image(self, texture: Any, channel: str, gamma: float, factor: Any) -> str:
        path = self.folder / f"image{texture['index']}.png"
        Image.open(io.BytesIO(self.document.image(texture))).convert("RGBA").save(
            path, compress_level=1
        )
        matrix = uv_matrix(texture)
        name = self.texture(
            {
                "type": "imagemap",
                "file": str(path),
                "gamma": gamma,
                "channel": channel,
                "filter": "nearest" if self.document.is_unfiltered(texture) else "linear",
                "mapping.uvscale": np.linalg.norm(matrix[:2, :2], axis=0).tolist(),
                "mapping.uvdelta": matrix[:2, 2].tolist(),
            }
        )
        if factor is None:
            return name
        return self.texture({"type": "scale", "texture1": name, "texture2": factor})

    def surface(self, material: Material) -> Settings:
        """The cheapest type that can show the material."""
        color: Any = material.color
        if material.color_texture:
            color = self.image(material.color_texture, "rgb", 2.2, color)
        texture, alpha = material.metallic_roughness_texture, max(material.roughness**2, 1e-3)
        # The roughness of its Schlick distribution is about GGX's alpha.
        rough = {"uroughness": alpha, "vroughness": alpha}
        if material.glass:
            return {"type": "glass", "interiorior": material.ior, "exteriorior": 1.0}
        if texture or material.sheen or 0 < material.metallic < 1:
            disney = {
                "type": "disney",
                "basecolor": color,
                "specular": 0.5,
                "sheen": material.sheen,
            }
            disney |= {"metallic": material.metallic, "roughness": material.roughness}
            if texture:
                disney["roughness"] = self.image(texture, "green", 1, material.roughness)
                disney["metallic"] = self.image(texture, "blue", 1, material.metallic)
            return disney
        if material.metallic and not material.roughness:
            return {"type": "mirror", "kr": color}
        if material.metallic:
            fresnel = self.texture({"type": "fresnelcolor", "kr": color})
            return {"type": "metal2", "fresnel": fresnel, **rough}
        if material.glossy:
            return {"type": "glossy2", "kd": color, "ks": [0.04] * 3, "doublesided": True, **rough}
        return {"type": "matte", "kd": color}

    def material(self, material: Material) -> Settings:
        settings = self.surface(material)
        if material.cut_out:
            settings["transparency"] = self.image(material.color_texture, "alpha", 1, None)
        if texture := material.normal_texture:
            settings["normaltex"] = self.image(texture, "rgb", 1, None)
            settings["normaltex.scale"] = texture.get("scale", 1)
        if any(material.emission):
            settings["emission"] = material.emission
        return settings


def describe_scene(job: Job) -> Settings:
    aspect = job.width / job.height
    camera = {"lookat.orig": job.eye, "lookat.target": job.target, "up": job.up, "cliphither": 1e-4}
    camera |= {"fieldofview": job.fov_degrees, "screenwindow": [-aspect, aspect, -1.0, 1.0]}
    settings, writer = under("scene.camera", camera), SceneWriter(job)
    for path, material in writer.document.write_meshes(writer.folder):
        settings |= under(f"scene.materials.{path.stem}", writer.material(material))
        settings |= under(f"scene.objects.{path.stem}", {"ply": str(path), "material": path.stem})
    sky: Settings = {"type": "constantinfinite", "color": [job.sky] * 3}
    if job.sky_map:
        # By columns. Its maps have Z up.
        turn = [0, 0, 1, 0, -1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1]
        sky = {"type": "infinite", "file": job.sky_map, "gamma": 1.0, "transformation": turn}
    if job.sky:
        sky["visibilitymapcache.enable"] = job.has_small_windows  # Building it is not timed.
        settings |= under("scene.lights.sky", sky)
    return writer.textures | settings


def describe_gpu() -> Settings:
    """$LUXCORE_ON is cuda, optix or opencl. $LUXCORE_TASKS is how many paths it keeps going."""
    interface = os.environ.get("LUXCORE_ON", "cuda")
    devices = pyluxcore.GetOpenCLDeviceDescs()
    names = devices.GetAllUniqueSubNames("opencl.device")
    kinds = [devices.Get(f"opencl.device.{i}.type").GetString() for i in range(len(names))]
    wanted = "OPENCL_GPU" if interface == "opencl" else "CUDA_GPU"
    if wanted not in kinds:
        raise SystemExit(f"it finds no GPU for {interface}")
    return {
        "renderengine.type": "PATHOCL",
        "opencl.devices.select": "".join(str(int(kind == wanted)) for kind in kinds),
        "cuda.optix.devices.select": str(int(interface == "optix")) * kinds.count("CUDA_GPU"),
        "opencl.native.threads.count": 0,
        "opencl.task.count": int(os.environ.get("LUXCORE_TASKS", 1 << 19)),
        # A task works through its bucket's pixels in turn, so a short render would leave some out.
        "sampler.sobol.bucketsize": 1,
    }


def describe_engine(job: Job) -> Settings:
    if job.method == "bidir":
        if job.on_gpu:
            raise SystemExit("its bidirectional tracer is for CPUs only")
        # It limits each end of a path, not their sum, and its roulette makes rooms too bright.
        # With these settings its means on the Veach scenes are within about 2% of the references.
        depths = dict.fromkeys(["path.maxdepth", "light.maxdepth"], job.bounces // 2 + 2)
        return {"renderengine.type": "BIDIRCPU", "path.russianroulette.depth": 1000, **depths}
    kinds = ["total", "diffuse", "glossy", "specular"]
    settings = describe_gpu() if job.on_gpu else {"renderengine.type": "PATHCPU"}
    settings |= under("path.pathdepth", dict.fromkeys(kinds, job.bounces + 1))
    if job.method == "light":
        settings["path.hybridbackforward.enable"] = True
        if job.on_gpu:  # Only the CPU traces from the lights, so it does nothing else.
            settings["opencl.native.threads.count"] = os.cpu_count()
            settings["path.hybridbackforward.partition"] = 0.0
    return settings


def describe_render(job: Job, seed: int) -> Settings:
    return describe_engine(job) | {
        "renderengine.seed": seed + 1,
        "sampler.type": "SOBOL",
        "sampler.sobol.adaptive.strength": 0,
        "film.width": job.width,
        "film.height": job.height,
        "film.filter.type": "NONE",
        "film.imagepipelines.0.0.type": "NOP",
        "film.hw.enable": False,
        "scene.epsilon.min": 1e-6,
        "path.envlightvisibilitycache.persistent.file": str(Path(job.folder) / "sky.cache"),
    }


def hide_drivers(folder: Path, on_gpu: bool) -> None:
    """It crashes on loading PoCL or Intel's driver, and needs no driver on the CPU."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    vendors = Path(os.environ.get("OCL_ICD_VENDORS", "/etc/OpenCL/vendors"))
    drivers = [path.read_text().strip() for path in vendors.glob("*.icd")]
    drivers += os.environ.pop("OCL_ICD_FILENAMES", "").split(":")
    for place, driver in enumerate(dict.fromkeys(filter(None, drivers))):
        if on_gpu and not re.search("pocl|intel|mesa|rusticl", driver, re.IGNORECASE):
            (folder / f"{place}.icd").write_text(driver + "\n")
    os.environ["OCL_ICD_VENDORS"] = str(folder)


def set_up(job: Job) -> Camera:
    hide_drivers(Path(job.folder) / "vendors", job.on_gpu)
    pyluxcore.Init(print)
    scene = pyluxcore.Scene()
    scene.Parse(properties(describe_scene(job)))

    def take(samples: int, seed: int) -> Shot:
        config = pyluxcore.RenderConfig(properties(describe_render(job, seed)), scene)
        session = pyluxcore.RenderSession(config)
        session.Start()
        start, taken, seconds = time.perf_counter(), 0.0, 0.0
        # It stops only when it is told to, and asking for its figures holds it up.
        while taken < samples * 0.97:
            left = seconds * (samples / max(taken, 0.01) - 1)
            time.sleep(min(max(left, 0.1), seconds + 0.1, 4))
            session.UpdateStats()
            seconds = time.perf_counter() - start
            count = session.GetStats().Get("stats.renderengine.total.samplecount").GetFloat()
            taken = count / (job.width * job.height)
        pixels = np.zeros((job.height, job.width, 3), np.float32)
        session.GetFilm().GetOutputFloat(pyluxcore.FilmOutputType.RGB, pixels)
        session.Stop()
        return Shot(pixels[::-1], seconds, taken)

    take(1, 0)
    return take


if __name__ == "__main__":
    serve(set_up)
    os._exit(0)  # It crashes in Python's shutdown.
