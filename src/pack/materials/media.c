#include "pack/materials/media.h"

// Around the scene, in its radii, so that no wall lies on the fog's edge.
#define FOG_MARGIN 0.01
#define FOG_REACH 0x1p20 // In the packed space.
// Tentative collisions across the densest part of a glowing grid, if it were as wide as the whole.
#define EMISSION_SAMPLES 16

static bool have_voxels_changed(Media *media, const Scene *scene)
{
    bool has_changed = media->serials.count != scene->grids.count;
    for (size_t i = 0; i < scene->grids.count; i++) {
        uint64_t serial = serial_of(scene->grids.items[i].shared);
        has_changed = has_changed || !is_same_serial(media->serials.items[i], serial);
        media->serials.items[i] = serial;
    }
    media->serials.count = scene->grids.count;
    return has_changed;
}

static bool pack_voxels(const Scene *scene, Section *bricks, Section *voxels)
{
    if (!chunked_resize(bricks, 0) || !chunked_resize(voxels, 0))
        return false;
    for (const SceneGrid *grid = scene->grids.items; grid < scene->grids.items + scene->grids.count;
         grid++) {
        size_t first_brick = bricks->count, first_voxel = voxels->count;
        if (!chunked_resize(bricks, first_brick + grid->bricks.count) ||
            !chunked_resize(voxels, first_voxel + grid->voxels.count) ||
            !chunked_write(bricks, first_brick, grid->bricks.items, grid->bricks.count, NULL) ||
            !chunked_write(voxels, first_voxel, grid->voxels.items, grid->voxels.count, NULL))
            return false;
    }
    return true;
}

// One that cannot be placed has no bricks.
static Grid pack_grid(const PackedScene *packed, const SceneGrid *grid)
{
    Transform to_packed = {.origin = packed_point(packed, grid->to_world.origin)}, to_bricks;
    to_packed.x = vec3_scale(grid->to_world.x, BRICK_CELLS * packed->scale);
    to_packed.y = vec3_scale(grid->to_world.y, BRICK_CELLS * packed->scale);
    to_packed.z = vec3_scale(grid->to_world.z, BRICK_CELLS * packed->scale);
    Grid record = {0};
    if (!grid->bricks.count || !transform_invert(&to_packed, &to_bricks))
        return record;
    transform_to_rows(&to_bricks, record.to_bricks);
    memcpy(record.size, grid->size, sizeof record.size);
    double peak = 0x1p-60;
    for (size_t i = 0; i < grid->bricks.count; i++)
        peak = MAX_OF(peak, grid->bricks.items[i].most);
    double width = 2 * packed->scale *
                   bounds_radius(transform_bounds(&grid->to_world, scene_grid_bounds(grid)));
    record.least_rate = (float)CLAMPED(EMISSION_SAMPLES / (peak * width), 0x1p-60, 0x1p60);
    return record;
}

static void place_fog(const Fog *fog, PackedScene *packed)
{
    Bounds bounds = {0};
    if (fog_exists(fog) && fog->has_bounds)
        bounds =
            (Bounds){packed_point(packed, fog->bounds.low), packed_point(packed, fog->bounds.high)};
    else if (fog_exists(fog) && !bounds_is_empty(packed->bounds))
        bounds = bounds_grown(packed->bounds, FOG_MARGIN * bounds_radius(packed->bounds));
    for (int axis = 0; axis < 3; axis++) {
        packed->header.fog_low[axis] =
            (float)CLAMPED(vec3_component(bounds.low, axis), -FOG_REACH, FOG_REACH);
        packed->header.fog_high[axis] =
            (float)CLAMPED(vec3_component(bounds.high, axis), -FOG_REACH, FOG_REACH);
    }
}

bool media_update(Media *media, const Packing *packing)
{
    const Scene *scene = packing->scene;
    PackedScene *packed = packing->packed;
    packed->header.has_media = (packed->features & FEATURE_MEDIA) != 0;
    place_fog(&scene->environment.fog, packed);
    if (!LIST_RESERVE(media->serials, scene->grids.count))
        return false;
    if (have_voxels_changed(media, scene) &&
        !pack_voxels(scene, &packed->common[SECTION_BRICKS], &packed->common[SECTION_VOXELS]))
        return false;
    Grid *grids = NEW_ARRAY(Grid, scene->grids.count);
    size_t bricks = 0, voxels = 0;
    for (size_t i = 0; grids && i < scene->grids.count; i++) {
        grids[i] = pack_grid(packed, &scene->grids.items[i]);
        grids[i].first_brick = (uint32_t)bricks;
        grids[i].first_place = (uint32_t)(voxels / (size_t)BRICK_VOXELS);
        bricks += scene->grids.items[i].bricks.count;
        voxels += scene->grids.items[i].voxels.count;
    }
    return chunked_replace(&packed->common[SECTION_GRIDS], grids, scene->grids.count);
}

void media_free(Media *media)
{
    free(media->serials.items);
}
