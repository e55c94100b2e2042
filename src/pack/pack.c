#include "pack/parts.h"

// Sections start on this boundary, which suits every cache line and vector load.
#define SECTION_ALIGNMENT_BYTES 256

void *section_allocate(Section *section, size_t count, size_t item_bytes)
{
    section->data = memory_zeroed(count, item_bytes);
    section->bytes = section->data ? count * item_bytes : 0;
    return section->data;
}

double normalizing_scale(double size)
{
    int exponent = 0;
    frexp(size, &exponent);
    return ldexp(1, -exponent);
}

void packing_note_brightness(Packing *packing, double radiance)
{
    if (radiance > 0) {
        packing->brightest = fmax(packing->brightest, radiance);
        packing->dimmest = fmin(packing->dimmest, radiance);
    }
}

// A film step is 2^-36 of the dimmest light, which leaves a 64-bit sum room for 2^28 samples that
// see it directly. Where lights differ greatly, the brightest keeps room for 2^22 at least.
static float choose_film_scale(const Packing *packing)
{
    double step = 0x1p-36;
    if (packing->brightest > 0)
        step = fmax(packing->dimmest * 0x1p-36, packing->brightest * 0x1p-42);
    return (float)normalizing_scale(CLAMPED(step, 0x1p-100, 0x1p100));
}

static bool choose_space(const Scene *scene, PackedScene *packed, Error *error)
{
    SceneSummary summary;
    if (!scene_summarize(scene, &summary))
        return FAIL_MEMORY(error);
    if (summary.emissive_triangles > BVH_MAX_ITEMS / 16)
        return FAIL(error, STATUS_INPUT, "over %u triangles emit light", BVH_MAX_ITEMS / 16);
    packed->scale = 1;
    if (!bounds_is_empty(summary.bounds) && bounds_radius(summary.bounds) > 1e-100) {
        double radius = bounds_radius(summary.bounds);
        Vec3 center = bounds_center(summary.bounds);
        // Detail is usually finest near the author's origin, unless the model is far from it.
        if (vec3_length(center) > 2 * radius)
            packed->origin = center;
        packed->scale = normalizing_scale(radius);
    }
    return true;
}

uint32_t pack_features(const Scene *scene)
{
    uint32_t features = 0;
    for (size_t i = 0; i < scene->materials.count; i++)
        features |= material_features(&scene->materials.items[i]);
    // A feature too many only costs speed, so that is the answer when memory runs out.
    bool *placed = NEW_ARRAY(bool, scene->meshes.count);
    for (size_t i = 0; i < scene->objects.count; i++) {
        const Object *object = &scene->objects.items[i];
        if (object->hidden)
            continue;
        uint32_t mesh = object->mesh;
        if (!placed || placed[mesh] || object->instanced)
            features |= FEATURE_INSTANCES;
        else
            placed[mesh] = true;
    }
    free(placed);
    return features;
}

PackedScene *pack_scene(const Scene *scene, unsigned layouts, Error *error)
{
    PackedScene *packed = NEW(PackedScene);
    if (!packed) {
        error_set(error, STATUS_MEMORY, "out of memory");
        return NULL;
    }
    atomic_init(&packed->references, 1);
    packed->features = pack_features(scene);
    Packing packing = {.scene = scene, .packed = packed, .dimmest = INFINITY};
    bool ok = choose_space(scene, packed, error) && pack_materials(&packing, error) &&
              pack_geometry(&packing, error) && pack_trees(&packing, layouts, error) &&
              pack_tables(&packing, error) && pack_environment(&packing, error) &&
              pack_lights(&packing, error) && pack_portals(&packing, error);
    packed->header.length_unit = (float)CLAMPED(1 / packed->scale, 1e-30, 1e30);
    packed->film_scale = choose_film_scale(&packing);
    free(packing.groups.items);
    free(packing.instance_groups);
    if (ok)
        return packed;
    packed_scene_release(packed);
    return NULL;
}

PackedScene *packed_scene_retain(PackedScene *packed)
{
    atomic_fetch_add(&packed->references, 1);
    return packed;
}

void packed_scene_release(PackedScene *packed)
{
    if (!packed || atomic_fetch_sub(&packed->references, 1) > 1)
        return;
    for (int section = 0; section < SECTION_COUNT; section++)
        free(packed->common[section].data);
    for (int layout = 0; layout < LAYOUT_COUNT; layout++)
        for (int section = 0; section < LAYOUT_SECTIONS; section++)
            free(packed->trees[layout][section].data);
    free(packed);
}

const Section *packed_scene_section(const PackedScene *packed, Layout layout, int section)
{
    return section < LAYOUT_SECTIONS ? &packed->trees[layout][section] : &packed->common[section];
}

SceneHeader packed_scene_header(const PackedScene *packed, Layout layout, uint64_t *total_bytes)
{
    SceneHeader header = packed->header;
    *total_bytes = 0;
    // Last first, so that what an animation leaves as it is also stays where it is.
    for (int section = SECTION_COUNT; section-- > 0;) {
        header.section[section] = (uint32_t)(*total_bytes / SCENE_WORD_BYTES);
        *total_bytes +=
            round_up(packed_scene_section(packed, layout, section)->bytes, SECTION_ALIGNMENT_BYTES);
    }
    return header;
}

CameraFrame pack_camera(const PackedScene *packed, const Camera *camera, double aspect,
                        StereoRig rig)
{
    double half_height = camera->half_height * (camera->orthographic ? packed->scale : 1);
    double half_width = half_height * aspect;
    CameraFrame frame = {.orthographic = camera->orthographic,
                         .focus_distance = (float)(camera->focus_distance * packed->scale),
                         .lens_radius = (float)(camera->lens_radius * packed->scale)};
    vec3_store(frame.position, packed_point(packed, camera->position));
    vec3_store(frame.forward, camera->forward);
    vec3_store(frame.right, vec3_scale(camera_right(camera), half_width));
    vec3_store(frame.up, vec3_scale(camera->up, half_height));
    if (rig.eye_distance != 0) {
        frame.eye_offset = (float)(0.5 * rig.eye_distance * packed->scale / half_width);
        frame.eye_skew = (float)(0.5 * rig.eye_distance / rig.convergence / half_width);
    }
    return frame;
}
