// The readers of NanoVDB and IES files, and the library's calls for them. Nothing here renders.
#include "api/handles.h"
#include "import/ies.h"
#include "import/nanovdb/nanovdb.h"
#include "support/check.h"
#include "support/nanovdb.h"

static const ImportOptions options = {0};

// At a point of the scene where the grid has a voxel.
static double density_at(const SceneGrid *grid, Vec3 point)
{
    Transform inverse;
    REQUIRE(transform_invert(&grid->to_world, &inverse));
    Vec3 place = transform_point(&inverse, point);
    size_t brick = 0, voxel = 0;
    for (int axis = 2; axis >= 0; axis--) {
        size_t index = (size_t)lround(vec3_component(place, axis));
        CHECK_NEAR(vec3_component(place, axis), (double)index, 1e-6);
        size_t outer = MIN_OF(index / BRICK_CELLS, grid->size[axis] - 1);
        brick = brick * grid->size[axis] + outer;
        voxel = voxel * BRICK_EDGE + index - outer * BRICK_CELLS;
    }
    const Brick *found = &grid->bricks.items[brick];
    if (found->least == found->most)
        return found->least;
    return found->least + (found->most - found->least) *
                              grid->voxels.items[(size_t)found->place * BRICK_VOXELS + voxel] /
                              65535.0;
}

TEST(leaves_and_tiles_are_where_the_file_puts_them)
{
    for (int variant = 0; variant < 4; variant++) {
        Buffer file = small_nanovdb(variant & 1 ? 16 : 32, variant & 2);
        SceneGrid grid;
        Error error;
        CHECK_OK(nanovdb_read(buffer_view(&file), NULL, &options, &grid, NULL, &error), error);
        for (int x = -9; x <= 0; x++) {
            for (int y = -1; y <= 16; y++) {
                for (int z = -1; z <= 8; z++) {
                    bool is_inside = x >= -8 && x < 0 && y >= 0 && y < 16 && z >= 0 && z < 8;
                    double expected = !is_inside ? 0 : y >= 8 ? 600 : x + 8 + 8 * y + 64 * z;
                    CHECK_NEAR(density_at(&grid, (Vec3){1 + x / 2.0, 2 + y / 2.0, 3 + z / 2.0}),
                               expected, 0.01);
                }
            }
        }
        scene_grid_free(&grid);
        buffer_free(&file);
    }
}

TEST(a_bad_grid_is_refused_with_its_cause)
{
    static const struct {
        size_t offset; // Of a byte to change.
        uint8_t value;
        const char *cause;
    } faults[] = {{0, 'X', "expected a NanoVDB header"},
                  {11, 1, "version 8"},
                  {14, 2, "Blosc"},
                  {27, 9, "cut short"},
                  {200 + 636, 6, "type 6"},
                  {200 + 672 + 29, 1, "root is damaged"},
                  {200 + 736 + 76, 1, "outside its data"},
                  {200 + 736 + 19, 8, "over the limit"}};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        Buffer file = small_nanovdb(32, false);
        file.data[faults[i].offset] = faults[i].value;
        Error error;
        REQUIRE(!import_scene_bytes("cloud.nvdb", buffer_view(&file), &options, &error));
        CHECK_CONTAINS(error.message, "cloud.nvdb");
        CHECK_CONTAINS(error.message, faults[i].cause);
        buffer_free(&file);
    }
}

#define HEADER "IESNA:LM-63-1995\n[TEST] a, b\nTILT=NONE\n"

// Of the profile's texel at these angles.
static double candela_at(const char *text, double horizontal, double vertical)
{
    Scene *scene = scene_create();
    uint32_t profile;
    double peak;
    Error error;
    REQUIRE(scene);
    CHECK_OK(
        ies_read((ByteView){(const uint8_t *)text, strlen(text)}, scene, &profile, &peak, &error),
        error);
    const TextureImage *image = &scene->images.items[0].pixels;
    size_t x = (size_t)(horizontal / 360 * image->width),
           y = (size_t)(vertical / 180 * image->height);
    double candela = peak * image->floats[4 * (y * image->width + x)];
    scene_destroy(scene);
    return candela;
}

TEST(a_profile_repeats_by_its_symmetry)
{
    const char *round = HEADER "1 -1 3 2 1 1 2 0 0 0 0.5 1 0\n0 90\n0\n100 0\n";
    CHECK_NEAR(candela_at(round, 200, 45), 75, 0.5);
    CHECK_NEAR(candela_at(round, 200, 100), 0, 0);
    const char *quadrant =
        HEADER "1,-1,1.0,2,2,1,2,0,0,0\r\n1,1,0\r\n0,180\r\n0,90\r\n0,0,90,90\r\n";
    const char *half = HEADER "1 -1 1 2 2 1 2 0 0 0 1 1 0 0 180 0 180 0 0 180 180";
    const char *sideways = HEADER "1 -1 1 2 2 1 2 0 0 0 1 1 0 0 180 90 270 90 90 270 270";
    const char *open =
        "TILT=INCLUDE\n1 2 0 90 1 1\n1 -1 1 2 2 1 2 0 0 0 1 1 0 0 180 0 270 0 0 270 270";
    static const double expected[][5] = {{31, 31, 31, 149, 31},
                                         {149, 31, 149, 149, 149},
                                         {211, 31, 149, 211, 211},
                                         {329, 31, 31, 211, 93}};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        const char *texts[] = {quadrant, half, sideways, open};
        for (size_t k = 0; k < COUNT_OF(texts); k++)
            CHECK_NEAR(candela_at(texts[k], expected[i][0], 60), expected[i][1 + k], 0.01);
    }
    const char *flood = HEADER "1 -1 1 2 2 2 2 0 0 0 1 1 0 -30 30 0 60 60 60 0 0";
    CHECK_NEAR(candela_at(flood, 181, 20), 40, 0.5);
    CHECK_NEAR(candela_at(flood, 91, 40), 0, 0);
}

TEST(a_bad_profile_is_refused_with_its_line)
{
    static const char *const faults[][2] = {
        {"a\nb", "no TILT="},
        {HEADER "1 -1 1 2 1 1 2 0 0 0 1 1 0\n90 0\n0 1 1", "line 5: the angles must ascend"},
        {HEADER "1 -1 1 2 1 1 2 0 0 0 1 1 0\n0 90\n0\n1 x", "line 7: expected a number"},
        {HEADER "1 -1 1 2 1 1 2 0 0 0 1 1 0\n0 90 0 1", "a number is missing"},
        {HEADER "1 -1 1 1e9 1 1 2 0 0 0 1 1 0 0", "too short"},
        {HEADER "1 -1 1 1 1 7 2 0 0 0 1 1 0 0 0 1", "type is 7"},
        {HEADER "1 -1 1 1 1 1 2 0 0 0 1 1 0 0 0 0", "no light"}};
    Scene *scene = scene_create();
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        Error error;
        REQUIRE(!ies_read((ByteView){(const uint8_t *)faults[i][0], strlen(faults[i][0])}, scene,
                          &(uint32_t){0}, &(double){0}, &error));
        CHECK_CONTAINS(error.message, faults[i][1]);
    }
    scene_destroy(scene);
}

TEST(the_library_sets_grids_and_profiles)
{
    TesseraError error;
    TesseraScene *scene = tessera_scene_create(NULL, &error);
    CHECK_OK(scene, error);
    const Scene *content = public_scene_content(scene);
    TesseraId material = tessera_scene_add(scene, TESSERA_MATERIAL, "smoke", &error);
    const double shift[16] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 10, 0, 0, 1};
    float densities[2] = {3, 5};
    TesseraGrid grid = {
        .size = sizeof grid, .counts = {2, 1, 1}, .densities = densities, .transform = shift};
    CHECK_OK(tessera_scene_set_grid(scene, material, &grid, &error), error);
    CHECK_NEAR(density_at(content->grids.items, (Vec3){10.75, 0.5, 0.5}), 5, 1e-3);
    densities[1] = NAN;
    REQUIRE(!tessera_scene_set_grid(scene, material, &grid, &error));
    CHECK_CONTAINS(error.message, "\"smoke\": cell 1");

    Buffer file = small_nanovdb(32, true);
    Path path = scratch_file("cloud.nvdb", file.data, file.size);
    buffer_free(&file);
    grid = (TesseraGrid){.size = sizeof grid, .path = path.text, .transform = shift};
    CHECK_OK(tessera_scene_set_grid(scene, material, &grid, &error), error);
    REQUIRE(content->grids.count == 1 && content->materials.items[0].medium.grid == 1);
    CHECK_NEAR(density_at(content->grids.items, (Vec3){10, 7, 4}), 600, 0.01);
    CHECK_OK(tessera_scene_set_grid(scene, material, &(TesseraGrid){.size = sizeof grid}, &error),
             error);
    REQUIRE(!content->materials.items[0].medium.grid && !content->grids.items[0].bricks.count);

    TesseraId light = tessera_scene_add(scene, TESSERA_LIGHT, NULL, &error);
    CHECK_OK(tessera_scene_read_profile(scene, light, test_path("data/downlight.ies").text, &error),
             error);
    CHECK_AT(content->lights.items[0].intensity, 0, 12, 12, 12);
    REQUIRE(content->lights.items[0].profile == 1);
    REQUIRE(!tessera_scene_read_profile(scene, light, "missing.ies", &error));
    CHECK_CONTAINS(error.message, "missing.ies");
    tessera_scene_destroy(scene);
}

RUN_TESTS(CASE(leaves_and_tiles_are_where_the_file_puts_them),
          CASE(a_bad_grid_is_refused_with_its_cause), CASE(a_profile_repeats_by_its_symmetry),
          CASE(a_bad_profile_is_refused_with_its_line), CASE(the_library_sets_grids_and_profiles))
