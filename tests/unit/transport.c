// Layers, shading normals, panes and cut-outs, in scenes whose answer is known.
#include "shared/fresnel.h"
#include "support/rendering.h"

static Rendering furnace_photo(Material material, uint32_t segments, bool bumpy)
{
    static const uint8_t steep_bumps[] = {230, 128, 205, 255, 128, 25,  205, 255,
                                          25,  128, 205, 255, 128, 230, 205, 255};
    Scene *scene = new_scene();
    if (bumpy)
        set_texture(scene, &material, SLOT_NORMAL, 2, 2, steep_bumps);
    add_sphere(scene, material, ALL(0), 1, segments);
    scene->environment.color = ALL(1);
    Camera camera = {.position = {0, 0, 3},
                     .forward = {0, 0, -1},
                     .up = {0, 1, 0},
                     .orthographic = true,
                     .half_height = 1};
    return render_scene(scene, (RenderSpec){camera, 16, 16, .spp = 256, .bounces = 64});
}

TEST(white_spheres_vanish_in_a_white_furnace)
{
    use_all_features(true);
    for (int kind = 0; kind < 5; kind++) {
        for (int step = 0; step < 6; step++) {
            double roughness = step < 4 ? step / 3.0 : 0.3;
            Material material =
                kind == 3 ? clear_glass(roughness) : material_plastic(ALL(1), roughness);
            material.values.metallic = kind == 1;
            material.values.coat = kind == 2;
            material.values.coat_roughness = (float)roughness;
            material.values.transmission += kind == 4;
            Rendering rendering = furnace_photo(material, step == 4 ? 8 : 64, step == 5);
            double mean = image_mean(&rendering.image, 0, 0, 16, 16).y, darkest = 1;
            for (size_t i = 0; i < 256; i++)
                darkest = fmin(darkest, rendering.image.rgb[3 * i + 1]);
            // The sphere covers about three quarters of the picture.
            CHECK(fabs(mean - 1) < 0.015 && darkest > 0.8, "kind %d, step %d: mean %g, darkest %g",
                  kind, step, mean, darkest);
            float_image_free(&rendering.image);
        }
    }
}

// Around its equator, a sphere of 12 segments has normals within a degree of the true ones.
TEST(a_coarse_sphere_has_a_smooth_terminator)
{
    for (int degrees = 0; degrees < 30; degrees += 7) {
        double angle = degrees * M_PI / 180;
        Scene *scene = new_scene();
        add_sphere(scene, lambertian(1), ALL(0), 1, 12);
        REQUIRE(LIST_PUSH(scene->lights, sun((Vec3){-cos(angle), 0, -sin(angle)}, M_PI)));
        Camera camera = {.position = {0, 0.01, 3},
                         .forward = {0, 0, -1},
                         .up = {0, 1, 0},
                         .orthographic = true,
                         .half_height = 0.6 / 128};
        Rendering rendering =
            render_scene(scene, (RenderSpec){camera, 128, 1, .spp = 4, .bounces = 1});
        for (size_t i = 0; i < 128; i++) {
            double x = 0.6 * (((double)i + 0.5) / 64 - 1);
            CHECK_NEAR(rendering.image.rgb[3 * i],
                       fmax(x * cos(angle) + sqrt(1 - x * x) * sin(angle), 0), 0.025);
        }
        float_image_free(&rendering.image);
    }
}

static Material pane(Vec3 color, double roughness)
{
    Material material = material_plastic(color, roughness);
    material.values.transmission = 1;
    return material;
}

TEST(sunlight_crosses_panes_without_noise)
{
    for (int frosted = 0; frosted < 2; frosted++) {
        Scene *scene = white_floor();
        add_square(scene, pane((Vec3){1, 0.5, 0.25}, 0.05 * frosted), (Vec3){0, 1, 0}, 2, false);
        add_square(scene, pane((Vec3){1, 1, 0.5}, 0), (Vec3){0, 2, 0}, 2, true);
        REQUIRE(LIST_PUSH(scene->lights, sun((Vec3){0, -1, 0}, M_PI)));
        CHECK_AT(mean_color(scene, floor_spec(1)), 1e-3, 0.96 * 0.96, 0.96 * 0.96 / 2,
                 0.96 * 0.96 / 8);
    }
}

// Light samples and scattered rays must each count for their share. Schlick's weight averages 1/21.
TEST(skylight_crosses_a_pane_once)
{
    Scene *scene = white_floor();
    add_square(scene, pane((Vec3){1, 0.5, 0.5}, 0), (Vec3){0, 0.02, 0}, 5, false);
    scene->environment.color = ALL(1);
    double kept = 0.96 * (1 - 1.0 / 21);
    CHECK_AT(mean_color(scene, floor_spec(2048)), 4e-3, kept, kept / 2, kept / 2);
}

TEST(cut_outs_let_their_share_through)
{
    for (int masked = 0; masked < 2; masked++) {
        Scene *scene = white_floor();
        Material veil = lambertian(0);
        veil.flags |= masked ? MATERIAL_ALPHA_MASK : MATERIAL_ALPHA_BLEND;
        veil.values.alpha = 0.25f;
        add_square(scene, veil, (Vec3){0, 1, 0}, 2, false);
        REQUIRE(LIST_PUSH(scene->lights, sun((Vec3){0, -1, 0}, M_PI)));
        RenderSpec spec = floor_spec(1024);
        spec.camera.half_height = 0.5;
        CHECK_NEAR(mean_radiance(scene, spec), masked ? 1 : 0.75, 0.006);
    }
}

// What a square of the material shows from straight above, under a sky and over a lamp.
static Vec3 seen_between(Material material, double sky, double lamp)
{
    Scene *scene = new_scene();
    add_square(scene, material, ALL(0), 1000, false);
    add_square(scene, emitter(lamp), (Vec3){0, -0.1, 0}, 1000, false);
    scene->environment.color = ALL(sky);
    return mean_color(scene,
                      (RenderSpec){camera_above((Vec3){0, 1, 0}, 1), .spp = 1024, .bounces = 1});
}

TEST(layers_take_their_share)
{
    Material coated = lambertian(0.5), leaf = lambertian(0.5), sign = lambertian(0.3),
             older = material_plastic(ALL(0.2), 0);
    coated.values.coat = 0.5f;
    CHECK_NEAR(seen_between(coated, 1, 0).x, 0.02 + 0.98 * 0.5, 3e-3);
    leaf.values.translucency = 0.4f;
    vec3_store(leaf.values.translucency_color, (Vec3){1, 0.5, 0});
    CHECK_AT(seen_between(leaf, 1, 2), 0.01, 0.3 + 0.8, 0.3 + 0.4, 0.3);
    sign.flags |= MATERIAL_UNLIT;
    CHECK_AT(seen_between(sign, 7, 2), 1e-6, 0.3, 0.3, 0.3);
    older.values.ior = 0;
    vec3_store(older.values.specular_color, (Vec3){0.5, 0.25, 0});
    CHECK_AT(seen_between(older, 1, 0), 5e-3, 0.6, 0.35, 0.1);
}

static double lobe(double nm, double center, double below, double above)
{
    return exp(-0.5 * pow((nm - center) / (nm < center ? below : above), 2));
}

// The eye's response in Rec. 709, by the fit of Wyman, Sloan and Shirley (2013).
static Vec3 response(double nm)
{
    double x = 1.056 * lobe(nm, 599.8, 37.9, 31) + 0.362 * lobe(nm, 442, 16, 26.7) -
               0.065 * lobe(nm, 501.1, 20.4, 26.2);
    double y = 0.821 * lobe(nm, 568.8, 46.9, 40.5) + 0.286 * lobe(nm, 530.9, 16.3, 31.1);
    double z = 1.217 * lobe(nm, 437, 11.8, 36) + 0.681 * lobe(nm, 459, 26, 13.8);
    return (Vec3){3.2405 * x - 1.5371 * y - 0.4985 * z, -0.9693 * x + 1.876 * y + 0.0416 * z,
                  0.0556 * x - 0.204 * y + 1.0572 * z};
}

// Against Airy's formula, summed over the spectrum.
TEST(a_thin_film_interferes)
{
    const double film_iors[] = {1.2247, 2};
    for (int setting = 0; setting < 8; setting++) {
        double n = film_iors[setting / 4], thickness_nm = (1 + setting % 4) * 65 / n;
        Material material = material_plastic(ALL(0), 0);
        material.values.iridescence = 1;
        material.values.film_ior = (float)n;
        material.values.film_thickest_nm = (float)thickness_nm;
        Vec3 seen = seen_between(material, 1, 0);
        double top = (1 - n) / (1 + n), bottom = (n - 1.5) / (n + 1.5);
        Vec3 sum = ALL(0), white = sum;
        for (int nm = 380; nm < 780; nm++) {
            double beat = 2 * top * bottom * cos(4 * M_PI * n * thickness_nm / nm);
            sum = vec3_advance(sum, response(nm),
                               (top * top + bottom * bottom + beat) /
                                   (1 + pow(top * bottom, 2) + beat));
            white = vec3_add(white, response(nm));
        }
        for (int c = 0; c < 3; c++)
            CHECK_NEAR(vec3_component(seen, c),
                       fmax(vec3_component(sum, c) / vec3_component(white, c), 0),
                       0.3 * fabs(top * bottom));
    }
}

// Snell's law puts each channel's image of a line, seen through a slab, in its own place.
TEST(dispersion_parts_the_colours)
{
    const double wavelengths_nm[3] = {615, 545, 465}, dispersion = 5, sine = sqrt(0.5);
    Scene *scene = new_scene();
    Material glass = clear_glass(0), line = emitter(1);
    glass.values.dispersion = (float)dispersion;
    add_square(scene, glass, ALL(0), 9, false);
    add_square(scene, glass, (Vec3){0, -1, 0}, 9, true);
    REQUIRE(scene_place(scene, shape_add_square(scene, scene_add_material(scene, line)),
                        (Vec3){0.5, -1.001, 0}, 0, (Vec3){0.01, 1, 1}));
    Camera camera = {.position = {-1, 1, 0},
                     .forward = {sine, -sine, 0},
                     .up = {0, 0, -1},
                     .orthographic = true,
                     .half_height = 0.001};
    Rendering rendering =
        render_scene(scene, (RenderSpec){camera, 200, 1, .spp = 4096, .bounces = 2});
    for (size_t c = 0; c < 3; c++) {
        double light = 0, moment = 0;
        for (size_t x = 0; x < 200; x++) {
            light += rendering.image.rgb[3 * x + c];
            moment += rendering.image.rgb[3 * x + c] * ((double)x - 99.5) * 0.002;
        }
        double n = 1.5 + 0.5 * dispersion / 20 * (523655 / pow(wavelengths_nm[c], 2) - 1.5168);
        CHECK_NEAR(moment / light, (0.5 - 0.001 - tan(asin(sine / n))) * sine, 0.0015);
        CHECK_WITHIN_SHARE(light * 0.002,
                           0.02 * sine * pow(1 - fresnel_dielectric((float)sine, (float)n), 2),
                           0.03);
    }
    float_image_free(&rendering.image);
}

// A sphere of radiance 1 lights a point that faces it with the square of the sine of its half
// angle.
TEST(thousands_of_emitters_converge_in_few_samples)
{
    for (int textured = 0; textured < 2; textured++) {
        Scene *scene = white_floor();
        Material lamp = emitter(1);
        if (textured) // Bright around half of its axis.
            set_texture(scene, &lamp, SLOT_EMISSION, 2, 1,
                        (const uint8_t[]){255, 255, 255, 255, 0, 0, 0, 255});
        add_sphere(scene, lamp, (Vec3){0, 2, 0}, 0.5, 128);
        RenderSpec spec = floor_spec(64);
        spec.width = spec.height = 16;
        Rendering rendering = render_scene(scene, spec);
        double expected = textured ? 1.0 / 32 : 1.0 / 16, squares = 0;
        for (size_t i = 0; i < 256; i++)
            squares += pow(rendering.image.rgb[3 * i] / expected - 1, 2) / 256;
        CHECK_WITHIN_SHARE(image_mean(&rendering.image, 0, 0, 16, 16).x, expected, 0.015);
        CHECK(sqrt(squares) < 0.15, "a pixel's error is %g", sqrt(squares));
        float_image_free(&rendering.image);
    }
}

// A point off the plane of focus spreads over a disc, by similar triangles.
TEST(the_lens_blurs_what_is_out_of_focus)
{
    Scene *scene = new_scene();
    add_square(scene, emitter(1), ALL(0), 0.02, false);
    Camera camera = {.position = {0, 4, 0},
                     .forward = {0, -1, 0},
                     .up = {0, 0, -1},
                     .half_height = 0.1,
                     .lens_radius = 0.25,
                     .focus_distance = 2};
    Rendering rendering = render_scene(scene, (RenderSpec){camera, 16, 16, .spp = 8192});
    CHECK_WITHIN_SHARE(image_mean(&rendering.image, 5, 5, 6, 6).x,
                       0.04 * 0.04 / (M_PI * 0.25 * 0.25), 0.05);
    CHECK_NEAR(image_mean(&rendering.image, 0, 0, 2, 16).x, 0, 0);
    float_image_free(&rendering.image);
}

// Kernels are built without the features that a scene lacks, which must change nothing.
TEST(leaving_out_unused_features_keeps_the_bits)
{
    FloatImage images[2];
    unsetenv("TESSERA_ALL_FEATURES");
    for (int all = 0; all < 2; all++) {
        use_all_features(all);
        SceneFile file = {0};
        Path path = test_path("data/medley.gltf");
        scene_file_open(&file, path.text, NULL);
        scene_file_pack(&file, ALL_LAYOUTS);
        REQUIRE(file.packed->features == (FEATURE_INSTANCES | FEATURE_ALPHA | FEATURE_SOLIDS));
        images[all] = render_packed(file.packed, (RenderSpec){file.scene->cameras.items[0], 48, 32,
                                                              .spp = 8, .bounces = 8})
                          .image;
        scene_file_free(&file);
    }
    for (size_t i = 0; i < (size_t)3 * 48 * 32; i++)
        REQUIRE(images[0].rgb[i] == images[1].rgb[i]);
    float_image_free(&images[0]);
    float_image_free(&images[1]);
}

RUN_TESTS(CASE(white_spheres_vanish_in_a_white_furnace),
          CASE(a_coarse_sphere_has_a_smooth_terminator), CASE(sunlight_crosses_panes_without_noise),
          CASE(skylight_crosses_a_pane_once), CASE(cut_outs_let_their_share_through),
          CASE(layers_take_their_share), CASE(a_thin_film_interferes),
          CASE(dispersion_parts_the_colours), CASE(thousands_of_emitters_converge_in_few_samples),
          CASE(the_lens_blurs_what_is_out_of_focus),
          CASE(leaving_out_unused_features_keeps_the_bits))
