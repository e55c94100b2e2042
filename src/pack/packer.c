#include "pack/packer.h"

#include "pack/expansion.h"
#include "pack/geometry/subdivision.h"
#include "pack/lights/lights.h"
#include "pack/materials/media.h"
#include "scene/light_groups.h"

struct Packer {
    unsigned layouts;
    PackedScene packed;
    PackedScene *latest; // The last snapshot of that.
    Expansion expansion;
    Subdivision subdivision;
    Materials materials;
    Media media;
    Tables tables;
    Geometry geometry;
    EnvironmentLight environment;
    Lights lights;
    Portals portals;
};

static void start_afresh(Packer *packer, unsigned layouts)
{
    static _Atomic uint64_t last_series;
    *packer = (Packer){.layouts = layouts};
    packed_scene_init(&packer->packed);
    packer->packed.series = ++last_series;
}

static void free_state(Packer *packer)
{
    packed_scene_free_sections(&packer->packed);
    packed_scene_release(packer->latest);
    expansion_free(&packer->expansion);
    subdivision_free(&packer->subdivision);
    materials_free(&packer->materials);
    media_free(&packer->media);
    tables_free(&packer->tables);
    geometry_free(&packer->geometry);
    lights_free(&packer->lights);
    portals_free(&packer->portals);
}

Packer *packer_create(unsigned layouts)
{
    Packer *packer = NEW(Packer);
    if (packer)
        start_afresh(packer, layouts);
    return packer;
}

void packer_destroy(Packer *packer)
{
    if (packer)
        free_state(packer);
    free(packer);
}

static bool run_steps(Packer *packer, const Scene *scene, Error *error)
{
    Packing packing = {.scene = scene, .packed = &packer->packed, .layouts = packer->layouts};
    if (!expansion_update(&packer->expansion, &packing, error))
        return false;
    if (packing.scene->materials.count > SOLID_MATERIAL_MASK)
        return FAIL(error, STATUS_INPUT, "the scene has over %u materials", SOLID_MATERIAL_MASK);
    packer->packed.features = pack_features(scene);
    packer->packed.header.glow_group = light_group_of_media(scene);
    if (!subdivision_update(&packer->subdivision, &packing))
        return FAIL_MEMORY(error);
    if (!geometry_choose_space(&packer->geometry, &packing))
        return FAIL_MEMORY(error);
    if (!materials_update(&packer->materials, &packing))
        return FAIL_MEMORY(error);
    if (!geometry_update(&packer->geometry, &packing, &packer->materials.changes, error))
        return false;
    if (!media_update(&packer->media, &packing))
        return FAIL_MEMORY(error);
    if (!tables_update(&packer->tables, &packing))
        return FAIL_MEMORY(error);
    if (!environment_update(&packer->environment, &packing))
        return FAIL_MEMORY(error);
    if (!lights_update(&packer->lights, &packing, &packer->geometry.arrangement,
                       packer->environment.irradiance))
        return FAIL_MEMORY(error);
    if (!portals_update(&packer->portals, &packing, packer->geometry.arrangement.world_triangles))
        return FAIL_MEMORY(error);
    return true;
}

static bool has_changed(const Packer *packer)
{
    const PackedScene *now = &packer->packed, *before = packer->latest;
    return !before || packed_scene_has_changed_sections(now) ||
           !IS_SAME(now->header, before->header) || !IS_SAME(now->origin, before->origin) ||
           !IS_SAME(now->bounds, before->bounds) || now->scale != before->scale ||
           now->features != before->features || now->local_intensity != before->local_intensity;
}

static bool publish(Packer *packer, Error *error)
{
    if (!has_changed(packer))
        return true;
    packed_scene_release(packer->latest);
    packer->latest = packed_scene_snapshot(&packer->packed);
    return packer->latest || FAIL_MEMORY(error);
}

PackedScene *packer_update(Packer *packer, const Scene *scene, Error *error)
{
    if (run_steps(packer, scene, error) && publish(packer, error))
        return packed_scene_retain(packer->latest);
    free_state(packer);
    start_afresh(packer, packer->layouts);
    return NULL;
}

PackedScene *pack_scene(const Scene *scene, unsigned layouts, Error *error)
{
    Packer packer;
    start_afresh(&packer, layouts);
    PackedScene *packed = packer_update(&packer, scene, error);
    free_state(&packer);
    return packed;
}
