"""Mitsuba 3: CUDA and OptiX on the GPU, LLVM and Embree on the CPU. Only its kernels are timed."""

import io
from pathlib import Path
from typing import Any

import drjit as dr
import mitsuba as mi
import numpy as np
from cloud import read_cloud
from gltf import Document, Material, uv_matrix
from job import Array, Camera, Job, Shot, serve
from PIL import Image

Description = dict[str, Any]


def texels(document: Document, texture: Any) -> Array:
    return np.array(Image.open(io.BytesIO(document.image(texture))).convert("RGBA")) / 255


def bitmap(texture: Any, values: Array) -> Description:
    return {
        "type": "bitmap",
        "bitmap": mi.Bitmap(np.ascontiguousarray(values, np.float32)),
        "raw": True,
        "to_uv": mi.ScalarTransform3f(uv_matrix(texture).tolist()),
    }


def base_color(document: Document, material: Material) -> Description:
    if not material.color_texture:
        return {"type": "rgb", "value": material.color}
    coded = texels(document, material.color_texture)[..., :3]
    linear = np.where(coded < 0.04045, coded / 12.92, ((coded + 0.055) / 1.055) ** 2.4)
    kind = "nearest" if document.is_unfiltered(material.color_texture) else "bilinear"
    return bitmap(material.color_texture, linear * material.color) | {"filter_type": kind}


def opaque_bsdf(document: Document, material: Material) -> Description:
    """The cheapest plugin that can show the material."""
    color, texture = base_color(document, material), material.metallic_roughness_texture
    rough = {"distribution": "ggx", "alpha": material.roughness**2} if material.roughness else {}
    prefix = "rough" if rough else ""
    if texture or material.sheen or 0 < material.metallic < 1:
        bsdf = {"type": "principled", "base_color": color, "sheen": material.sheen}
        bsdf |= {"metallic": material.metallic, "roughness": material.roughness, "sheen_tint": 1.0}
        if texture:
            values = texels(document, texture)
            bsdf["roughness"] = bitmap(texture, values[..., 1] * material.roughness)
            bsdf["metallic"] = bitmap(texture, values[..., 2] * material.metallic)
        return bsdf
    if material.metallic:
        return {"type": prefix + "conductor", "specular_reflectance": color, **rough}
    if material.glossy:
        return {"type": prefix + "plastic", "diffuse_reflectance": color, "int_ior": 1.5, **rough}
    return {"type": "diffuse", "reflectance": color}


def describe_bsdf(document: Document, material: Material) -> Description:
    if material.glass:
        return {"type": "dielectric", "int_ior": material.ior, "ext_ior": 1.0}
    bsdf = opaque_bsdf(document, material)
    if texture := material.normal_texture:
        scale = texture.get("scale", 1)
        normals = (texels(document, texture)[..., :3] - 0.5) * [scale, -scale, 1] + 0.5
        bsdf = {"type": "normalmap", "normalmap": bitmap(texture, normals), "bsdf": bsdf}
    bsdf = {"type": "twosided", "bsdf": bsdf}
    if material.cut_out:
        solid = texels(document, material.color_texture)[..., 3] >= 0.5
        bsdf = {"type": "mask", "opacity": bitmap(material.color_texture, solid), "bsdf": bsdf}
    return bsdf


def filled_box(middle: Array, half: Array, medium: Description) -> Description:
    to_world = mi.ScalarTransform4f().translate(middle.tolist()).scale(half.tolist())
    return {"type": "cube", "to_world": to_world, "bsdf": {"type": "null"}, "interior": medium}


def describe_cloud(job: Job) -> Description:
    cloud = read_cloud(Path(job.scene))
    low, size = cloud.first - cloud.spacing / 2, np.array(cloud.densities.shape) * cloud.spacing
    grid = {
        "type": "gridvolume",
        "grid": mi.VolumeGrid(np.ascontiguousarray(cloud.densities.T)),
        "to_world": mi.ScalarTransform4f().translate(low.tolist()).scale(size.tolist()),
    }
    medium = {"type": "heterogeneous", "albedo": 1.0, "sigma_t": grid}
    return filled_box(low + size / 2, size / 2, medium)


def describe_scene(job: Job) -> Description:
    film = {"width": job.width, "height": job.height, "rfilter": {"type": "box"}}
    depth, method = job.bounces + 1, "volpath" if job.fog or job.is_cloud else "path"
    scene: Description = {
        "type": "scene",
        # It reaches a noise level soonest with this sampler, and with no roulette.
        "integrator": {"type": job.method or method, "max_depth": depth, "rr_depth": depth},
        "sensor": {
            "type": "perspective",
            "fov": job.fov_degrees,
            "fov_axis": "y",
            "near_clip": 1e-4,
            "to_world": mi.ScalarTransform4f().look_at(job.eye, job.target, job.up),
            "film": {"type": "hdrfilm", **film},
            "sampler": {"type": "multijitter"},
        },
    }
    if job.sky_map:
        turn = mi.ScalarTransform4f().rotate([0, 1, 0], 180)
        scene["sky"] = {"type": "envmap", "filename": job.sky_map, "to_world": turn}
    elif job.sky:
        scene["sky"] = {"type": "constant", "radiance": job.sky}
    if job.sunlight:
        irradiance = float(np.linalg.norm(job.sunlight))
        scene["sun"] = {"type": "directional", "direction": job.sunlight, "irradiance": irradiance}
    if job.is_cloud:
        return scene | {"cloud": describe_cloud(job)}
    document = Document(Path(job.scene))
    if job.fog:
        scene["sensor"]["medium"] = air = {"type": "ref", "id": "air"}
        scene = {"air": {"type": "homogeneous", "albedo": 1.0, "sigma_t": job.fog}} | scene
        scene["fog"] = filled_box(*document.fog_box(), air)
    for path, material in document.write_meshes(Path(job.folder)):
        shape = {"type": "ply", "filename": str(path), "bsdf": describe_bsdf(document, material)}
        if any(material.emission):
            radiance = {"type": "rgb", "value": material.emission}
            shape["emitter"] = {"type": "area", "radiance": radiance}
        scene[path.stem] = shape
    return scene


def set_up(job: Job) -> Camera:
    mi.set_variant("cuda_ad_rgb" if job.on_gpu else "llvm_ad_rgb")
    scene = mi.load_dict(describe_scene(job))
    mi.render(scene, spp=4).numpy()
    dr.set_flag(dr.JitFlag.KernelHistory, True)

    def take(samples: int, seed: int) -> Shot:
        pixels = np.array(mi.render(scene, spp=samples, seed=seed))
        milliseconds = sum(kernel["execution_time"] for kernel in dr.kernel_history())
        return Shot(pixels, milliseconds / 1000, samples)

    return take


if __name__ == "__main__":
    serve(set_up)
