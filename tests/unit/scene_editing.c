// Scenes that are built and edited through the public functions give the films of files.
#include <math.h>
#include <string.h>

#include "support/sample_scene.h"

TEST(a_scene_from_arrays_gives_the_film_of_its_file)
{
    TesseraScene *file = load(&original, &dark_sky), *arrays = build();
    REQUIRE(films_are_equal(file, arrays, "eye"));
    REQUIRE(films_are_equal(file, arrays, "plan"));
    // Every sample is in the picture.
    for (size_t i = 0; i < material_count; i++) {
        TesseraId material = tessera_scene_item(arrays, TESSERA_MATERIAL, i);
        double color[4];
        MUST(tessera_scene_get(arrays, material, "base_color", color, 4, &failure));
        SET(arrays, material, "base_color", 0.1, 0.1, 0.1, color[3]);
        CHECK(!films_are_equal(file, arrays, "eye"), "material %zu is not seen", i);
        MUST(tessera_scene_set(arrays, material, "base_color", color, 4, &failure));
        REQUIRE(films_are_equal(file, arrays, "eye"));
    }
    tessera_scene_destroy(file);
    tessera_scene_destroy(arrays);
}

// A film may not show a value that went to the wrong field; this does.
TEST(a_loaded_material_reports_the_values_of_its_file)
{
    TesseraScene *scene = load(&original, &dark_sky);
    for (size_t i = 0; i < material_count; i++) {
        TesseraId material = tessera_scene_item(scene, TESSERA_MATERIAL, i);
        for (const Setting *setting = materials[i].settings; setting->name; setting++) {
            double got[COUNT_OF(setting->values)];
            MUST(tessera_scene_get(scene, material, setting->name, got, MAX_OF(setting->count, 1),
                                   &failure));
            CHECK(setting->count || got[0] != 0, "%s is empty", setting->name);
            for (size_t v = 0; v < setting->count; v++)
                CHECK_NEAR(got[v], setting->values[v], 1e-6);
        }
    }
    tessera_scene_destroy(scene);
}

TEST(a_loaded_scene_that_is_edited_gives_the_film_of_the_edited_file)
{
    TesseraScene *scene = load(&original, &dark_sky), *expected = load(&edited, &dark_sky);
    REQUIRE(!films_are_equal(scene, expected, "eye"));
    TesseraId paper = find(scene, TESSERA_MATERIAL, "paper");
    SET(scene, paper, "roughness", edited.wall_roughness);
    set_image(scene, id_in(scene, paper, "base_color_texture"), texels[edited.image]);
    set_wall(scene, find(scene, TESSERA_MESH, "sheet"), &edited);
    move_copy(scene, find(scene, TESSERA_OBJECT, "copy"), edited.copy_height);
    SET(scene, find(scene, TESSERA_OBJECT, "litter"), "hidden", 1);
    SET(scene, find(scene, TESSERA_LIGHT, "bulb"), "intensity", 9, 4.5, 2.25);
    SET(scene, find(scene, TESSERA_LIGHT, "spare"), "hidden", 1);
    SET(scene, find(scene, TESSERA_CAMERA, "eye"), "yfov", edited.yfov);
    REQUIRE(films_are_equal(scene, expected, "eye"));
    tessera_scene_destroy(scene);
    tessera_scene_destroy(expected);
}

TEST(unfinished_items_change_nothing)
{
    TesseraScene *scene = build(), *expected = build();
    TesseraId empty = add(scene, TESSERA_TEXTURE, NULL), freed = add(scene, TESSERA_TEXTURE, NULL);
    set_image(scene, freed, texels[1]);
    MUST(tessera_scene_set_pixels(scene, freed, NULL, &failure));
    SET(scene, find(scene, TESSERA_MATERIAL, "paper"), "normal_texture", empty);
    SET(scene, find(scene, TESSERA_MATERIAL, "paper"), "roughness_texture", freed);
    add(scene, TESSERA_OBJECT, NULL);
    SET(scene, place(scene, find(scene, TESSERA_MESH, "sheet"), NULL, 1, 1, 1), "mesh", 0);
    TesseraId mesh = add(scene, TESSERA_MESH, NULL);
    place(scene, mesh, NULL, 1, 1, 1);
    REQUIRE(films_are_equal(scene, expected, "eye"));
    set_wall(scene, mesh, &original);
    REQUIRE(!films_are_equal(scene, expected, "eye"));
    MUST(tessera_scene_set_geometry(scene, mesh, NULL, &failure));
    REQUIRE(films_are_equal(scene, expected, "eye"));
    tessera_scene_destroy(scene);
    tessera_scene_destroy(expected);
}

static float decoded(uint8_t code)
{
    double encoded = code / 255.0;
    return (float)(encoded <= 0.04045 ? encoded / 12.92 : pow((encoded + 0.055) / 1.055, 2.4));
}

TEST(floats_give_the_picture_of_the_bytes_that_they_stand_for)
{
    TesseraScene *scenes[2] = {build(), build()};
    float colors[IMAGE_BYTES], data[IMAGE_BYTES];
    for (int i = 0; i < IMAGE_BYTES; i++) {
        data[i] = (float)texels[1][i] / 255;
        colors[i] = i % 4 == 3 ? data[i] : decoded(texels[1][i]);
    }
    const char *slots[2] = {"base_color_texture", "metallic_roughness_texture"};
    const float *floats[2] = {colors, data};
    for (int use = 0; use < 2; use++) {
        TesseraId textures[2];
        for (int i = 0; i < 2; i++) {
            textures[i] = add(scenes[i], TESSERA_TEXTURE, NULL);
            SET(scenes[i], tessera_scene_item(scenes[i], TESSERA_MATERIAL, 0), slots[use],
                textures[i]);
        }
        TesseraPixels pixels = {.size = sizeof pixels,
                                .width = IMAGE_WIDTH,
                                .height = IMAGE_HEIGHT,
                                .channels = 4,
                                .floats = floats[use]};
        set_image(scenes[0], textures[0], texels[1]);
        MUST(tessera_scene_set_pixels(scenes[1], textures[1], &pixels, &failure));
        // They are not rounded to bytes, so they may differ from those in their last bit.
        CHECK_NEAR(largest_difference(scenes[0], scenes[1], "eye"), 0, 1e-4);
    }
    tessera_scene_destroy(scenes[0]);
    tessera_scene_destroy(scenes[1]);
}

TEST(a_map_from_an_array_lights_as_its_file_does)
{
    // The file's rows run from the bottom. Half a turn swaps the two columns.
    const float rows[4] = {3, 0.5f, 0.25f, 0.125f}, swapped[4] = {0.5f, 3, 0.125f, 0.25f};
    Buffer pfm = {0};
    buffer_append_text(&pfm, "Pf\n2 2\n-1\n");
    buffer_append(&pfm, rows + 2, 2 * sizeof(float));
    buffer_append(&pfm, rows, 2 * sizeof(float));
    Path path = scratch_file("sky.pfm", pfm.data, pfm.size);
    buffer_free(&pfm);
    TesseraSceneOptions options = {.size = sizeof options, .environment_path = path.text};
    TesseraScene *file = load(&original, &options), *scene = build();
    TesseraId sky = tessera_scene_item(scene, TESSERA_ENVIRONMENT, 0);
    TesseraPixels pixels = {
        .size = sizeof pixels, .width = 2, .height = 2, .channels = 1, .floats = rows};
    MUST(tessera_scene_set_pixels(scene, sky, &pixels, &failure));
    SET(scene, sky, "color", 1, 1, 1);
    REQUIRE(films_are_equal(file, scene, "eye"));

    // A corner of the picture sees only the sky.
    static float expected[FLOATS], got[FLOATS];
    SET(scene, find(scene, TESSERA_CAMERA, "eye"), "orientation", 1, 0.5, 0.3, 0, 1, 0);
    SET(scene, sky, "rotation", M_PI);
    render(scene, "eye", got);
    pixels.floats = swapped;
    MUST(tessera_scene_set_pixels(scene, sky, &pixels, &failure));
    SET(scene, sky, "rotation", 0);
    render(scene, "eye", expected);
    CHECK_WITHIN_SHARE(got[0], expected[0], 1e-4);

    MUST(tessera_scene_set_pixels(scene, sky, NULL, &failure));
    SET(scene, sky, "color", 2, 2, 2);
    render(scene, "eye", got);
    REQUIRE(got[0] == 2);
    pixels = (TesseraPixels){.size = sizeof pixels,
                             .width = 1,
                             .height = 1,
                             .channels = 3,
                             .bytes = (uint8_t[3]){10, 128, 255}};
    MUST(tessera_scene_set_pixels(scene, sky, &pixels, &failure));
    render(scene, "eye", got);
    for (int c = 0; c < 3; c++)
        CHECK_WITHIN_SHARE(got[c], 2 * decoded(pixels.bytes[c]), 1e-4);
    tessera_scene_destroy(file);
    tessera_scene_destroy(scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_scene_from_arrays_gives_the_film_of_its_file),
        CASE(a_loaded_material_reports_the_values_of_its_file),
        CASE(a_loaded_scene_that_is_edited_gives_the_film_of_the_edited_file),
        CASE(unfinished_items_change_nothing),
        CASE(floats_give_the_picture_of_the_bytes_that_they_stand_for),
        CASE(a_map_from_an_array_lights_as_its_file_does)};
    return cmocka_run_group_tests(tests, start_renderer, stop_renderer);
}
