"""A room with sun and sky, an area light, fog, a procedural floor, wax, and a glass of liquid.

As a script it saves the pictures of Tessera and Cycles: interior.py ADDON_ZIP WIDTH SAMPLES
"""

import math
import os
import sys

import bpy
import numpy as np
import stage
from stage import N, assign, light, material, matte, place, shape, world


def box(paint, low, high):
    low, high = np.array(low), np.array(high)
    made = shape("cube", paint, size=1, location=(low + high) / 2)
    made.scale = high - low
    return made


def lathe(name, paint, location, outline):
    """Turns (radius, height) pairs, which run anticlockwise round the solid, about the vertical."""
    mesh = bpy.data.meshes.new(name)
    edges = [(i, i + 1) for i in range(len(outline) - 1)]
    mesh.from_pydata([(radius, 0, height) for radius, height in outline], edges, [])
    mesh.materials.append(paint)
    made = assign(place(mesh, location), rotation_euler=(0, 0, 0))
    assign(
        made.modifiers.new("Turn", "SCREW"),
        render_steps=48,
        use_merge_vertices=True,
        merge_threshold=1e-4,
        use_normal_flip=True,
    )
    made.modifiers.new("Edges", "EDGE_SPLIT")
    return made


def principled(name, **values):
    return material(N("BsdfPrincipled", **values), name)


def planks():
    place = N("NewGeometry", "Position")
    sizes = dict(Scale=1, Mortar_Size=0.004, Brick_Width=1.1, Row_Height=0.14)
    boards = N(
        "TexBrick",
        Vector=place,
        Color1=(0.42, 0.24, 0.1),
        Color2=(0.26, 0.13, 0.05),
        Mortar=0.02,
        **sizes,
    )
    grain = N("TexNoise", Vector=N("Mapping", Vector=place, Scale=(2, 40, 1)), Scale=1, Detail=3)
    color = N("MixRGB", blend_type="OVERLAY", _0=0.6, _1=boards, _2=grain)
    return principled("Planks", Base_Color=color, Roughness=0.35)


def add_room():
    plaster, white = matte((0.75, 0.72, 0.66), "Plaster"), principled("Lacquer", Roughness=0.3)
    shape("plane", planks(), "Floor", size=1, location=(0, -0.5, 0)).scale = (4, 5, 1)
    box(plaster, (-2.2, -3.2, 2.6), (2.2, 2.2, 2.8))
    box(plaster, (-2.2, -3.2, -0.2), (2.2, 2.2, -0.01))
    box(matte((0.2, 0.32, 0.33), "Teal"), (-2, 2, 0), (2, 2.2, 2.6))
    box(plaster, (-2, -3.2, 0), (2, -3, 2.6))
    box(plaster, (2, -3.2, 0), (2.2, 2.2, 2.6))
    for (near, low), (far, high) in (
        ((-3.2, 0), (-0.4, 2.6)),
        ((1.5, 0), (2.2, 2.6)),
        ((-0.4, 0), (1.5, 0.8)),
        ((-0.4, 2.3), (1.5, 2.6)),
    ):
        box(plaster, (-2.2, near, low), (-2, far, high))
    for y in (0.2, 0.85):
        box(white, (-2.12, y, 0.8), (-2.08, y + 0.05, 2.3))
    box(white, (-2.11, -0.4, 1.6), (-2.09, 1.5, 1.65))
    box(white, (-2, 1.98, 0), (2, 2, 0.1))
    air = material(None, "Air", Volume=N("VolumeScatter", Color=1, Density=0.04, Anisotropy=0.3))
    box(air, (-2.3, -3.3, -0.3), (2.3, 2.3, 2.9))


def add_table():
    walnut = principled("Walnut", Base_Color=(0.16, 0.08, 0.04), Roughness=0.3)
    box(walnut, (-0.5, -0.9, 0.56), (0.7, -0.1, 0.6))
    for x in (-0.45, 0.6):
        for y in (-0.85, -0.2):
            box(walnut, (x, y, 0), (x + 0.05, y + 0.05, 0.56))
    glass = material(N("BsdfGlass", IOR=1.5), "Glass")
    lathe(
        "Tumbler",
        glass,
        (0.3, -0.7, 0.601),
        [(0, 0), (0.075, 0), (0.09, 0.26), (0.083, 0.26), (0.068, 0.03), (0, 0.03)],
    )
    tea = material(
        N("BsdfGlass", IOR=1.33),
        "Tea",
        Volume=N("VolumeAbsorption", Color=(0.9, 0.45, 0.05), Density=7),
    )
    lathe("Tea", tea, (0.3, -0.7, 0.601), [(0, 0.031), (0.067, 0.031), (0.076, 0.17), (0, 0.17)])
    wax = principled(
        "Wax",
        Base_Color=(0.85, 0.7, 0.45),
        Roughness=0.4,
        Subsurface_Weight=1,
        Subsurface_Scale=0.15,
        Subsurface_Radius=(1, 0.6, 0.3),
    )
    for x, y, height in ((-0.1, -0.55, 0.3), (-0.26, -0.68, 0.18)):
        lathe(
            "Candle",
            wax,
            (x, y, 0.601),
            [
                (0, 0),
                (0.06, 0),
                (0.06, height),
                (0.05, height),
                (0.04, height - 0.02),
                (0, height - 0.025),
            ],
        )
    brass = principled("Brass", Base_Color=(0.9, 0.7, 0.35), Metallic=1, Roughness=0.25)
    shape("uv_sphere", brass, radius=0.1, location=(0.5, -0.35, 0.7))


def build():
    scene = bpy.context.scene
    add_room()
    add_table()
    world(N("TexSky", sun_elevation=0.5, sun_rotation=math.radians(-72)), 0.12)
    light("AREA", (0.6, -0.5, 2.5), (0.6, -0.5, 0), energy=25, size=0.8, color=(1, 0.85, 0.65))
    assign(scene.camera, location=(0.95, -2.25, 1.05), rotation_euler=(math.pi / 2, 0, 0.48))
    assign(scene.camera.data, lens=30, shift_y=-0.06)


if __name__ == "__main__":
    stage.install(sys.argv[1])
    bpy.ops.wm.read_homefile(use_empty=True)
    scene, width = stage.set_up(), int(sys.argv[2])
    build()
    assign(scene.render, resolution_x=width, resolution_y=width * 3 // 4)
    assign(scene.cycles, samples=int(sys.argv[3]), use_denoising=True)
    scene.tessera.property_unset("baked_size")
    scene.render.image_settings.file_format = "PNG"
    for engine in ("TESSERA", "CYCLES"):
        assign(scene.render, engine=engine, filepath=os.path.abspath(engine.lower()))
        bpy.ops.render.render(write_still=True)
