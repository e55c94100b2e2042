// What each of Khronos's sample models is there to test, by its own description.
#include <stdio.h>

#include "base/file.h"
#include "support/rendering.h"

static SceneFile file;

// Without lighting it is under a white sky.
typedef struct {
    ImportOptions import;
    bool cull;
    LightingKind lighting;
} Opening;

static void open_file(const char *name, const char *form, const char *extension, Opening opening)
{
    char relative[256];
    snprintf(relative, sizeof relative, "gltf/%s/%s/%s.%s", name, form, name, extension);
    Settings settings;
    settings_init(&settings);
    settings.import = opening.import;
    settings.cull = opening.cull;
    settings.lighting = opening.lighting ? (Lighting){.kind = opening.lighting}
                                         : (Lighting){.kind = LIGHTING_COLOR, .color = ALL(1)};
    use_all_features(true);
    scene_file_open(&file, shared_path(relative).text, &settings);
}

static void open_with(const char *name, Opening opening)
{
    char path[sizeof(Path) + 256];
    snprintf(path, sizeof path, "%s/%s/glTF-Binary/%s.glb", shared_path("gltf").text, name, name);
    bool binary = file_size(path) > 0;
    open_file(name, binary ? "glTF-Binary" : "glTF", binary ? "glb" : "gltf", opening);
}

#define OPEN(name, ...) open_with(name, (Opening){.import.confine = false, __VA_ARGS__})
#define POSED(seconds) .import.posed = true, .import.pose_seconds = seconds
#define IN_THE_DARK .lighting = LIGHTING_COLOR
#define IN_THE_STUDIO .lighting = LIGHTING_STUDIO
#define CHECK_BOUNDS(tolerance, ...) check_bounds(__LINE__, tolerance, (Bounds){__VA_ARGS__})

static void check_bounds(int line, double tolerance, Bounds expected)
{
    check_near(__FILE__, line, "low",
               vec3_length(vec3_subtract(file.loaded.summary.bounds.low, expected.low)), 0,
               tolerance);
    check_near(__FILE__, line, "high",
               vec3_length(vec3_subtract(file.loaded.summary.bounds.high, expected.high)), 0,
               tolerance);
}

static FloatImage render_file(RenderSpec spec)
{
    if (!file.packed)
        scene_file_pack(&file, ALL_LAYOUTS);
    return render_packed(file.packed, spec).image;
}

// A square of this half size around (x, y), seen from the front.
static FloatImage look(double x, double y, double half_size, uint32_t edge, uint32_t spp,
                       uint32_t bounces)
{
    Camera camera = {.position = {x, y, 3 * bounds_radius(file.loaded.summary.bounds)},
                     .forward = {0, 0, -1},
                     .up = {0, 1, 0},
                     .orthographic = true,
                     .half_height = half_size};
    return render_file((RenderSpec){camera, edge, edge, .spp = spp, .bounces = bounces});
}

static Vec3 mean_of(FloatImage image)
{
    Vec3 mean = image_mean(&image, 0, 0, image.width, image.height);
    float_image_free(&image);
    return mean;
}

static Vec3 color_at(double x, double y, double half_size)
{
    return mean_of(look(x, y, half_size, 8, 128, 8));
}

// The share of a square's pixels in which one channel is far above the others.
static double share_of(int channel, double x, double y, double half_size)
{
    FloatImage image = look(x, y, half_size, 128, 8, 1);
    double share = 0;
    for (const float *pixel = image.rgb; pixel < image.rgb + (size_t)3 * 128 * 128; pixel += 3)
        share += (pixel[channel] >
                  0.1 + 2.5 * fmaxf(pixel[(channel + 1) % 3], pixel[(channel + 2) % 3])) /
                 (128.0 * 128);
    float_image_free(&image);
    return share;
}

enum { RED, GREEN, BLUE };

// The mean difference between two squares of one size, in 8 by 8 cells, over their mean.
static double mismatch(double x, double y, double other_x, double other_y, double half_size,
                       uint32_t bounces)
{
    FloatImage first = look(x, y, half_size, 8, 512, bounces),
               second = look(other_x, other_y, half_size, 8, 512, bounces);
    double difference = 0, sum = 0;
    for (size_t i = 0; i < (size_t)3 * 64; i++) {
        difference += fabsf(first.rgb[i] - second.rgb[i]);
        sum += (first.rgb[i] + second.rgb[i]) / 2;
    }
    float_image_free(&first);
    float_image_free(&second);
    return sum > 0 ? difference / sum : 0;
}

TEST(boxes)
{
    const char *forms[][3] = {{"Box", "glTF", "gltf"},
                              {"Box", "glTF-Binary", "glb"},
                              {"Box", "glTF-Embedded", "gltf"},
                              {"BoxInterleaved", "glTF-Binary", "glb"},
#ifdef TESSERA_HAS_DRACO
                              {"Box", "glTF-Draco", "gltf"}
#endif
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        open_file(forms[i][0], forms[i][1], forms[i][2], (Opening){0});
        CHECK_BOUNDS(1e-4, ALL(-0.5), ALL(0.5));
        REQUIRE(file.loaded.summary.triangles == 12 && share_of(RED, 0, 0, 0.49) > 0.95);
    }
    OPEN("BoxVertexColors", );
    REQUIRE(share_of(BLUE, 0.1, 0.1, 0.1) > 0.9);
    Vec3 magenta = color_at(0.95, 0.05, 0.04);
    REQUIRE(magenta.x > 0.8 && magenta.y < 0.15 && magenta.z > 0.8);
}

// The share of the square around (x, y) that a model covers, by how much sky it hides.
static double coverage(double x, double y, double half_size)
{
    return 1 - mean_of(look(x, y, half_size, 32, 32, 0)).x;
}

TEST(forms_of_geometry)
{
    OPEN("TriangleWithoutIndices", );
    CHECK_NEAR(coverage(0.5, 0.5, 0.5), 0.5, 2e-3);
    OPEN("MultipleScenes", );
    CHECK_NEAR(coverage(0.5, 0.5, 0.5), 1, 2e-3);
    OPEN("MultipleScenes", .import.scene = "0");
    CHECK_NEAR(coverage(0.5, 0.5, 0.5), 0.5, 2e-3);
    OPEN("SimpleSparseAccessor", ); // A strip of 6 by 1, with peaks 1, 2 and 3 above it.
    CHECK_NEAR(36 * coverage(3, 3, 3), 12, 0.05);
    OPEN("MeshPrimitiveModes", );
    REQUIRE(strcmp(file.scene->unsupported.items[0], "points and lines") == 0);
    for (int hexagon = -1; hexagon <= 1; hexagon++)
        CHECK_NEAR(4 * coverage(2 * hexagon, -3, 1), 1.5 * sqrt(3), 0.01);
    OPEN("SimpleInstancing", );
    REQUIRE(file.scene->meshes.count == 1 && file.scene->objects.count == 125);
    CHECK_AT(file.scene->objects.items[124].transform.origin, 1e-6, 10, 10, 10);
    CHECK_NEAR(vec3_length(file.scene->objects.items[124].transform.x), 2, 1e-5);
    OPEN("Cameras", );
    REQUIRE(file.scene->cameras.count == 2 && !file.scene->cameras.items[0].orthographic);
    // A unit square that leans back by 45 degrees, in a view of 2 by 2.
    CHECK_NEAR(
        4 * (1 -
             mean_of(render_file((RenderSpec){file.scene->cameras.items[1], 32, 32, .spp = 32})).x),
        sqrt(0.5), 5e-3);
}

// Each arrow's far end is nearest to the target of its own colour, and in line with it.
TEST(orientations)
{
    OPEN("OrientationTest", );
    const Object *objects = file.scene->objects.items;
    for (size_t i = 0; i < 6; i++) {
        const Transform *arrow = &objects[i].transform;
        Vec3 along = transform_vector(
            arrow, bounds_center(mesh_bounds(&file.scene->meshes.items[objects[i].mesh])));
        Vec3 target = bounds_center(mesh_bounds(&file.scene->meshes.items[objects[7 + i].mesh]));
        CHECK_NEAR(
            vec3_dot(vec3_normalize(along), vec3_normalize(vec3_subtract(target, arrow->origin))),
            1, 1e-3);
    }
}

// The bounds of the fox, the figure and the cube are those that Blender 3.4 gives.
TEST(skins_and_morphs)
{
    OPEN("Fox", .import.animation = "Run", POSED(0.5));
    CHECK_BOUNDS(1e-3, {-13.1452, -1.2517, -95.9886}, {14.0621, 73.8171, 68.2067});
    OPEN("Fox", .import.animation = "Walk", POSED(0.25));
    CHECK_BOUNDS(1e-3, {-12.3171, -0.4631, -92.4817}, {12.8676, 75.8191, 69.9613});
    const char *figures[] = {"glTF", "glTF-Embedded",
#ifdef TESSERA_HAS_DRACO
                             "glTF-Draco"
#endif
    };
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        open_file("RiggedFigure", figures[i], "gltf", (Opening){POSED(0.5)});
        CHECK_BOUNDS(1e-3, {-0.4228, 0, -0.1208}, {0.4123, 1.4696, 0.2221});
    }
    for (int quantized = 0; quantized < 2; quantized++) {
        open_file("AnimatedMorphCube", quantized ? "glTF-Quantized" : "glTF", "gltf",
                  (Opening){POSED(1)});
        CHECK_BOUNDS(quantized ? 1.0 / 255 : 1e-3, ALL(-1), {1, 1, -0.2942});
    }
    OPEN("SimpleMorph", POSED(1));
    CHECK_BOUNDS(1e-6, ALL(0), {1.5, 1.5, 0});
    OPEN("SimpleMorph", );
    CHECK_BOUNDS(1e-6, ALL(0), {1, 1.5, 0});
}

static Transform placed_near(double x, double y)
{
    const Object *nearest = file.scene->objects.items;
    for (const Object *other = nearest;
         other < file.scene->objects.items + file.scene->objects.count; other++)
        if (hypot(other->transform.origin.x - x, other->transform.origin.y - y) <
            hypot(nearest->transform.origin.x - x, nearest->transform.origin.y - y))
            nearest = other;
    return nearest->transform;
}

TEST(interpolation)
{
    // A quarter of the way from the first keys to the second.
    OPEN("InterpolationTest", POSED(1.0 / 24 + 9.0 / 24 / 4));
    CHECK_NEAR(placed_near(0, 0).x.x, 1, 1e-4);
    CHECK_NEAR(placed_near(-3.3, 0).x.x, 1 - 0.5 / 4, 1e-4);
    CHECK_NEAR(placed_near(3.3, 0).x.x, 1 - 0.5 * (3.0 / 16 - 2.0 / 64), 1e-4);
    OPEN("InterpolationTest", POSED(10.0 / 24 / 4));
    CHECK_NEAR(placed_near(-3.3, 3.4).x.y, -sin(M_PI / 16), 1e-4);
    CHECK_NEAR(placed_near(0, 3.4).x.y, 0, 1e-6);
    // The shorter channel holds its last value while the other goes on.
    OPEN("BoxAnimated", POSED(3.1));
    Transform inner = placed_near(0, 9);
    REQUIRE(inner.origin.y > 0.5 && inner.origin.y < 2.5);
    CHECK_NEAR(inner.y.y, -1, 1e-5);
}

TEST(check_marks)
{
    OPEN("TextureSettingsTest", .cull = true);
    for (int row = 0; row < 8; row++)
        REQUIRE(share_of(GREEN, 0.45, 2.54 - 1.035 * row, 0.4) > 0.05 &&
                share_of(RED, 0.45, 2.54 - 1.035 * row, 0.4) == 0);
    OPEN("TextureSettingsTest", ); // By default, a face blocks the view from behind too.
    REQUIRE(share_of(RED, 0.45, 2.54, 0.4) > 0.05);
    OPEN("NegativeScaleTest", .cull = true);
    for (int cell = 0; cell < 6; cell++)
        REQUIRE(share_of(GREEN, 1.92 * (cell % 3), cell < 3 ? 2.68 : 1.52, 0.4) > 0.05 &&
                share_of(RED, 1.92 * (cell % 3), cell < 3 ? 2.68 : 1.52, 0.4) == 0);
    OPEN("NegativeScaleTest", IN_THE_STUDIO);
    for (int row = 0; row < 3; row++)
        CHECK_NEAR(mismatch(1, -1 - 1.25 * row, 3, -1 - 1.25 * row, 0.3, 1), 0, 0.1);
    OPEN("VertexColorTest", );
    for (int channel = RED; channel <= BLUE; channel++) {
        CHECK_NEAR(mismatch(0.64 * (channel - 1), 0.33, 0.64 * (channel - 1), -0.53, 0.2, 1), 0,
                   0.3);
        REQUIRE(share_of(channel, 0.64 * (channel - 1), 0.33, 0.2) > 0.1 &&
                share_of((channel + 1) % 3, 0.64 * (channel - 1), 0.33, 0.2) == 0);
    }
}

TEST(alpha_modes)
{
    OPEN("AlphaBlendModeTest", );
    // Opaque, blended, and cut off at 0.25, 0.5 and 0.75; near the top, where alpha is low, and
    // downward.
    const double heights[] = {1.8, 1.35, 0.95, 0.5};
    double last_blended = 0;
    for (int level = 0; level < 4; level++) {
        Vec3 blended = color_at(-1.5, heights[level], 0.1);
        REQUIRE(blended.y / blended.x > last_blended);
        last_blended = blended.y / blended.x;
        for (int box = 0; box < 4; box++) {
            Vec3 color = color_at(box ? 1.5 * (box - 1) : -3, heights[level], 0.1);
            CHECK((color.y > 1.2 * color.x) == (level >= box), "box %d at level %d", box, level);
        }
    }
    REQUIRE(share_of(RED, -2.6, 0, 0.3) == 0 && share_of(RED, -1.1, 0, 0.3) == 0);
}

TEST(texture_coordinates)
{
    OPEN("TextureCoordinateTest", ); // Each picture has a chequered outer corner.
    for (int corner = 0; corner < 4; corner++) {
        double x = corner % 2 ? 1 : -1, y = corner / 2 ? 1 : -1;
        REQUIRE(vec3_length(color_at(1.08 * x, 1.08 * y, 0.08)) <
                0.85 * vec3_length(color_at(0.45 * x, 0.45 * y, 0.05)));
    }
    OPEN("TextureTransformTest", );
    REQUIRE(share_of(GREEN, -1.1, 0.55, 0.4) > 0.7 && share_of(BLUE, 0, 0.55, 0.4) > 0.7);
    Vec3 cyan = color_at(0.75, 0.9, 0.05);
    REQUIRE(cyan.x < 0.1 && cyan.y > 0.4 && cyan.z > 0.4);
    const double arrow_heads[][2] = {{-1.27, -0.83}, {-0.1, -0.445}, {0.96, -0.66}};
    for (size_t i = 0; i < COUNT_OF(arrow_heads); i++)
        CHECK(color_at(arrow_heads[i][0], arrow_heads[i][1], 0.02).x < 0.15, "arrow %zu", i);
    OPEN("MultiUVTest", IN_THE_DARK); // The glowing logo lies in the middle only by the second set.
    REQUIRE(color_at(0.3, 0, 0.3).y > 0.1 && color_at(0, 0.7, 0.25).y == 0 &&
            color_at(0, -0.7, 0.25).y == 0);
}

TEST(colour_encodings)
{
    OPEN("TextureEncodingTest", );
    for (int cell = 0; cell < 9; cell++) {
        int row = cell / 3;
        CHECK_NEAR(mismatch(-2.75, 2 - 3 * row, 0.25 + 3 * (cell % 3), 2 - 3 * row, 0.4, 1), 0,
                   0.03);
    }
    OPEN("TextureLinearInterpolationTest", IN_THE_DARK);
    CHECK_AT(mean_of(look(1.5, -1, 0.3, 8, 4, 0)), 5e-3, 0, 0.5, 0);
    OPEN("EmissiveStrengthTest", IN_THE_DARK);
    for (int cube = 0; cube < 5; cube++)
        CHECK_AT(vec3_scale(mean_of(look(3 * cube - 6, 0, 0.4, 8, 4, 0)), 1.0 / (1 << cube)), 1e-5,
                 0.1, 0.5, 0.9);
    OPEN("UnlitTest", IN_THE_STUDIO);
    CHECK_AT(color_at(-1.2, 0, 0.6), 0.01, 1, 0.212, 0);
    CHECK_AT(color_at(1.2, 0, 0.6), 0.01, 0, 0.212, 1);
}

// In each pair, the left is real geometry and the right a normal map, turned another way in each
// row.
TEST(normal_maps)
{
    OPEN("NormalTangentTest", IN_THE_STUDIO);
    for (int row = 0; row < 5; row++)
        for (int column = 0; column < 2; column++)
            CHECK_NEAR(mismatch(0.8 * column - 0.96, 0.8 - 0.4 * row, 0.8 * column - 0.64,
                                0.8 - 0.4 * row, 0.06, 1),
                       0, 0.1);
}

TEST(specular_and_roughness)
{
    OPEN("SpecularTest", );
    CHECK_AT(color_at(-0.115, 0.33, 0.03), 0, 0, 0, 0);
    for (int cell = 0; cell < 15; cell++) {
        int pair = cell / 5;
        Vec3 by_factor = color_at(0.325 - 0.11 * (cell % 5), 0.33 - 0.22 * pair, 0.01);
        CHECK_AT(color_at(0.325 - 0.11 * (cell % 5), 0.22 - 0.22 * pair, 0.01), 1e-3, by_factor.x,
                 by_factor.y, by_factor.z);
    }
    CHECK_AT(color_at(0.325, -0.11, 0.01), 1e-3, 0.04, 0.04, 0);
    REQUIRE(color_at(0.325, -0.33, 0.01).x > 0.95);

    // A tiny model. Its smoothest metal has the brightest highlight, and its roughest the dimmest.
    OPEN("MetalRoughSpheresNoTextures", IN_THE_STUDIO);
    double last = INFINITY;
    for (int column = 2; column < 7; column += 2) {
        double highlight = color_at(0.001 * column - 0.00009, 0.006 + 0.000144, 0.00002).x;
        REQUIRE(highlight < 0.9 * last);
        last = highlight;
    }
}

TEST(layers)
{
    OPEN("ClearCoatTest", IN_THE_STUDIO); // The middle is the left under the right.
    for (int row = 0; row < 6; row++) {
        Vec3 seen[3];
        for (int column = 0; column < 3; column++)
            seen[column] = mean_of(look(2.1 * (column - 1), 5.25 - 2.1 * row, 0.9, 16, 512, 1));
        // In the channel that its colour lacks, the base has only its gloss, and the coat dims
        // that.
        int faint = row ? RED : BLUE;
        double base = vec3_component(seen[0], faint), coated = vec3_component(seen[1], faint),
               coat = vec3_component(seen[2], faint);
        if (row != 1) // There, the right one is partly transparent.
            REQUIRE(coated > coat + base / 2 && coated < coat + base);
        REQUIRE(coated > base);
    }
    OPEN("AnisotropyStrengthTest", IN_THE_STUDIO);
    REQUIRE(mismatch(3, 1, 3, 5, 0.2, 1) < 0.06 && mismatch(-3, 0, -3, 6, 0.2, 1) > 0.3);
    OPEN("IridescenceSuzanne", ); // Their base colours are grey.
    for (int head = -1; head <= 0; head++) {
        Vec3 color = color_at(3 * head, 0.65, 0.03);
        REQUIRE(fmax(fmax(color.x, color.y), color.z) >
                1.08 * fmin(fmin(color.x, color.y), color.z));
    }
    OPEN("SheenChair", .import.variant = "Peacock Velvet");
    Vec3 peacock = color_at(0, 0.58, 0.05);
    REQUIRE(peacock.y > 2 * peacock.x && (file.packed->features & FEATURE_SHEEN));
    OPEN("SheenChair", );
    REQUIRE(share_of(RED, 0, 0.58, 0.05) > 0.9);
}

TEST(transmission)
{
    OPEN("AttenuationTest", ); // Each column has the shade of its sample at the top.
    const double columns[] = {-2, 0, 2.5, 6};
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        Vec3 sample = color_at(columns[i], 6, 0.2);
        for (int row = 1; row < 5; row++) {
            Vec3 block = color_at(columns[i], 6 - 3 * row, 0.2);
            CHECK_NEAR(block.x / block.z, sample.x / sample.z, 0.04);
        }
    }
    OPEN("TransmissionTest", ); // The chequered cloth shows through the smooth yellow ball, and
                                // less through the rough.
    double contrasts[2];
    for (int row = 0; row < 2; row++) {
        FloatImage image = look(-0.367, 0.226 - 0.226 * row, 0.06, 8, 512, 4);
        double least = INFINITY, most = 0;
        for (size_t i = 0; i < 64; i++) {
            least = fmin(least, image.rgb[3 * i]);
            most = fmax(most, image.rgb[3 * i]);
        }
        contrasts[row] = most / least;
        Vec3 mean = mean_of(image);
        REQUIRE(mean.x > 2 * mean.z);
    }
    REQUIRE(contrasts[0] > 2 && contrasts[1] < 0.8 * contrasts[0]);
    scene_file_free(&file);
}

RUN_TESTS(CASE(boxes), CASE(forms_of_geometry), CASE(orientations), CASE(skins_and_morphs),
          CASE(interpolation), CASE(check_marks), CASE(alpha_modes), CASE(texture_coordinates),
          CASE(colour_encodings), CASE(normal_maps), CASE(specular_and_roughness), CASE(layers),
          CASE(transmission))
