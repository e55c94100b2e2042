// Finds what has changed in the meshes and objects, and packs that.
#include "pack/geometry/geometry.h"

#include "base/thread.h"
#include "pack/geometry/mesh_arrays.h"
#include "pack/geometry/solids.h"
#include "pack/geometry/subdivision.h"

typedef struct {
    const Mesh *mesh;
    uint32_t lowest[MOST_SLICES], highest[MOST_SLICES];
} MaterialRanges;

static void find_material_range(void *context, Slice slice)
{
    MaterialRanges *all = context;
    uint32_t lowest = UINT32_MAX, highest = 0;
    for (size_t i = slice.first; i < slice.end; i++) {
        lowest = MIN_OF(lowest, all->mesh->triangles.items[i].material);
        highest = MAX_OF(highest, all->mesh->triangles.items[i].material);
    }
    all->lowest[slice.index] = lowest;
    all->highest[slice.index] = highest;
}

static MeshFacts study_mesh(const Mesh *mesh)
{
    MeshFacts facts = {.serial = serial_of(mesh->shared),
                       .bounds = mesh_bounds(mesh),
                       .lowest_material = UINT32_MAX,
                       .is_new = true};
    MaterialRanges ranges = {.mesh = mesh};
    for (size_t i = parallel_slices(mesh->triangles.count, find_material_range, &ranges);
         i-- > 0;) {
        facts.lowest_material = MIN_OF(facts.lowest_material, ranges.lowest[i]);
        facts.highest_material = MAX_OF(facts.highest_material, ranges.highest[i]);
    }
    for (size_t i = 0; i < 2 * mesh->motions.count; i++)
        bounds_include(&facts.bounds,
                       vec3_add(mesh_position(mesh, i / 2),
                                vec3_load(mesh->motions.items[i / 2].offsets[i % 2])));
    return facts;
}

static bool note_meshes(Geometry *geometry, const Scene *scene)
{
    if (!LIST_RESERVE(geometry->meshes, scene->meshes.count))
        return false;
    for (size_t i = scene->meshes.count; i < geometry->meshes.count; i++)
        free(geometry->meshes.items[i].solid_sizes);
    for (size_t i = 0; i < scene->meshes.count; i++) {
        const Mesh *mesh = &scene->meshes.items[i];
        MeshFacts *facts = &geometry->meshes.items[i];
        if (i >= geometry->meshes.count)
            *facts = (MeshFacts){0};
        facts->is_new = !is_same_serial(facts->serial, serial_of(mesh->shared));
        if (facts->is_new) {
            free(facts->solid_sizes);
            *facts = study_mesh(mesh);
        }
        geometry->is_stale |= facts->is_new;
    }
    geometry->meshes.count = scene->meshes.count;
    return true;
}

static bool is_same_object(const Object *first, const Object *second)
{
    return first->mesh == second->mesh && first->hidden == second->hidden &&
           first->instanced == second->instanced && first->hidden_from == second->hidden_from &&
           first->bulb == second->bulb && IS_SAME(first->shutter_poses, second->shutter_poses) &&
           IS_SAME(first->transform, second->transform);
}

static bool note_objects(Geometry *geometry, const Scene *scene)
{
    if (!LIST_RESERVE(geometry->objects, scene->objects.count))
        return false;
    geometry->is_stale |= geometry->objects.count != scene->objects.count;
    for (size_t i = 0; i < scene->objects.count; i++) {
        const Object *object = &scene->objects.items[i];
        if (i >= geometry->objects.count || !is_same_object(&geometry->objects.items[i], object)) {
            geometry->objects.items[i] = *object;
            geometry->is_stale = true;
        }
    }
    geometry->objects.count = scene->objects.count;
    return true;
}

static Bounds bounds_of_objects(const Geometry *geometry, const Scene *scene)
{
    Bounds all = BOUNDS_EMPTY;
    for (size_t i = 0; i < geometry->objects.count; i++) {
        const Object *object = &geometry->objects.items[i];
        if (object->hidden)
            continue;
        Bounds own = geometry->meshes.items[object->mesh].bounds;
        for (int step = 0; step <= (object_moves(object) ? MOTION_STEPS : 0); step++) {
            Transform transform = object_transform_at(scene, object, step);
            bounds_include_all(&all, transform_bounds(&transform, own));
        }
    }
    return all;
}

bool geometry_choose_space(Geometry *geometry, Packing *packing)
{
    const Viewpoint *anchor = &packing->scene->anchor;
    geometry->is_stale = geometry->arrangement.placements.count == 0 ||
                         !viewpoint_is_same(anchor, &geometry->anchor);
    geometry->anchor = *anchor;
    if (!note_meshes(geometry, packing->scene))
        return false;
    if (!note_objects(geometry, packing->scene))
        return false;
    if (!geometry->is_stale)
        return true;
    Bounds bounds = bounds_of_objects(geometry, packing->scene);
    Vec3 origin = {0, 0, 0};
    double scale = 1;
    if (!bounds_is_empty(bounds) && bounds_radius(bounds) > 1e-100) {
        // Detail is usually finest near the author's origin, unless the model is far from it.
        if (vec3_length(bounds_center(bounds)) > 2 * bounds_radius(bounds))
            origin = bounds_center(bounds);
        if (anchor->exists && vec3_length(vec3_subtract(anchor->position, origin)) >
                                  COARSEST_RATIO * packing->detail_radius)
            origin = anchor->position;
        scale = normalizing_scale(bounds_radius(bounds));
    }
    PackedScene *packed = packing->packed;
    packing->space_changed = scale != packed->scale || !IS_SAME(origin, packed->origin);
    packing->region.is_everywhere |= packing->space_changed;
    packed->origin = origin;
    packed->scale = scale;
    packed->bounds = (Bounds){packed_point(packed, bounds.low), packed_point(packed, bounds.high)};
    packed->header.length_unit = (float)CLAMPED(1 / scale, 1e-30, 1e30);
    return true;
}

// One material speaks for all triangles of most meshes.
static size_t triangles_to_read(const Mesh *mesh, const MeshFacts *facts)
{
    return facts->lowest_material == facts->highest_material ? 1 : mesh->triangles.count;
}

// The triangles whose material has it.
static uint32_t count_with_flag(const Mesh *mesh, const MeshFacts *facts, const Material *materials,
                                uint32_t flag)
{
    size_t read = triangles_to_read(mesh, facts), count = 0;
    for (size_t i = 0; i < read; i++)
        count += (materials[mesh->triangles.items[i].material].flags & flag) != 0;
    return (uint32_t)(read == 1 ? count * mesh->triangles.count : count);
}

static bool note_materials(Geometry *geometry, const Packing *packing,
                           const MaterialChanges *changes)
{
    const Material *materials = PACKED_ARRAY(packing->packed, Material, SECTION_MATERIALS);
    for (size_t i = 0; i < geometry->meshes.count; i++) {
        const Mesh *mesh = &packing->scene->meshes.items[i];
        MeshFacts *facts = &geometry->meshes.items[i];
        size_t count = triangles_to_read(mesh, facts);
        uint8_t bits = 0;
        if (facts->lowest_material < changes->end && facts->highest_material >= changes->first)
            for (size_t t = 0; t < count; t++)
                bits |= changes->bits.items[mesh->triangles.items[t].material];
        facts->material_changes = bits;
        geometry->is_stale |= bits != 0;
        if (facts->is_new || (bits & CHANGED_SOLID_FLAG)) {
            free(facts->solid_sizes);
            facts->solid_sizes = NULL;
            if (count_with_flag(mesh, facts, materials, MATERIAL_SOLID) &&
                !solids_measure(mesh, materials, &facts->solid_sizes))
                return false;
        }
        if (facts->is_new || (bits & CHANGED_EMISSIVE_FLAG))
            facts->emissive_count = count_with_flag(mesh, facts, materials, MATERIAL_EMISSIVE);
    }
    return true;
}

// A part is known by its object, or by its mesh where that is instanced. NO_INDEX for one that the
// scene no longer has.
static size_t part_key(const Part *part, const Scene *scene)
{
    if (part->object != NO_INDEX)
        return part->object < scene->objects.count ? part->object : NO_INDEX;
    return part->mesh < scene->meshes.count ? scene->objects.count + part->mesh : NO_INDEX;
}

// Pairs the parts with those before, and notes those that have gone.
static bool match_parts(Packing *packing, Arrangement *now, const Arrangement *before)
{
    const Scene *scene = packing->scene;
    uint32_t *places = NEW_ARRAY(uint32_t, scene->objects.count + scene->meshes.count); // Plus 1.
    if (!places)
        return false;
    for (uint32_t i = 0; i < now->parts.count; i++)
        places[part_key(&now->parts.items[i], scene)] = i + 1;
    for (size_t i = 0; i < before->parts.count; i++) {
        Part *old = &before->parts.items[i];
        size_t key = part_key(old, scene);
        if (key != NO_INDEX && places[key])
            now->parts.items[places[key] - 1].before = old;
        else if (i < before->world_parts)
            region_add(&packing->region, old->box);
    }
    free(places);
    return true;
}

// Writes what may differ, and sets `has_changed`.
static bool write_part(const Packing *packing, Part *part, const MeshFacts *facts,
                       bool extras_changed)
{
    const Part *old = part->before;
    bool other_mesh = !old || facts->is_new || old->mesh != part->mesh;
    bool other_shape = other_mesh || !IS_SAME(old->transform, part->transform);
    bool other_order = facts->material_changes & CHANGED_EMISSIVE_FLAG;
    bool other_place = !old || old->first_vertex != part->first_vertex || part_is_renumbered(part);
    bool differs = other_place;
    if (other_shape || extras_changed || old->first_vertex != part->first_vertex)
        if (!write_part_vertices(packing, part, &differs))
            return false;
    bool other_solids = other_mesh || (facts->material_changes & CHANGED_SOLID_FLAG) ||
                        (facts->solid_sizes && old->size_offset != part->size_offset);
    if (other_solids || other_order || other_place ||
        part_is_mirrored(old) != part_is_mirrored(part))
        if (!write_part_triangles(packing, part, facts, &differs))
            return false;
    differs |= other_mesh && (part->deforms || (old && old->deforms));
    part->has_changed = differs && (other_shape || other_order);
    part->needs_flags = facts->material_changes & CHANGED_SEE_THROUGH_FLAG;
    if (old)
        part->is_moving = old->is_moving || (differs && other_shape && !packing->space_changed);
    return true;
}

static bool write_parts(Packing *packing, Arrangement *now, const MeshFacts *meshes)
{
    PackedScene *packed = packing->packed;
    bool extras_changed = now->has_extras != (packed->header.has_extras != 0);
    packed->header.has_extras = now->has_extras;
    // The second texture coordinates are the first in a scene without extras.
    packing->emitters_changed |= extras_changed;
    packing->region.is_everywhere |= extras_changed;
    if (!chunked_resize(&packed->common[SECTION_VERTICES], now->vertex_count))
        return false;
    if (!chunked_resize(&packed->common[SECTION_EXTRAS], now->has_extras ? now->vertex_count : 0))
        return false;
    if (!chunked_resize(&packed->common[SECTION_TRIANGLES], now->triangle_count))
        return false;
    if (!chunked_resize(&packed->common[SECTION_VERTEX_MOTIONS], now->motion_count))
        return false;
    for (size_t i = 0; i < now->parts.count; i++) {
        Part *part = &now->parts.items[i];
        if (!write_part(packing, part, &meshes[part->mesh], extras_changed))
            return false;
        if (part->deforms && !write_part_motions(packing, part))
            return false;
    }
    return true;
}

static bool stops_other_rays(const Part *part, const MeshFacts *meshes)
{
    return part->has_changed || (meshes[part->mesh].material_changes & CHANGED_VISIBILITY);
}

static void note_changed_parts(Packing *packing, const Arrangement *now, const MeshFacts *meshes)
{
    for (size_t i = 0; i < now->parts.count; i++) {
        const Part *part = &now->parts.items[i];
        if (part->runs[RUN_EMISSIVE].count)
            packing->emitters_changed |=
                part->has_changed || (meshes[part->mesh].material_changes & CHANGED_EMISSION) ||
                !IS_SAME(part->runs[RUN_EMISSIVE], part->before->runs[RUN_EMISSIVE]);
        if (i < now->world_parts && stops_other_rays(part, meshes)) {
            region_add(&packing->region, part->box);
            if (part->before && !IS_SAME(part->before->box, part->box))
                region_add(&packing->region, part->before->box);
        }
    }
}

static void note_changed_instances(Packing *packing, const Arrangement *now,
                                   const Arrangement *before, const MeshFacts *meshes)
{
    const Instance *old_instances = PACKED_ARRAY(packing->packed, Instance, SECTION_INSTANCES);
    packing->emitters_changed |= now->emitter_count != before->emitter_count;
    for (size_t i = now->placements.count; i < before->placements.count; i++)
        region_add(&packing->region, before->placements.items[i].box);
    for (size_t i = 1; i < now->placements.count; i++) {
        const Placement *placement = &now->placements.items[i];
        const Placement *old = i < before->placements.count ? &before->placements.items[i] : NULL;
        const Part *part = &now->parts.items[placement->part];
        const Instance *instance = &now->instances.items[i];
        bool stays = old && part->before == &before->parts.items[old->part] && !instance->motion &&
                     !old_instances[i].motion &&
                     instance->hidden_from == old_instances[i].hidden_from &&
                     IS_SAME(instance->to_world, old_instances[i].to_world) &&
                     IS_SAME(instance->to_object, old_instances[i].to_object);
        packing->emitters_changed |= !stays && placement->emissive.count;
        if (stays && !stops_other_rays(part, meshes))
            continue;
        region_add(&packing->region, placement->box);
        if (old)
            region_add(&packing->region, old->box);
    }
}

static bool write_instances(PackedScene *packed, Arrangement *now)
{
    WorldObject *objects = NEW_ARRAY(WorldObject, now->world_parts);
    for (size_t i = 0; objects && i < now->world_parts; i++)
        objects[i] = (WorldObject){.first_vertex = now->parts.items[i].first_vertex,
                                   .object = now->parts.items[i].object};
    if (!chunked_replace(&packed->common[SECTION_OBJECTS], objects, now->world_parts))
        return false;
    MotionKey *keys = memory_copy(now->keys.items, now->keys.count, sizeof *keys);
    if (!chunked_replace(&packed->common[SECTION_MOTION_KEYS], keys, now->keys.count))
        return false;
    Instance *instances = now->instances.items;
    now->instances.items = NULL;
    return chunked_replace(&packed->common[SECTION_INSTANCES], instances, now->instances.count);
}

static bool pack_arrangement(Geometry *geometry, Packing *packing, const Arrangement *before)
{
    Arrangement *now = &geometry->arrangement;
    const MeshFacts *meshes = geometry->meshes.items;
    if (!match_parts(packing, now, before))
        return false;
    if (!write_parts(packing, now, meshes))
        return false;
    note_changed_parts(packing, now, meshes);
    note_changed_instances(packing, now, before, meshes);
    if (!write_instances(packing->packed, now))
        return false;
    return trees_update(&geometry->trees, packing, now, before);
}

bool geometry_update(Geometry *geometry, Packing *packing, const MaterialChanges *changes,
                     Error *error)
{
    if (!note_materials(geometry, packing, changes))
        return FAIL_MEMORY(error);
    if (!geometry->is_stale)
        return true;
    Arrangement before = geometry->arrangement;
    bool ok = arrangement_make(&geometry->arrangement, packing, geometry->meshes.items, error);
    if (ok && !pack_arrangement(geometry, packing, &before))
        ok = FAIL_MEMORY(error);
    arrangement_free(&before);
    return ok;
}

void geometry_free(Geometry *geometry)
{
    for (size_t i = 0; i < geometry->meshes.count; i++)
        free(geometry->meshes.items[i].solid_sizes);
    free(geometry->meshes.items);
    free(geometry->objects.items);
    arrangement_free(&geometry->arrangement);
}
