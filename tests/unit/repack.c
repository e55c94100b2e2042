// A scene that is edited and packed again renders as a fresh pack does, and costs few bytes.
#include "backend/backend.h"
#include "backend/opencl/device_scene.h"
#include "base/clock.h"
#include "pack/packer.h"
#include "scene/share.h"
#include "support/rendering.h"

#define EDGE 12
#define WALLS 7 // The first objects, which make a room with a window.
#define MATERIALS 6
#define IMAGES 2

static Vec3 random_vector(uint64_t *random, double low, double high)
{
    Vec3 v;
    v.x = random_between(random, low, high);
    v.y = random_between(random, low, high);
    v.z = random_between(random, low, high);
    return v;
}

static bool one_in(uint64_t *random, uint32_t count)
{
    return random_below(random, count) == 0;
}

// A few triangles are long, to be split, and a few have no area.
static Mesh random_mesh(uint64_t *random, uint32_t triangles, uint64_t material_seed)
{
    Mesh mesh = {0};
    uint32_t materials[2];
    for (int i = 0; i < 2; i++)
        materials[i] = random_below(&material_seed, MATERIALS);
    for (uint32_t i = 0; i < triangles; i++) {
        Vec3 center = random_vector(random, -1, 1);
        double size = one_in(random, 12) ? 0 : one_in(random, 10) ? 1 : 0.4;
        for (int corner = 0; corner < 3; corner++) {
            Vec3 offset = random_vector(random, -1, 1);
            Vertex vertex = {.uv = {(float)offset.x, (float)offset.y}};
            vec3_store(vertex.position, vec3_advance(center, offset, size));
            REQUIRE(LIST_PUSH(mesh.vertices, vertex));
        }
        Triangle triangle = {.vertex = {3 * i, 3 * i + 1, 3 * i + 2},
                             .material = materials[i % 3 == 0]};
        REQUIRE(LIST_PUSH(mesh.triangles, triangle));
    }
    if (one_in(random, 12)) {
        REQUIRE(mesh_complete_extras(&mesh));
        for (size_t i = 0; i < mesh.extras.count; i++)
            mesh.extras.items[i].color[3] = (uint16_t)random_bits(random);
    }
    return mesh;
}

// Some mirror, and some flatten.
static Transform random_transform(uint64_t *random)
{
    Vec3 axis = random_vector(random, -1, 1), scale = random_vector(random, 0.3, 0.6);
    scale.x *= one_in(random, 5) ? -1 : 1;
    scale.y *= one_in(random, 20) ? 0 : 1;
    return transform_from_parts(random_vector(random, -1.3, 1.3),
                                (double[4]){axis.x, axis.y, axis.z, 1}, scale);
}

static SceneImage random_image(uint64_t *random)
{
    uint32_t edge = one_in(random, 8) ? 0 : 1U << random_below(random, 4);
    SceneImage image = {.pixels = {.width = edge, .height = edge}};
    image.pixels.rgba = edge ? NEW_ARRAY(uint8_t, (size_t)4 * edge * edge) : NULL;
    for (size_t i = 0; image.pixels.rgba && i < (size_t)4 * edge * edge; i++)
        image.pixels.rgba[i] = (uint8_t)random_bits(random);
    return image;
}

static void add_random_object(Scene *scene, uint64_t *random, bool shares_mesh)
{
    Object object = {.mesh = (uint32_t)scene->meshes.count, .transform = random_transform(random)};
    if (shares_mesh) {
        object.mesh = WALLS + random_below(random, (uint32_t)scene->meshes.count - WALLS);
    } else {
        uint32_t triangles = 1 + random_below(random, 150);
        Mesh mesh = random_mesh(random, triangles, object.mesh);
        REQUIRE(LIST_PUSH(scene->meshes, mesh));
    }
    REQUIRE(LIST_PUSH(scene->objects, object));
}

static void add_wall(Scene *scene, uint32_t material, Vec3 center, Vec3 along, Vec3 across)
{
    Object wall = {
        .mesh = shape_add_square(scene, material),
        .transform = {.x = along, .y = vec3_cross(across, along), .z = across, .origin = center}};
    REQUIRE(wall.mesh != NO_INDEX && LIST_PUSH(scene->objects, wall));
}

static Scene *new_room(uint64_t *random)
{
    Scene *scene = new_scene();
    for (int i = 0; i < MATERIALS; i++)
        REQUIRE(scene_add_material(scene, material_plastic(ALL(0.7), 0.5)) != NO_INDEX);
    for (uint32_t i = 0; i < IMAGES; i++) {
        Texture texture = PLAIN_TEXTURE;
        texture.image = i;
        SceneImage image = random_image(random);
        REQUIRE(LIST_PUSH(scene->images, image) && LIST_PUSH(scene->textures, texture));
    }
    const Vec3 x = {2, 0, 0}, y = {0, 2, 0}, z = {0, 0, 2};
    uint32_t plaster = scene_add_material(scene, lambertian(0.8));
    for (int side = -1; side < 2; side += 2) {
        add_wall(scene, plaster, vec3_scale(x, side), y, z);
        add_wall(scene, plaster, vec3_scale(y, side), x, z);
        add_wall(scene, plaster, (Vec3){1.2 * side, 0, 2}, vec3_scale(x, 0.4), y);
    }
    add_wall(scene, plaster, vec3_scale(z, -1), x, y);
    for (int i = 0; i < 9; i++)
        add_random_object(scene, random, i == 8 && one_in(random, 2));
    REQUIRE(LIST_PUSH(scene->lights, point_light((Vec3){0, 1.8, 0}, 1)));
    scene->environment.color = ALL(3);
    scene->viewpoint = (Viewpoint){.exists = true, .position = {0, 0, 1.8}};
    return scene;
}

static void edit_object(Scene *scene, uint64_t *random)
{
    // The first few are edited most, so that they move again and again.
    uint32_t choices = one_in(random, 2) ? 2 : (uint32_t)scene->objects.count - WALLS;
    Object *object = &scene->objects.items[WALLS + random_below(random, choices)];
    switch (random_below(random, 12)) {
    case 0:
    case 1:
        object->hidden = !object->hidden;
        break;
    case 2:
        object->instanced = !object->instanced;
        break;
    case 3:
        object->mesh = WALLS + random_below(random, (uint32_t)scene->meshes.count - WALLS);
        break;
    case 4:
        add_random_object(scene, random, one_in(random, 2));
        break;
    default:
        object->transform = random_transform(random);
        object->transform.origin.x += one_in(random, 40) ? 100 : 0; // Changes the packed space.
    }
}

static void edit_mesh(Scene *scene, uint64_t *random)
{
    uint32_t choices = one_in(random, 2) ? 2 : (uint32_t)scene->meshes.count - WALLS;
    uint32_t index = WALLS + random_below(random, choices);
    Mesh *mesh = &scene->meshes.items[index];
    uint32_t triangles = (uint32_t)mesh->triangles.count;
    if (!triangles || one_in(random, 2))
        triangles = one_in(random, 8) ? 0 : random_below(random, 300);
    mesh_free(mesh);
    *mesh = random_mesh(random, triangles, index);
}

static void edit_material(Scene *scene, uint64_t *random)
{
    static const uint32_t flags[] = {MATERIAL_ALPHA_MASK, MATERIAL_ALPHA_BLEND, MATERIAL_CULLED,
                                     MATERIAL_DOUBLE_SIDED, MATERIAL_SOLID};
    static const int slots[] = {SLOT_BASE_COLOR, SLOT_EMISSION, SLOT_ALPHA, SLOT_TRANSMISSION};
    Material *material = &scene->materials.items[random_below(random, MATERIALS)];
    MaterialValues *values = &material->values;
    int slot = slots[random_below(random, COUNT_OF(slots))];
    switch (random_below(random, 9)) {
    case 0:
        vec3_store(values->base_color, one_in(random, 4) ? ALL(0) : random_vector(random, 0, 1));
        break;
    case 1:
        vec3_store(values->emission, one_in(random, 2) ? ALL(0) : random_vector(random, 0, 9));
        break;
    case 2:
        values->transmission = 1 - values->transmission;
        values->roughness = values->transmission ? 0.05f : 0.5f;
        break;
    case 3:
        values->alpha = (float)random_unit(random);
        break;
    case 4:
        values->sheen_color[0] = 1 - values->sheen_color[0];
        break;
    case 5:
    case 6:
        material->texture_mask ^= 1U << slot;
        material->textures[slot] = random_below(random, IMAGES);
        break;
    default:
        material->flags ^= flags[random_below(random, COUNT_OF(flags))];
    }
}

static void edit_texture(Scene *scene, uint64_t *random)
{
    uint32_t index = random_below(random, IMAGES);
    if (one_in(random, 2)) {
        scene_image_free(&scene->images.items[index]);
        scene->images.items[index] = random_image(random);
        return;
    }
    Texture *texture = &scene->textures.items[index];
    texture->uv_transform[0][2] = (float)random_unit(random);
    texture->uv_set = (uint8_t)random_below(random, 2);
}

static void edit_light(Scene *scene, uint64_t *random)
{
    SceneLight light = point_light(random_vector(random, -1.8, 1.8), 2);
    if (one_in(random, 3))
        light = sun(vec3_normalize((Vec3){light.position.x, light.position.y, -4}), 5);
    light.hidden = one_in(random, 4);
    if (one_in(random, 3))
        REQUIRE(LIST_PUSH(scene->lights, light));
    else
        scene->lights.items[random_below(random, (uint32_t)scene->lights.count)] = light;
}

static void edit_surroundings(Scene *scene, uint64_t *random)
{
    Environment *environment = &scene->environment;
    Error error;
    switch (random_below(random, 4)) {
    case 0:
        environment->color = one_in(random, 3) ? ALL(0) : random_vector(random, 1, 5);
        environment->rotation_turns = random_unit(random);
        break;
    case 1:
        environment_free_map(environment);
        if (one_in(random, 3))
            break;
        CHECK_OK(float_image_create(&environment->map, 8, 4, &error), error);
        for (int i = 0; i < 3 * 8 * 4; i++)
            environment->map.rgb[i] = (float)random_between(random, 0, 4);
        break;
    default:
        scene->viewpoint.exists = !one_in(random, 3);
        scene->viewpoint.position = random_vector(random, -2.2, 2.2);
    }
}

static void edit_at_random(Scene *scene, uint64_t *random)
{
    static void (*const edits[])(Scene *, uint64_t *) = {
        edit_object,   edit_object,   edit_object,   edit_object,  edit_mesh,  edit_mesh,
        edit_material, edit_material, edit_material, edit_texture, edit_light, edit_surroundings};
    do
        edits[random_below(random, COUNT_OF(edits))](scene, random);
    while (one_in(random, 3));
    if (!one_in(random, 10))
        REQUIRE(scene_seal(scene));
}

static PackedScene *update(Packer *packer, const Scene *scene)
{
    Error error;
    PackedScene *packed = packer_update(packer, scene, &error);
    CHECK_OK(packed, error);
    return packed;
}

static void count_warm_ups(void *count, const char *activity, int64_t allowance_ns)
{
    (void)allowance_ns;
    *(int *)count += activity && strcmp(activity, "warming up") == 0;
}

static Backend *open_backend(KernelChoice kernel, int *warm_ups)
{
    Backend *backend = opencl_backend_create(&(BackendParams){.device = test_device(),
                                                              .kernel = kernel,
                                                              .cpu_threads = 1,
                                                              .announce = count_warm_ups,
                                                              .context = warm_ups});
    Arithmetic arithmetic;
    Error error;
    REQUIRE(backend);
    CHECK_OK(backend->open(backend, &arithmetic, &error), error);
    return backend;
}

typedef struct {
    uint64_t sums[EDGE * EDGE * MOST_FILM_CHANNELS];
} Sums;

static Sums render(Backend *backend, PackedScene *packed)
{
    const Camera camera = {
        .position = {0, 0, 1.9}, .forward = {0, 0, -1}, .up = {0, 1, 0}, .half_height = 1};
    const uint32_t layers = LAYER_RUN(LAYER_VARIANCE, LAYER_SAMPLES);
    FilmShape shape = {.width = EDGE, .height = EDGE, .eyes = 1, .layers = layers};
    UnitOrder order = {.constants = {.camera = pack_camera(packed, &camera, 1, (StereoRig){0}),
                                     .pixel_size = {2.0f / EDGE, 2.0f / EDGE},
                                     .bounces = 4,
                                     .rounds = 8,
                                     .footprint = 1,
                                     .clamp = 1e30f,
                                     .tile_width = EDGE,
                                     .tile_height = EDGE,
                                     .two = 2,
                                     .layers = layers},
                       .tiling = tiling_create(shape, EDGE),
                       .unit = {.range = {0, 1, 0, 4}, .launch_paths = 1e6}};
    SceneOrder scene = {.packed = packed, .job_features = FEATURE_COMMON};
    Error error;
    CHECK_OK(backend->load(backend, &scene, &(Pace){0}, &error), error);
    CHECK_OK(backend->submit(backend, 0, &order, &error), error);
    UnitResult result;
    for (bool done = false; !done; clock_sleep_ns(100 * NS_PER_US))
        CHECK_OK(backend->poll(backend, 0, &done, &result, &error), error);
    Sums sums = {0};
    memcpy(&sums, result.sums, unit_sum_count(&order) * sizeof *result.sums);
    return sums;
}

static bool same_bytes(const void *first, const void *second, size_t bytes)
{
    return memcmp(first, second, bytes) == 0;
}

static bool same_items(const Section *first, const Section *second)
{
    bool same = first->bytes == second->bytes;
    for (size_t i = 0; same && i < first->chunks.count; i++)
        same = same_bytes(first->chunks.items[i].data, second->chunks.items[i].data,
                          chunked_offset(first, i + 1) - chunked_offset(first, i));
    return same;
}

// Only the trees and the places of images may depend on the edits that led to a scene.
static void check_same_arrays(const PackedScene *edited, const PackedScene *fresh, int step)
{
    CHECK(same_bytes(&edited->header, &fresh->header, sizeof fresh->header), "step %d", step);
    REQUIRE(edited->features == fresh->features);
    for (int which = LAYOUT_SECTIONS; which < SECTION_COUNT; which++)
        if (which != SECTION_TEXELS && which != SECTION_TEXTURES)
            CHECK(same_items(&edited->common[which], &fresh->common[which]),
                  "section %d differs at step %d", which, step);
}

TEST(random_edits_render_as_a_fresh_pack_does)
{
    enum { SEEDS = 3, STEPS = 40 };
    int warm_ups = 0, with_portals = 0;
    Backend *reference = open_backend(KERNEL_LOOP, &warm_ups);
    Backend *backends[] = {open_backend(KERNEL_LOOP, &warm_ups),
                           open_backend(KERNEL_WAVEFRONT, &warm_ups)};
    for (int seed = 0; seed < SEEDS; seed++) {
        uint64_t random = (uint64_t)seed;
        Scene *scene = new_room(&random);
        Packer *packer = packer_create(ALL_LAYOUTS);
        REQUIRE(packer && scene_seal(scene));
        PackedScene *earlier = NULL;
        Sums earlier_sums = {0};
        for (int step = seed * STEPS; step < (seed + 1) * STEPS; step++) {
            Error error;
            PackedScene *edited = update(packer, scene);
            PackedScene *fresh = pack_scene(scene, 1U << LAYOUT_WIDE, &error);
            CHECK_OK(fresh, error);
            check_same_arrays(edited, fresh, step);
            with_portals += fresh->header.portal_count > 0;
            Sums expected = render(reference, fresh);
            for (size_t i = 0; i < COUNT_OF(backends); i++) {
                if (one_in(&random, 5)) // A device may miss versions.
                    continue;
                Sums got = render(backends[i], edited);
                CHECK(same_bytes(&got, &expected, sizeof got), "kernel %zu at step %d", i, step);
            }
            if (step % 5 == 0) {
                Sums got = earlier ? render(backends[step % 2], earlier) : earlier_sums;
                CHECK(same_bytes(&got, &earlier_sums, sizeof got), "an old one at step %d", step);
                packed_scene_release(earlier);
                earlier = packed_scene_retain(edited);
                earlier_sums = expected;
            }
            packed_scene_release(edited);
            packed_scene_release(fresh);
            edit_at_random(scene, &random);
        }
        packed_scene_release(earlier);
        packer_destroy(packer);
        scene_destroy(scene);
    }
    CHECK(with_portals > SEEDS * STEPS / 3, "only %d scenes had portals", with_portals);
    reference->destroy(reference);
    for (size_t i = 0; i < COUNT_OF(backends); i++)
        backends[i]->destroy(backends[i]);
}

typedef struct {
    DeviceContext device;
    DeviceScene scene;
    Layout layout;
    int allocations;
} Holder;

static Holder open_holder(Layout layout)
{
    Holder holder = {.layout = layout};
    DeviceInfo info = test_device();
    Error error;
    CHECK_OK(device_open(&holder.device, &info, &error), error);
    return holder;
}

static void close_holder(Holder *holder)
{
    device_scene_free(&holder->scene);
    device_close(&holder->device);
}

// Returns the bytes that it took.
static uint64_t upload(Holder *holder, const PackedScene *packed)
{
    DeviceScene *scene = &holder->scene;
    const DeviceInfo *info = &holder->device.info;
    Error error;
    if (!device_scene_make_room(scene, packed, holder->layout)) {
        device_scene_free(scene);
        CHECK_OK(device_scene_plan(scene, info, packed, holder->layout, 0, &error), error);
        if (holder->allocations++)
            device_scene_expect_growth(scene, info, packed, holder->layout, 0);
    }
    CHECK_OK(device_scene_upload(scene, &holder->device, packed, holder->layout, (SceneFetcher){0},
                                 &error),
             error);
    return scene->uploaded_bytes;
}

// Also where a page repeats the start of the next.
static void check_page(const Holder *holder, const PackedScene *packed, uint64_t page)
{
    const DeviceScene *scene = &holder->scene;
    size_t bytes;
    REQUIRE(clGetMemObjectInfo(scene->pages[page], CL_MEM_SIZE, sizeof bytes, &bytes, NULL) == 0);
    uint8_t *content = malloc(bytes);
    REQUIRE(content && bytes <= holder->device.info.max_buffer_bytes);
    REQUIRE(clEnqueueReadBuffer(holder->device.queue, scene->pages[page], CL_TRUE, 0, bytes,
                                content, 0, NULL, NULL) == CL_SUCCESS);
    uint64_t start = page * scene->page_bytes;
    for (int which = 0; which < SECTION_COUNT; which++) {
        const Section *section = packed_scene_section(packed, holder->layout, which);
        uint64_t place = (uint64_t)scene->header.section[which] * SCENE_WORD_BYTES;
        REQUIRE(place + section->bytes <= scene->capacity_bytes);
        for (size_t i = 0; i < section->chunks.count; i++) {
            uint64_t first = place + chunked_offset(section, i), from = MAX_OF(first, start);
            uint64_t to = MIN_OF(place + chunked_offset(section, i + 1), start + bytes);
            if (from < to)
                assert_memory_equal(content + (from - start),
                                    section->chunks.items[i].data + (from - first), to - from);
        }
    }
    free(content);
}

TEST(a_device_ends_with_the_right_bytes_in_pages_and_as_the_scene_grows)
{
    for (int is_paged = 0; is_paged < 2; is_paged++) {
        uint64_t random = 7;
        Holder holder = open_holder(is_paged ? LAYOUT_BINARY : LAYOUT_WIDE);
        if (is_paged)
            holder.device.info.max_buffer_bytes = 400000;
        Scene *scene = new_room(&random);
        Packer *packer = packer_create(1U << holder.layout);
        REQUIRE(packer);
        for (int step = 0; step < 200; step++) {
            edit_at_random(scene, &random);
            scene->environment.color = ALL(0); // Spares the search for portals.
            if (step % 5 == 0)
                add_random_object(scene, &random, false);
            PackedScene *packed = update(packer, scene);
            if (!one_in(&random, 3)) {
                upload(&holder, packed);
                REQUIRE(is_paged == (holder.scene.pages[1] != NULL));
                for (uint64_t page = 0; page < SCENE_MAX_PAGES && holder.scene.pages[page]; page++)
                    check_page(&holder, packed, page);
            }
            packed_scene_release(packed);
        }
        CHECK(holder.allocations > 1 && holder.allocations < 10, "%d", holder.allocations);
        packer_destroy(packer);
        scene_destroy(scene);
        close_holder(&holder);
    }
}

enum { BALLS = 16, FIRST_INSTANCE = BALLS };

// Balls with a material each, of which the last glows, and two instances of another.
static Scene *new_balls(void)
{
    Scene *scene = new_scene();
    for (int i = 0; i < BALLS; i++)
        add_sphere(scene, i + 1 < BALLS ? lambertian(0.5) : emitter(1), (Vec3){3 * i - 24, 0, 0}, 1,
                   64);
    uint32_t mesh = shape_add_sphere(scene, 0, 64);
    for (int i = 0; i < 2; i++)
        REQUIRE(scene_place(scene, mesh, (Vec3){3 * i, 3, 0}, 0, ALL(1)));
    REQUIRE(LIST_PUSH(scene->lights, sun((Vec3){0, -1, 0}, 1)) && scene_seal(scene));
    return scene;
}

static uint64_t bytes_for_edit(Holder *holder, Packer *packer, const Scene *scene)
{
    PackedScene *packed = update(packer, scene);
    uint64_t bytes = upload(holder, packed);
    packed_scene_release(packed);
    return bytes;
}

#define CHECK_UPLOAD(most_bytes)                                                                   \
    do {                                                                                           \
        uint64_t bytes = bytes_for_edit(&holder, packer, scene);                                   \
        CHECK(bytes > 0 && bytes <= (most_bytes), "%llu bytes", (unsigned long long)bytes);        \
    } while (0)

TEST(small_edits_upload_few_bytes)
{
    const uint64_t chunk = 1 << CHUNK_BYTES_LOG2;
    for (Layout layout = 0; layout < LAYOUT_COUNT; layout++) {
        Holder holder = open_holder(layout);
        Scene *scene = new_balls();
        Packer *packer = packer_create(1U << layout);
        REQUIRE(packer);
        uint64_t one_ball = bytes_for_edit(&holder, packer, scene) / BALLS;
        REQUIRE(one_ball > 10 * chunk);
        scene->materials.items[3].values.base_color[0] = 0.1f;
        CHECK_UPLOAD(BALLS * sizeof(Material));
        scene->lights.items[0].intensity.x = 2;
        CHECK_UPLOAD(chunk);
        scene->materials.items[3].flags |= MATERIAL_ALPHA_MASK;
        CHECK_UPLOAD(one_ball);
        scene->objects.items[FIRST_INSTANCE].transform.origin.z += 1;
        CHECK_UPLOAD(3 * chunk);
        scene->objects.items[5].transform.origin.y += 1;
        bytes_for_edit(&holder, packer, scene);
        for (int i = 0; i < 20; i++) {
            scene->objects.items[5].transform.origin.y += 0.1;
            CHECK_UPLOAD(one_ball + 6 * chunk);
        }
        packer_destroy(packer);
        scene_destroy(scene);
        close_holder(&holder);
    }
}

TEST(small_edits_need_no_warming_up_and_cameras_no_packing)
{
    int warm_ups = 0;
    Backend *backend = open_backend(KERNEL_LOOP, &warm_ups);
    Scene *scene = new_balls();
    Packer *packer = packer_create(1U << LAYOUT_WIDE);
    REQUIRE(packer);
    PackedScene *first = update(packer, scene);
    render(backend, first);
    REQUIRE(LIST_PUSH(scene->cameras, camera_above(ALL(9), 1)));
    PackedScene *second = update(packer, scene);
    REQUIRE(second == first);
    scene->materials.items[0].values.roughness = 0.3f;
    scene->objects.items[FIRST_INSTANCE].transform.origin.z += 1;
    PackedScene *third = update(packer, scene);
    render(backend, third);
    REQUIRE(third != first && warm_ups == 1);
    packed_scene_release(first);
    packed_scene_release(second);
    packed_scene_release(third);
    packer_destroy(packer);
    scene_destroy(scene);
    backend->destroy(backend);
}

TEST(a_mesh_that_is_replaced_again_and_again_leaves_nothing_behind)
{
    uint64_t random = 1, first_bytes = 0, bytes;
    Scene *scene = new_room(&random);
    scene->environment.color = ALL(0);
    Packer *packer = packer_create(1U << LAYOUT_WIDE);
    REQUIRE(packer);
    for (uint32_t step = 0; step < 100; step++) {
        mesh_free(&scene->meshes.items[WALLS]);
        scene->meshes.items[WALLS] = random_mesh(&random, 1000 + step / 2, 0);
        scene_image_free(&scene->images.items[0]);
        scene->images.items[0].pixels = (TextureImage){
            .width = 100 + step, .height = 100, .rgba = NEW_ARRAY(uint8_t, 400 * (100 + step))};
        REQUIRE(scene_seal(scene));
        PackedScene *packed = update(packer, scene);
        packed_scene_header(packed, LAYOUT_WIDE, &bytes);
        packed_scene_release(packed);
        first_bytes = step ? first_bytes : bytes;
        CHECK(bytes < 2 * first_bytes, "%llu bytes at step %u", (unsigned long long)bytes, step);
    }
    packer_destroy(packer);
    scene_destroy(scene);
}

RUN_TESTS(CASE(random_edits_render_as_a_fresh_pack_does),
          CASE(a_device_ends_with_the_right_bytes_in_pages_and_as_the_scene_grows),
          CASE(small_edits_upload_few_bytes),
          CASE(small_edits_need_no_warming_up_and_cameras_no_packing),
          CASE(a_mesh_that_is_replaced_again_and_again_leaves_nothing_behind))
