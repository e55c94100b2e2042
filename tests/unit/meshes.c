// The OBJ, MTL, PLY and STL readers.
#include <stdio.h>

#include "base/file.h"
#include "import/text/lines.h"
#include "support/rendering.h"

static const ImportOptions options = {0};

static Scene *import_text(const char *name, const char *text, Error *error)
{
    return import_scene_bytes(test_path(name).text, (ByteView){(const uint8_t *)text, strlen(text)},
                              &options, error);
}

static Scene *load(Path path)
{
    Error error;
    Scene *scene = import_scene(path.text, &options, &error);
    CHECK_OK(scene, error);
    return scene;
}

// Sums the triangles' areas, and their areas as vectors.
static double area_of(const Mesh *mesh, Vec3 *directed)
{
    double area = 0;
    *directed = ALL(0);
    for (const Triangle *triangle = mesh->triangles.items;
         triangle < mesh->triangles.items + mesh->triangles.count; triangle++) {
        Vec3 corners[3];
        for (int i = 0; i < 3; i++)
            corners[i] = vec3_load(mesh->vertices.items[triangle->vertex[i]].position);
        Vec3 normal = vec3_cross(vec3_subtract(corners[1], corners[0]),
                                 vec3_subtract(corners[2], corners[0]));
        *directed = vec3_advance(*directed, normal, 0.5);
        area += vec3_length(normal) / 2;
    }
    return area;
}

TEST(numbers_read_as_the_c_library_reads_them)
{
    uint64_t random = 1;
    for (int i = 0; i < 50000; i++) {
        char text[400];
        double value = (random_unit(&random) - 0.5) * pow(10, (int)random_below(&random, 60) - 30),
               read;
        snprintf(text, sizeof text, i % 2 ? "%.*e" : "%+.*f", (int)random_below(&random, 14),
                 value);
        double expected = strtod(text, NULL);
        if (i % 3 == 0 && strchr(text, '.'))
            *strchr(text, '.') = ',';
        REQUIRE(word_to_number((Word){text, strlen(text)}, &read));
        CHECK(fabs(value) < 1e5 ? read == expected : (float)read == (float)expected,
              "%s gave %.17g", text, read);
    }
    const char *wrong[] = {"", "-", ".", "1e", "1e+", "1.2.3", "1,234.5", "0x10", "1f", "e5"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        CHECK(!word_to_number((Word){wrong[i], strlen(wrong[i])}, &(double){0}), "%s", wrong[i]);
}

// No triangle may be turned over or stick out, so the plain and the directed area agree.
TEST(concave_polygons_are_covered_exactly)
{
    uint64_t random = 2;
    for (int round = 0; round < 300; round++) {
        Buffer text = {0};
        uint32_t count = 4 + random_below(&random, round % 50 ? 60 : 20000);
        for (uint32_t i = 0; i < count; i++) {
            double angle = (round % 2 ? 2 : -2) * M_PI * i / count,
                   radius = 0.1 + random_unit(&random);
            double v[5] = {radius * cos(angle), radius * sin(angle), 7};
            v[3] = v[0], v[4] = v[1];
            buffer_printf(&text, "v %f %f %f\n", v[round % 3], v[round % 3 + 1], v[round % 3 + 2]);
        }
        buffer_append_text(&text, "f");
        for (uint32_t i = count; i > 0; i--)
            buffer_printf(&text, " -%u", i);
        Error error;
        Scene *scene = import_text("a.obj", buffer_text(&text), &error);
        CHECK_OK(scene, error);
        Vec3 directed;
        double area = area_of(scene->meshes.items, &directed);
        REQUIRE(scene->meshes.items->triangles.count == count - 2);
        CHECK_NEAR(area, vec3_length(directed), 1e-9);
        scene_destroy(scene);
        buffer_free(&text);
    }
}

TEST(an_obj_arrives_as_authored)
{
    Scene *scene = load(test_path("data/house.obj"));
    const Mesh *mesh = scene->meshes.items;
    const Vertex *vertices = mesh->vertices.items;
    REQUIRE(mesh->triangles.count == 10 && scene->authored_materials == 4);
    CHECK_AT(vec3_load(vertices[mesh->triangles.items[0].vertex[0]].normal), 0, 0, 0, 0);
    CHECK_AT(vec3_load(vertices[mesh->triangles.items[3].vertex[1]].normal), 1e-6, 0, 1,
             0); // The roof's valley.
    const Vertex *hinge = &vertices[mesh->triangles.items[7].vertex[0]];
    REQUIRE(hinge->position[0] == -0.375f && hinge->uv[1] == 1 && hinge->normal[2] == 1);
    CHECK_NEAR(mesh->extras.items[mesh->triangles.items[9].vertex[1]].color[1] / 65535.0, 0.214,
               1e-3);
    const Material *wall = scene->materials.items, *copper = wall + 1, *door = wall + 2,
                   *lamp = wall + 3;
    REQUIRE(wall->values.specular == 0 && wall->values.normal_scale == 0.5f &&
            wall->texture_mask == 1U << SLOT_NORMAL);
    REQUIRE(copper->values.metallic == 1 && copper->values.roughness == 0.25f &&
            copper->values.coat == 0.5f && copper->values.coat_roughness == 0.125f);
    REQUIRE(door->values.roughness == 0.5f && door->values.base_color[0] == 1 &&
            (door->flags & MATERIAL_ALPHA_BLEND));
    const Texture *paint = &scene->textures.items[door->textures[SLOT_BASE_COLOR]];
    REQUIRE(paint->uv_transform[0][0] == 2 && paint->uv_transform[0][2] == 0.25f &&
            scene->images.items[paint->image].pixels.rgba[3] == 255);
    REQUIRE(scene->images.items[scene->textures.items[door->textures[SLOT_ALPHA]].image]
                .pixels.rgba[3] == 0x40);
    REQUIRE(lamp->values.alpha == 0.75f && lamp->values.emission[2] == 0.125f);
    scene_destroy(scene);
}

TEST(items_have_their_names)
{
    static const char *const files[][3] = {
        {"a.obj", "o old chair\nv 0 0 0", "old chair"},
        {"dining.set.obj", "o chair\no table\nv 0 0 0", "dining.set"},
        {"a.stl", "solid bracket\nendsolid", "bracket"},
        {"scan.ply", "ply\nend_header\n", "scan"},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        Error error;
        Scene *scene = import_text(files[i][0], files[i][1], &error);
        CHECK_OK(scene, error);
        assert_string_equal(scene_item_name(scene, ITEM_OBJECT, 0), files[i][2]);
        assert_string_equal(scene_item_name(scene, ITEM_MESH, 0), files[i][2]);
        scene_destroy(scene);
    }
    Scene *scene = load(test_path("data/house.obj"));
    assert_string_equal(scene_item_name(scene, ITEM_MATERIAL, 2), "door");
    assert_string_equal(scene_item_name(scene, ITEM_TEXTURE, 0), "tiles.png");
    scene_destroy(scene);
}

TEST(binary_ply_reads_in_both_byte_orders)
{
    for (int big = 0; big < 2; big++) {
        Buffer file = {0};
        buffer_printf(&file,
                      "ply\r\nformat binary_%s_endian 1.0\r\nelement face 1\r\nproperty list uchar "
                      "ushort vertex_index\r\nelement vertex 3\r\n"
                      "property short x\r\nproperty uint8 other\r\nproperty float y\r\nproperty "
                      "char z\r\nend_header\r\n",
                      big ? "big" : "little");
        buffer_append(&file,
                      big ? "\3\0\2\0\0\0\1"
                            "\0\0\n\0\0\0\0\0"
                            "\0\0\n\x3f\xc0\0\0\0"
                            "\xff\xfe\n\0\0\0\0\xfd"
                          : "\3\2\0\0\0\1\0"
                            "\0\0\n\0\0\0\0\0"
                            "\0\0\n\0\0\xc0\x3f\0"
                            "\xfe\xff\n\0\0\0\0\xfd",
                      31);
        Scene *scene = load(scratch_file("a.PLY", file.data, file.size));
        REQUIRE(scene->meshes.items->triangles.items->vertex[0] == 2);
        CHECK_AT(mesh_bounds(scene->meshes.items).low, 0, -2, 0, -3);
        CHECK_AT(mesh_bounds(scene->meshes.items).high, 0, 0, 1.5, 0);
        scene_destroy(scene);
        buffer_free(&file);
    }
}

// A row of triangles with colours. One vertex needs all of a double, and the last face has
// `last_corners`, which end with `last_index`.
static Buffer long_ply(bool is_binary, uint8_t last_corners, uint32_t last_index)
{
    const uint32_t count = 100000;
    Buffer file = {0};
    buffer_printf(&file,
                  "ply\nformat %s 1.0\nelement vertex %u\nproperty double x\nproperty float y\n"
                  "property float z\nproperty uchar red\nelement face %u\n"
                  "property list uchar uint vertex_indices\nend_header\n",
                  is_binary ? "binary_little_endian" : "ascii", count + 3, count);
    for (uint32_t i = 0; i < count + 3; i++) {
        struct {
            double x;
            float y, z;
            uint8_t red;
        } vertex = {i + (i == 50000 ? 0x1p-12 : 0), (float)(i % 2), (float)(i % 7), (uint8_t)i};
        if (is_binary)
            buffer_append(&file, &vertex, 17);
        else
            buffer_printf(&file, "%.17g %g %g %d\n", vertex.x, vertex.y, vertex.z, vertex.red);
    }
    for (uint32_t i = 0; i < count; i++) {
        uint8_t corners = i + 1 == count ? last_corners : 3;
        buffer_printf(&file, is_binary ? "%c" : "\n%d", corners);
        for (uint32_t k = 0; k < corners; k++) {
            uint32_t index = i + 1 == count && k + 1 == corners ? last_index : i + k;
            if (is_binary)
                buffer_append(&file, &index, sizeof index);
            else
                buffer_printf(&file, " %u", index);
        }
    }
    return file;
}

static Scene *import_long_ply(bool is_binary, uint8_t last_corners, uint32_t last_index,
                              Error *error)
{
    Buffer file = long_ply(is_binary, last_corners, last_index);
    Scene *scene = import_scene_bytes("a.ply", buffer_view(&file), &options, error);
    buffer_free(&file);
    return scene;
}

#define ARE_SAME_LISTS(a, b)                                                                       \
    ((a).count == (b).count && is_same_bytes((a).items, (b).items, (a).count * sizeof *(a).items))

TEST(a_long_binary_ply_reads_as_its_text_does)
{
    Error error;
    for (uint8_t corners = 3; corners <= 4; corners++) {
        Scene *text = import_long_ply(false, corners, 100002, &error);
        CHECK_OK(text, error);
        Scene *binary = import_long_ply(true, corners, 100002, &error);
        CHECK_OK(binary, error);
        const Mesh *expected = text->meshes.items, *got = binary->meshes.items;
        REQUIRE(got->triangles.count == 99997U + corners);
        REQUIRE(got->residuals.count == 50001 && mesh_position(got, 50000).x == 50000 + 0x1p-12);
        REQUIRE(ARE_SAME_LISTS(got->vertices, expected->vertices));
        REQUIRE(ARE_SAME_LISTS(got->extras, expected->extras));
        REQUIRE(ARE_SAME_LISTS(got->residuals, expected->residuals));
        REQUIRE(ARE_SAME_LISTS(got->triangles, expected->triangles));
        scene_destroy(text);
        scene_destroy(binary);
    }
    REQUIRE(!import_long_ply(true, 3, 100003, &error));
    CHECK(strstr(error.message, "there is no vertex 100003"), "%s", error.message);
}

static const Material *first_triangle_material(const Scene *scene)
{
    return &scene->materials.items[scene->meshes.items->triangles.items->material];
}

TEST(stl_colors_follow_the_convention_of_their_header)
{
    static const struct {
        const char *header;
        uint16_t bits;
        Vec3 color;
    } files[] = {{"VisCAM", 0xfc00, {1, 0, 0}},
                 {"COLOR=\xff\xff\xff\xff", 0x7c00, {0, 0, 1}},
                 {"COLOR=\xff\xff\x01\xff", 0x8000, {1, 1, 0}}};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        uint8_t bytes[134] = {[80] = 1};
        memcpy(bytes, files[i].header, strlen(files[i].header));
        memcpy(bytes + 96, (float[9]){0, 0, 0, 1, 0, 0, 0, 1, 0}, sizeof(float[9]));
        memcpy(bytes + 132, &files[i].bits, 2);
        Scene *scene = load(scratch_file("a.stl", bytes, sizeof bytes));
        Vec3 color = vec3_load(first_triangle_material(scene)->values.base_color);
        CHECK_AT(vec3_subtract(color, files[i].color), 1e-3, 0, 0, 0);
        scene_destroy(scene);
    }
}

// The lines may name texel.pfm, which is (0.25, 0.5, 4).
static Scene *load_with_material(const char *comment, const char *lines)
{
    const char obj[] = "mtllib a.mtl\nusemtl m\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n";
    const char pfm[] = "PF\n1 1\n-1\n\0\0\x80\x3e\0\0\0\x3f\0\0\x80\x40";
    char mtl[200];
    snprintf(mtl, sizeof mtl, "# %s\nnewmtl m\n%s\n", comment, lines);
    scratch_file("a.mtl", mtl, strlen(mtl));
    scratch_file("texel.pfm", pfm, sizeof pfm - 1);
    return load(scratch_file("a.obj", obj, strlen(obj)));
}

TEST(mtl_is_read_as_its_writer_means_it)
{
    uint64_t random = 3;
    for (int round = 0; round < 10; round++) {
        double roughness = random_unit(&random), metallic = random_unit(&random);
        char lines[100];
        snprintf(lines, sizeof lines, "Ns %f\nKa %f %f %f\nillum 3", 1000 * pow(1 - roughness, 2),
                 metallic, metallic, metallic);
        Scene *scene = load_with_material("Blender 4.2.0 MTL File: 'None'", lines);
        CHECK_NEAR(first_triangle_material(scene)->values.roughness, roughness, 1e-4);
        CHECK_NEAR(first_triangle_material(scene)->values.metallic, metallic, 1e-4);
        scene_destroy(scene);
    }
    Scene *scene = load_with_material("", "Ks 1 1 1\nillum 1");
    REQUIRE(first_triangle_material(scene)->values.specular == 0);
    scene_destroy(scene);
}

TEST(maps_keep_their_range_and_follow_their_options)
{
    static const struct {
        const char *line;
        Vec3 texel;
    } maps[] = {{"map_Ke texel.pfm", {0.25, 0.5, 4}},
                {"map_Pr -imfchan r texel.pfm", {0.25, 0.25, 0.25}},
                {"map_Kd -mm 0.125 0.125 texel.pfm", {0.15625, 0.1875, 0.625}}};
    for (size_t i = 0; i < COUNT_OF(maps); i++) {
        Scene *scene = load_with_material("", maps[i].line);
        Vec3 texel = vec3_load(scene->images.items->pixels.floats);
        CHECK_AT(vec3_subtract(texel, maps[i].texel), 0, 0, 0, 0);
        scene_destroy(scene);
    }
}

TEST(real_files_load)
{
    const struct {
        const char *name;
        size_t triangles;
        double area; // Zero: not known.
    } files[] = {{"obj/cube.obj", 12, 24},
                 {"obj/cube-vertex-w-component.obj", 12, 24},
                 {"obj/cube-vertexcol.obj", 12, 24},
                 {"obj/issue-161-inconsistent-f.obj", 12, 6},
                 {"obj/issue-162-smoothing-group.obj", 12, 6},
                 {"obj/leading-decimal-dot-issue-201.obj", 1, 0},
                 {"obj/cornell_box.obj", 36, 0},
                 {"obj/missing_material_file.obj", 36, 0},
                 {"ply/testball.ply", 13312, 0},
                 {"stl/HalfDonut-ascii.stl", 288, 0},
                 {"stl/HalfDonut-binary.stl", 288, 0},
                 {"stl/Moon_Chinese.stl", 116, 0},
                 {"stl/StarWithEmptyHeader.stl", 68, 0}};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        char name[100];
        snprintf(name, sizeof name, "meshes/%s", files[i].name);
        Scene *scene = load(shared_path(name));
        Vec3 directed;
        double area = area_of(scene->meshes.items, &directed);
        CHECK(scene->meshes.items->triangles.count == files[i].triangles, "%s has %zu", name,
              scene->meshes.items->triangles.count);
        CHECK(files[i].area == 0 || fabs(area - files[i].area) < 1e-6, "%s has an area of %g", name,
              area);
        CHECK(name[7] != 's' || vec3_length(directed) < 1e-5 * area, "%s is not closed", name);
        scene_destroy(scene);
    }
}

TEST(faults_are_named_with_their_line)
{
#define PLY                                                                                        \
    "ply\nformat ascii 1.0\nelement vertex 1\nproperty float x\nproperty float y\nproperty float " \
    "z\n"
    static const char *const faults[][3] = {
        {"a.obj", "v 1 2 3\r\rv 1 2", "line 3: a number is missing"},
        {"a.obj", "v 1 \\\n 2 x", "line 2: expected a number, not \"x\""},
        {"a.obj", "v 1 2 -nan", "line 1: -nan is not a finite number"},
        {"a.obj", "v 1 2 1e39", "line 1: 1e39 is not a finite number"},
        {"a.obj", "v 0 0 0\nf 1 1 2", "line 2: there is no vertex 2; the file has 1 so far"},
        {"a.obj", "v 0 0 0\nf 1 0 -1", "line 2: there is no vertex 0"},
        {"a.obj", "v 0 0 0\nvn 0 0 1\nf 1//-2", "line 3: there is no normal -2"},
        {"a.obj", "v 0 0 0\nf 1.5 1 1", "line 2: expected a corner such as 1/2/3"},
        {"a.obj", "<html>", "not an OBJ file"},
        {"a.ply", "solid", "line 1: not a PLY file"},
        {"a.ply", PLY "property quad w\n", "line 7: \"quad\" is not one of PLY's types"},
        {"a.ply", PLY "end_header\n0 inf 0",
         "line 8: the position of vertex 0 is not a finite number"},
        {"a.ply",
         PLY "element face 1\nproperty list uchar int vertex_indices\nend_header\n0 0 0\n3 0 0 1\n",
         "line 11: there is no vertex 1"},
        {"a.ply",
         PLY
         "element face 999999999999\nproperty list uchar int vertex_indices\nend_header\n0 0 0\n",
         "over the limit of 200000000 (triangles)"},
        {"a.stl", "solid\nfacet\nvertex 0 0 0\nendloop",
         "line 4: the facet has under three corners"},
        {"a.stl", "solid\nfacet\nvertex 0 0 0\n", "\"endsolid\" is missing"},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        Error error;
        CHECK(!import_text(faults[i][0], faults[i][1], &error), "%s", faults[i][1]);
        CHECK_CONTAINS(error.message, faults[i][0]);
        CHECK_CONTAINS(error.message, faults[i][2]);
    }
}

// OBJ has no end marker, so a cut one may load; the others must not.
static void cut_everywhere(Path path, size_t ignorable_bytes)
{
    Buffer content;
    Error error;
    CHECK_OK(file_read(path.text, &content, &error), error);
    for (size_t size = 0; size < content.size; size++) {
        uint8_t *cut = memory_copy(content.data, size, 1);
        Scene *scene = import_scene_bytes(path.text, (ByteView){cut, size}, &options, &error);
        CHECK(!scene || content.size - size <= ignorable_bytes, "%s loads when cut at %zu",
              path.text, size);
        REQUIRE(scene || strstr(error.message, path.text));
        scene_destroy(scene);
        free(cut);
    }
    buffer_free(&content);
}

TEST(cut_files_are_refused)
{
    cut_everywhere(test_path("data/house.obj"), SIZE_MAX);
    cut_everywhere(test_path("data/wedge.ply"), 1);
    cut_everywhere(test_path("data/wedge.stl"), strlen(" wedge\n"));
    cut_everywhere(shared_path("meshes/stl/StarWithEmptyHeader.stl"), 0);
}

RUN_TESTS(CASE(numbers_read_as_the_c_library_reads_them),
          CASE(concave_polygons_are_covered_exactly), CASE(an_obj_arrives_as_authored),
          CASE(items_have_their_names), CASE(binary_ply_reads_in_both_byte_orders),
          CASE(a_long_binary_ply_reads_as_its_text_does),
          CASE(stl_colors_follow_the_convention_of_their_header),
          CASE(mtl_is_read_as_its_writer_means_it),
          CASE(maps_keep_their_range_and_follow_their_options), CASE(real_files_load),
          CASE(faults_are_named_with_their_line), CASE(cut_files_are_refused))
