"""Each shader, mix and kind of texture, beside Cycles. The ball fills most of the picture."""

import bpy
import numpy as np
import pytest
from stage import N, assert_like_cycles, feed, floor, image, light, material, render, shape, world

RED, BLUE, GOLD = (0.8, 0.2, 0.1), (0.1, 0.3, 0.8), (1, 0.77, 0.34)


def P(**values):
    return N("BsdfPrincipled", **values)


def mix(factor, a, b):
    return N("MixShader", _0=factor, _1=a, _2=b)


def diffuse(color):
    return N("BsdfDiffuse", Color=color)


def glossy(color=1, roughness=0.2, **values):
    return N("BsdfAnisotropic", Color=color, Roughness=roughness, **values)


SHADERS = {
    "default": P(),
    "plastic": P(Base_Color=RED, Roughness=0.2),
    "dark plastic": P(Base_Color=0.03, Roughness=0.35, Specular_IOR_Level=0.8),
    "no specular": P(Base_Color=BLUE, Specular_IOR_Level=0),
    "metal": P(Base_Color=GOLD, Metallic=1, Roughness=0.3),
    "rough metal": P(Base_Color=GOLD, Metallic=1, Roughness=0.8),
    "brushed metal": P(Metallic=1, Roughness=0.35, Anisotropic=0.8),
    "coat": P(Base_Color=BLUE, Coat_Weight=1),
    "sheen": P(Base_Color=RED, Sheen_Weight=0.5),
    "alpha": P(Base_Color=RED, Alpha=0.4),
    "glow": P(Base_Color=BLUE, Emission_Color=RED, Emission_Strength=0.5),
    "transmission": P(Base_Color=(0.6, 0.9, 0.8), Transmission_Weight=1, Roughness=0),
    "frosted": P(Base_Color=0.9, Transmission_Weight=1, Roughness=0.3),
    "wax": P(
        Base_Color=(0.8, 0.6, 0.4),
        Subsurface_Weight=1,
        Subsurface_Scale=1,
        Subsurface_Radius=(1, 0.6, 0.4),
    ),
    "diffuse": diffuse(RED),
    "glossy": glossy((0.5, 0.4, 0.3)),
    "anisotropic": glossy(0.8, 0.25, Anisotropy=0.6),
    "glass": N("BsdfGlass", Color=(0.8, 0.95, 0.9), IOR=1.4),
    "refraction": N("BsdfRefraction", IOR=1.2),
    "emission": N("Emission", Color=RED, Strength=2),
    "translucent": N("BsdfTranslucent", Color=GOLD),
    "tinted transparent": N("BsdfTransparent", Color=(0.9, 0.5, 0.7)),
    "subsurface": N(
        "SubsurfaceScattering", Color=(0.7, 0.5, 0.3), Scale=0.5, Radius=(1, 1, 1), falloff="BURLEY"
    ),
    "diffuse and glossy": mix(0.3, diffuse(RED), glossy(0.8)),
    "glossy and diffuse": mix(0.8, glossy(), diffuse(BLUE)),
    "Fresnel gloss": mix(N("Fresnel", IOR=1.6), diffuse(BLUE), glossy()),
    "leaf": mix(0.4, diffuse((0.2, 0.5, 0.1)), N("BsdfTranslucent", Color=(0.5, 0.8, 0.1))),
    "veil": mix(0.6, N("BsdfTransparent"), diffuse(RED)),
    "half glowing": mix(0.5, diffuse(BLUE), N("Emission", Color=RED)),
    "added glow": N("AddShader", _0=P(Base_Color=BLUE), _1=N("Emission", Color=RED, Strength=0.3)),
    "added": N("AddShader", _0=diffuse((0.4, 0.1, 0.1)), _1=N("BsdfTranslucent", Color=0.3)),
    "two Principled": mix(0.5, P(Base_Color=RED), P(Base_Color=BLUE, Roughness=0.4)),
}


def chart(**values):
    return image(
        lambda u, v: (u, v**2, (u < 0.5) ^ (v < 0.25), 0.2 + 0.8 * (v > 0.5)), (256, 256), **values
    )


def tex(picture, output="Color", vector=None, **values):
    return N("TexImage", output, image=picture, **({"Vector": vector} if vector else {}), **values)


def mapping(**values):
    return N("Mapping", Vector=N("TexCoord", "UV"), **values)


def waves(**values):
    return image(
        lambda u, v: [0.5 + 0.25 * np.sin(4 * np.pi * u) + 0.25 * np.sin(2 * np.pi * v)] * 3,
        (128, 128),
        "Non-Color",
        **values,
    )


def tilts():
    return image(
        lambda u, v: (0.5 + 0.3 * np.sin(4 * np.pi * u), 0.2 + 0.6 * (v > 0.5), 0.85),
        space="Non-Color",
    )


def ramp(factor):
    def paint(node):
        node.color_ramp.elements[0].color = (*RED, 1)
        node.color_ramp.elements.new(0.45).color = (*BLUE, 1)

    return N("ValToRGB", Fac=factor, then=paint)


def bend(node):
    node.mapping.curves[3].points.new(0.3, 0.6)
    node.mapping.update()


def grouped(color):
    """A group within a group, with a reroute and a muted node."""
    trees = [bpy.data.node_groups.new(name, "ShaderNodeTree") for name in ("Inner", "Outer")]
    given = N("NodeReroute", _0=N("NodeGroupInput"))
    contents = [
        diffuse(N("Invert", Color=given, mute=True)),
        N("Group", node_tree=trees[0], _0=given),
    ]
    for tree, content in zip(trees, contents):
        tree.interface.new_socket("Color", in_out="INPUT", socket_type="NodeSocketColor")
        tree.interface.new_socket("Shader", in_out="OUTPUT", socket_type="NodeSocketShader")
        feed(tree, content, tree.nodes.new("NodeGroupOutput").inputs[0])
    return N("Group", node_tree=trees[1], _0=color)


def noise(output=0, **values):
    return N("TexNoise", output, Scale=2.5, **values)


# Whether it has to be baked over the mesh, and a function that makes it.
TEXTURES = {
    "image": (False, lambda: P(Base_Color=tex(chart()))),
    "float image": (False, lambda: diffuse(tex(chart(is_float=True)))),
    "linear bytes": (False, lambda: diffuse(tex(chart(space="Non-Color")))),
    "mapping": (
        False,
        lambda: diffuse(
            tex(
                chart(),
                vector=mapping(Location=(0.2, 0.1, 0), Rotation=(0, 0, 0.5), Scale=(2, -1.5, 1)),
            )
        ),
    ),
    "texture mapping": (
        False,
        lambda: diffuse(
            tex(
                chart(),
                vector=mapping(vector_type="TEXTURE", Location=(0.2, 0.1, 0), Scale=(0.5, 0.7, 1)),
                extension="MIRROR",
            )
        ),
    ),
    "clip": (
        False,
        lambda: diffuse(
            tex(
                chart(),
                vector=mapping(Location=(-0.3, -0.2, 0), Scale=(1.5, 1.5, 1)),
                extension="CLIP",
            )
        ),
    ),
    "cut-out": (False, lambda: P(Base_Color=RED, Alpha=tex(chart(), "Alpha"))),
    "channels": (
        False,
        lambda: P(
            Base_Color=GOLD,
            Metallic=N("SeparateColor", 2, Color=tex(chart(space="Non-Color"))),
            Roughness=N("Invert", Color=tex(waves())),
        ),
    ),
    "glowing image": (False, lambda: N("Emission", Color=tex(chart()), Strength=1.5)),
    "ramp": (False, lambda: diffuse(ramp(tex(waves())))),
    "adjusted image": (
        False,
        lambda: diffuse(
            N(
                "RGBCurve",
                then=bend,
                Color=N(
                    "HueSaturation", Hue=0.7, Color=tex(chart(), vector=mapping(Scale=(2, 2, 2)))
                ),
            )
        ),
    ),
    "masked mix": (False, lambda: mix(tex(chart(), "Alpha"), diffuse(RED), diffuse(BLUE))),
    "groups": (False, lambda: grouped(tex(chart()))),
    "noise": (True, lambda: P(Base_Color=ramp(noise()), Roughness=noise())),
    "checker": (True, lambda: diffuse(N("TexChecker", Scale=3, Color1=RED))),
    "bricks by position": (
        True,
        lambda: diffuse(
            N("TexBrick", Scale=0.7, Color1=RED, Color2=BLUE, Vector=N("NewGeometry", "Position"))
        ),
    ),
    "projected image": (True, lambda: diffuse(tex(chart(), vector=N("TexCoord", "Object")))),
}


# Cycles loses the light that steep tilts send below the surface, so these are moderate.
NORMALS = {
    "normal map": lambda: N("NormalMap", Strength=0.3, Color=tex(tilts())),
    "bump": lambda: N("Bump", Distance=0.25, Height=tex(waves(is_float=True))),
    "weak steep bump": lambda: N(
        "Bump", Strength=0.2, Distance=3, invert=True, Height=tex(waves(is_float=True))
    ),
    "noisy bump": lambda: N("Bump", Distance=0.4, Height=noise(Detail=0)),
}


@pytest.fixture(autouse=True)
def studio(scene):
    floor(0.4)
    world((0.4, 0.45, 0.5))
    light("AREA", (-3, -3, 4), energy=250, size=4)
    scene.camera.data.lens = 110
    scene.camera.location.z += 1
    scene.cycles.samples = 128


def ball(surface, **sockets):
    return shape("uv_sphere", material(surface, **sockets), "Ball", location=(0, 0, 1.01))


@pytest.mark.parametrize("name", SHADERS)
def test_shader(name):
    ball(SHADERS[name])
    assert_like_cycles()


def board(scene, surface):
    scene.cycles.samples = 32
    made = shape("plane", material(surface), size=2, location=(0.1, 0, 1), rotation=(0.9, 0, 0.3))
    made.scale.x = 1.2
    return made


@pytest.mark.parametrize("name", NORMALS)
def test_normal(scene, name):
    tilted = board(scene, P(Base_Color=GOLD))
    flat = render()
    tilted.data.materials[0] = material(P(Base_Color=GOLD, Normal=NORMALS[name]()))
    assert_like_cycles(nearly_all=0.1, unlike=flat)


@pytest.mark.parametrize("name", TEXTURES)
def test_texture(scene, notes, name):
    is_baked, make = TEXTURES[name]
    board(scene, make())
    assert_like_cycles(nearly_all=0.08)
    assert ("baked" in notes()) == is_baked


def test_procedural_texture_on_a_curved_mesh_with_two_materials():
    monkey = shape("monkey", material(diffuse(ramp(noise()))), location=(0, 0, 1))
    monkey.data.materials.append(material(diffuse(tex(chart()))))
    for face in monkey.data.polygons:
        face.material_index = face.center.x > 0.2
    assert_like_cycles()


def test_wax_whose_normals_point_inward():
    ball(SHADERS["wax"]).data.flip_normals()
    assert_like_cycles()


def test_vertex_colors():
    mesh = ball(
        diffuse(N("MixRGB", blend_type="MULTIPLY", _0=1, _1=GOLD, _2=N("VertexColor")))
    ).data
    colors = mesh.color_attributes.new("Paint", "BYTE_COLOR", "POINT")
    mesh.color_attributes.render_color_index = 0
    for color, vertex in zip(colors.data, mesh.vertices):
        color.color = (*(0.5 + 0.5 * np.array(vertex.co)), 1)
    assert_like_cycles()


VOLUMES = {
    "absorption": N("VolumeAbsorption", Color=BLUE, Density=1),
    "scatter": N("VolumeScatter", Color=(0.9, 0.7, 0.5), Density=1.5, Anisotropy=0.4),
    "principled": N("VolumePrincipled", Color=GOLD, Density=2, Emission_Strength=0.1),
    "noise": N(
        "VolumePrincipled",
        Color=0.3,
        Density=N("MapRange", _0=noise(Detail=0), _1=0.45, _2=0.7, _4=5),
    ),
}


@pytest.mark.parametrize("name", VOLUMES)
def test_volume(name):
    ball(None, Volume=VOLUMES[name])
    assert_like_cycles()


def test_glass_with_a_liquid_color():
    ball(N("BsdfGlass", IOR=1.33), Volume=VOLUMES["absorption"])
    assert_like_cycles()


def test_losses_are_listed_by_object_and_node(notes, capfd):
    missing = bpy.data.images.new("Wood", 1, 1)
    missing.source, missing.filepath = "FILE", "/nowhere/wood.png"
    ball(mix(0.5, N("BsdfToon", name="Cartoon"), diffuse(tex(missing, name="Planks"))))
    render()
    assert 'Object "Ball", material "Material", node "Cartoon": this shader is not' in notes()
    assert 'node "Planks": the image "/nowhere/wood.png" cannot be read' in notes()
    assert notes().splitlines()[0] in capfd.readouterr().out


def test_a_second_render_bakes_nothing(addon, monkeypatch):
    ball(diffuse(noise("Color")))
    first = render()
    monkeypatch.setattr(addon.shading.bake, "_Worker", None)
    assert np.array_equal(render(), first)
