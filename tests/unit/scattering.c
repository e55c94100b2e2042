// Each BSDF lobe, the phase function and the lamps, through the kernels: sampling against the
// density, and energy in a white furnace.
#include "pack/parts.h"
#include "support/probe.h"

enum { ROWS = 20, COLUMNS = 20, CELLS = ROWS * COLUMNS, FINE = 24 };
enum { SAMPLE_COUNT = 100000, FINE_COUNT = CELLS * FINE * FINE };

typedef struct {
    uint32_t material, from_inside;
    float cosine, numbers[4];
} Question;

typedef struct {
    float direction[3], value[3], pdf;
    uint32_t refracted;
} Answer;

typedef struct { // NOLINT(clang-analyzer-optin.performance.Padding): the order suits the table
    const char *name;
    Material material;
    bool from_inside;
} Lobe;

static size_t white_lobes(double roughness, Lobe *lobes)
{
    Material plastic = material_plastic(ALL(1), roughness), metal = plastic, thin = plastic;
    Material glass = clear_glass(roughness), diamond = glass, mixed = glass;
    metal.values.metallic = 1;
    thin.values.transmission = 1;
    diamond.values.ior = 2.4f;
    mixed.values.metallic = 0.3f;
    mixed.values.transmission = 0.5f;
    Material coated = plastic, cloth = plastic, brushed = metal, grained = plastic, leaf = plastic,
             film = plastic, older = plastic;
    coated.values.coat = 1;
    coated.values.coat_roughness = cloth.values.sheen_roughness = (float)roughness;
    vec3_store(cloth.values.sheen_color, ALL(1));
    brushed.values.anisotropy = 0.8f;
    grained.values.anisotropy = 0.5f;
    leaf.values.translucency = 0.4f;
    film.values.iridescence = 1;
    film.values.film_thickest_nm = 5000; // Too thick to have a colour.
    older.values.ior = 0;
    const Lobe all[] = {
        {"clear coat", coated, false},
        {"sheen", cloth, false},
        {"brushed metal", brushed, false},
        {"anisotropic plastic", grained, false},
        {"diffuse transmission", leaf, false},
        {"thin film", film, false},
        {"specular-glossiness", older, false},
        {"diffuse", lambertian(1), false},
        {"metal", metal, false},
        {"plastic", plastic, false},
        {"thin wall", thin, false},
        {"glass", glass, false},
        {"glass from inside", glass, true},
        {"diamond from inside", diamond, true},
        {"mixture", mixed, false},
    };
    memcpy(lobes, all, sizeof all);
    return COUNT_OF(all);
}

#define MOST_LOBES 32

static PackedScene *pack_lobes(const Lobe *lobes, size_t count)
{
    Scene *scene = new_scene();
    for (size_t i = 0; i < count; i++)
        add_square(scene, lobes[i].material, ALL(0), 1, false);
    return pack_and_destroy(scene);
}

static Answer *ask(const PackedScene *packed, const char *kernel, Question *questions, size_t count)
{
    Answer *answers = run_probe((Probe){.file = "kernels/scattering.cl",
                                        .kernel = kernel,
                                        .scene = packed,
                                        .layout = LAYOUT_WIDE,
                                        .input = questions,
                                        .count = count,
                                        .input_bytes = sizeof(Question),
                                        .output_bytes = sizeof(Answer)});
    free(questions);
    return answers;
}

static Answer *draw_with(const PackedScene *packed, const char *kernel, Question question)
{
    uint64_t random = 42;
    Question *questions = NEW_ARRAY(Question, SAMPLE_COUNT);
    REQUIRE(questions);
    for (size_t i = 0; i < SAMPLE_COUNT; i++) {
        questions[i] = question;
        for (int n = 0; n < 4; n++)
            questions[i].numbers[n] = (float)random_unit(&random);
    }
    return ask(packed, kernel, questions, SAMPLE_COUNT);
}

static Answer *draw_samples(const PackedScene *packed, Question question)
{
    return draw_with(packed, "sample", question);
}

// Rows are even in the polar angle, which resolves the peaks near the poles.
static double fine_theta(size_t index)
{
    size_t row = index / ((size_t)COLUMNS * FINE);
    return M_PI * ((double)row + 0.5) / (ROWS * FINE);
}

static double fine_solid_angle(size_t index)
{
    return sin(fine_theta(index)) * 2 * M_PI * M_PI / FINE_COUNT;
}

static Vec3 fine_direction(size_t index)
{
    double theta = fine_theta(index);
    double phi =
        2 * M_PI * ((double)(index % ((size_t)COLUMNS * FINE)) + 0.5) / (COLUMNS * FINE) - M_PI;
    return (Vec3){sin(theta) * cos(phi), sin(theta) * sin(phi), cos(theta)};
}

static Answer *evaluate_sphere(const PackedScene *packed, Question question)
{
    Question *questions = NEW_ARRAY(Question, FINE_COUNT);
    REQUIRE(questions);
    for (size_t i = 0; i < FINE_COUNT; i++) {
        questions[i] = question;
        vec3_store(questions[i].numbers, fine_direction(i));
    }
    return ask(packed, "evaluate", questions, FINE_COUNT);
}

// Pearson's statistic as a standard normal deviate (Wilson and Hilferty). Sparse cells are pooled.
static double chi_square_deviate(const Answer *samples, const Answer *sphere)
{
    double seen[CELLS] = {0}, expected[CELLS] = {0};
    for (const Answer *sample = samples; sample < samples + SAMPLE_COUNT; sample++) {
        double row = acos(CLAMPED(sample->direction[2], -1.0, 1.0)) / M_PI * ROWS;
        double column =
            (atan2((double)sample->direction[1], (double)sample->direction[0]) / (2 * M_PI) + 0.5) *
            COLUMNS;
        seen[MIN_OF((size_t)row, ROWS - 1) * COLUMNS + MIN_OF((size_t)column, COLUMNS - 1)] +=
            sample->pdf > 0;
    }
    for (size_t i = 0; i < FINE_COUNT; i++)
        expected[i / ((size_t)COLUMNS * FINE * FINE) * COLUMNS + i / FINE % COLUMNS] +=
            SAMPLE_COUNT * (double)sphere[i].pdf * fine_solid_angle(i);
    double statistic = 0, freedom = 1, pooled_seen = 0, pooled_expected = 0;
    for (int cell = 0; cell < CELLS; cell++) {
        bool sparse = expected[cell] < 5;
        pooled_seen += sparse ? seen[cell] : 0;
        pooled_expected += sparse ? expected[cell] : 0;
        statistic += sparse ? 0 : pow(seen[cell] - expected[cell], 2) / expected[cell];
        freedom += !sparse;
    }
    statistic += pow(pooled_seen - pooled_expected, 2) / fmax(pooled_expected, 5);
    return (cbrt(statistic / freedom) - (1 - 2 / (9 * freedom))) / sqrt(2 / (9 * freedom));
}

TEST(samples_follow_the_density)
{
    for (int setting = 0; setting < 4; setting++) {
        Lobe lobes[MOST_LOBES];
        size_t count = white_lobes(setting % 2 ? 0.85 : 0.45, lobes);
        PackedScene *packed = pack_lobes(lobes, count);
        for (uint32_t i = 0; i < count; i++) {
            Question question = {i, lobes[i].from_inside, setting / 2 ? 0.3f : 0.9f, {0}};
            Answer *samples = draw_samples(packed, question),
                   *sphere = evaluate_sphere(packed, question);
            double deviate = chi_square_deviate(samples, sphere);
            CHECK(deviate < 4, "%s, setting %d: %.1f deviations", lobes[i].name, setting, deviate);
            free(samples), free(sphere);
        }
        packed_scene_release(packed);
    }
}

// Also checks the density that the samples report.
static void check_density(Scene *scene, const char *kernel, float number,
                          double (*density)(Vec3 direction, double number))
{
    scene->anchor = (Viewpoint){.exists = true};
    PackedScene *packed = pack_and_destroy(scene);
    CHECK_AT(packed_point(packed, ALL(0)), 0, 0, 0, 0);
    Answer *samples = draw_with(packed, kernel, (Question){.cosine = number}),
           *sphere = NEW_ARRAY(Answer, FINE_COUNT);
    REQUIRE(sphere);
    for (size_t i = 0; i < FINE_COUNT; i++)
        sphere[i].pdf = (float)density(fine_direction(i), number);
    double deviate = chi_square_deviate(samples, sphere);
    CHECK(deviate < 4, "%s at %g: %.1f deviations", kernel, number, deviate);
    for (size_t i = 0; i < 1000; i++)
        CHECK_WITHIN_SHARE(samples[i].pdf, density(vec3_load(samples[i].direction), number), 1e-3);
    free(samples), free(sphere);
    packed_scene_release(packed);
}

static double henyey_greenstein(Vec3 direction, double g)
{
    return (1 - g * g) / (4 * M_PI * pow(1 + g * g - 2 * g * direction.x, 1.5));
}

TEST(the_phase_function_is_sampled_exactly)
{
    static const float means[] = {-0.6f, 0, 1e-4f, 0.3f, 0.85f};
    for (size_t i = 0; i < COUNT_OF(means); i++)
        check_density(white_floor(), "sample_phase", means[i], henyey_greenstein);
}

static double even_cone(Vec3 direction, double cosine)
{
    return direction.x > cosine ? 1 / (2 * M_PI * (1 - cosine)) : 0;
}

static double even_octant(Vec3 direction, double unused)
{
    (void)unused;
    return direction.x > 0 && direction.y > 0 && direction.z > 0 ? 2 / M_PI : 0;
}

TEST(lamps_are_sampled_evenly_over_what_they_cover)
{
    SceneLight bulb = point_light((Vec3){5, 0, 0}, 1), disc = sun((Vec3){-1, 0, 0}, 1);
    bulb.radius = 4;
    disc.angle = 2 * acos(0.6);
    for (int i = 0; i < 2; i++) {
        Scene *scene = white_floor();
        REQUIRE(LIST_PUSH(scene->lights, i ? disc : bulb));
        check_density(scene, "sample_lamp", 0.6f, even_cone);
    }
    Scene *scene = white_floor();
    Mesh mesh = {0};
    REQUIRE(
        LIST_PUSH(mesh.vertices, (Vertex){.position = {1, 0, 0}}) &&
        LIST_PUSH(mesh.vertices, (Vertex){.position = {0, 0, 3}}) &&
        LIST_PUSH(mesh.vertices, (Vertex){.position = {0, 2, 0}}) &&
        LIST_PUSH(mesh.triangles, (Triangle){{0, 1, 2}, scene_add_material(scene, emitter(1))}) &&
        LIST_PUSH(scene->meshes, mesh) && scene_place(scene, 1, ALL(0), 0, ALL(1)));
    check_density(scene, "sample_lamp", 0, even_octant);
}

TEST(the_chi_square_test_notices_a_slightly_wrong_density)
{
    Lobe lobes[2] = {{.material = material_default()}, {.material = material_default()}};
    lobes[0].material.values.roughness = 0.5f;
    lobes[1].material.values.roughness = 0.52f;
    PackedScene *packed = pack_lobes(lobes, 2);
    Answer *samples = draw_samples(packed, (Question){.cosine = 0.7f});
    Answer *sphere = evaluate_sphere(packed, (Question){.material = 1, .cosine = 0.7f});
    REQUIRE(chi_square_deviate(samples, sphere) > 4);
    free(samples), free(sphere);
    packed_scene_release(packed);
}

// The share of energy that is kept. Refraction scales radiance by the indices' ratio, squared.
static double albedo(const PackedScene *packed, const Lobe *lobe, Question question)
{
    double eta = lobe->from_inside ? 1 / lobe->material.values.ior : lobe->material.values.ior,
           sum = 0;
    Answer *samples = draw_samples(packed, question);
    for (size_t i = 0; i < SAMPLE_COUNT; i++)
        sum += samples[i].value[1] * (samples[i].refracted ? eta * eta : 1);
    free(samples);
    return sum / SAMPLE_COUNT;
}

TEST(white_materials_keep_all_light)
{
    static const double roughnesses[] = {0, 0.05, 0.2, 0.43, 0.7, 1};
    static const float cosines[] = {1, 0.72f, 0.3f, 0.08f};
    for (size_t r = 0; r < COUNT_OF(roughnesses); r++) {
        Lobe lobes[MOST_LOBES];
        size_t count = white_lobes(roughnesses[r], lobes);
        PackedScene *packed = pack_lobes(lobes, count);
        for (uint32_t i = 0; i < count; i++) {
            for (size_t c = 0; c < COUNT_OF(cosines); c++) {
                double kept =
                    albedo(packed, &lobes[i], (Question){i, lobes[i].from_inside, cosines[c], {0}});
                CHECK(fabs(kept - 1) < 0.02, "%s, roughness %g, cosine %g keeps %.4f",
                      lobes[i].name, roughnesses[r], cosines[c], kept);
            }
        }
        packed_scene_release(packed);
    }
}

// glTF's formulas as its specification writes them, for a black dielectric: gloss alone.
TEST(gloss_matches_the_specification)
{
    Lobe lobe = {.material = material_plastic(ALL(0), 0.5)};
    PackedScene *packed = pack_lobes(&lobe, 1);
    Answer *sphere = evaluate_sphere(packed, (Question){.cosine = 0.6f});
    const Vec3 view = {0.64, 0.48, 0.6};
    const double alpha2 = pow(0.5, 4);
    for (size_t i = 0; i < FINE_COUNT / 2; i += 97) {
        double theta = fine_theta(i),
               phi = 2 * M_PI * ((double)(i % ((size_t)COLUMNS * FINE)) + 0.5) / (COLUMNS * FINE) -
                     M_PI;
        Vec3 light = {sin(theta) * cos(phi), sin(theta) * sin(phi), cos(theta)},
             half = vec3_normalize(vec3_add(view, light));
        double distribution = alpha2 / (M_PI * pow(half.z * half.z * (alpha2 - 1) + 1, 2));
        double visibility = 0.5 / (light.z * sqrt(view.z * view.z * (1 - alpha2) + alpha2) +
                                   view.z * sqrt(light.z * light.z * (1 - alpha2) + alpha2));
        double fresnel = 0.04 + 0.96 * pow(1 - vec3_dot(view, half), 5);
        CHECK_WITHIN_SHARE(sphere[i].value[0], fresnel * distribution * visibility * light.z, 1e-4);
    }
    free(sphere);
    packed_scene_release(packed);
}

RUN_TESTS(CASE(samples_follow_the_density), CASE(the_phase_function_is_sampled_exactly),
          CASE(lamps_are_sampled_evenly_over_what_they_cover),
          CASE(the_chi_square_test_notices_a_slightly_wrong_density),
          CASE(white_materials_keep_all_light), CASE(gloss_matches_the_specification))
