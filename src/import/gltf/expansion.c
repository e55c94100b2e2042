// A small file can name one accessor any number of times. So what its nodes will show is added up
// before any of it is read. Faults are left for the readers to find.
#include "import/gltf/gltf.h"

typedef struct {
    double triangles, vertices;
    bool is_counted, is_shared;
} MeshSize;

// Of the accessor that a member names. Zero if there is none, or if it is too long even alone,
// which its reader can tell more exactly.
static double count_of(const Gltf *gltf, const json_t *object, const char *key)
{
    const json_t *index = json_object_get(object, key);
    double place = json_is_number(index) ? json_number_value(index) : -1;
    if (!(place >= 0 && place < (double)json_array_size(gltf->accessors.json)))
        return 0;
    double count = json_number_value(
        json_object_get(json_array_get(gltf->accessors.json, (size_t)place), "count"));
    return count > 0 && count <= UINT32_MAX ? count : 0;
}

static void count_mesh(const Gltf *gltf, const Field *mesh, MeshSize *size)
{
    const json_t *primitives = json_object_get(mesh->json, "primitives"), *last_attributes = NULL;
    for (size_t i = 0; i < json_array_size(primitives); i++) {
        const json_t *primitive = json_array_get(primitives, i);
        const json_t *attributes = json_object_get(primitive, "attributes");
        const json_t *mode = json_object_get(primitive, "mode");
        if (mode && json_number_value(mode) < MODE_TRIANGLES)
            continue;
        double vertices = count_of(gltf, attributes, "POSITION");
        double corners =
            json_object_get(primitive, "indices") ? count_of(gltf, primitive, "indices") : vertices;
        size->triangles +=
            json_number_value(mode) > MODE_TRIANGLES ? fmax(corners - 2, 0) : floor(corners / 3);
        if (json_object_get(primitive, "targets") || !json_equal(attributes, last_attributes))
            size->vertices += vertices;
        last_attributes = attributes;
    }
    size->is_counted = true;
}

static double count_objects(const Gltf *gltf, const Field *node)
{
    Extension extension;
    const json_t *attributes = json_object_get(
        gltf_extension(&extension, node, "EXT_mesh_gpu_instancing")->json, "attributes");
    return fmax(
        fmax(count_of(gltf, attributes, "TRANSLATION"), count_of(gltf, attributes, "ROTATION")),
        fmax(count_of(gltf, attributes, "SCALE"), 1));
}

static bool check_amount(const Gltf *gltf, const Field *place, Limit limit, double amount)
{
    return gltf_check_limit(gltf, place, limit, (uint64_t)fmin(amount, 0x1p62));
}

bool gltf_check_expansion(Gltf *gltf)
{
    MeshSize *sizes = NEW_ARRAY(MeshSize, field_length(&gltf->meshes));
    if (!sizes)
        return FIELD_FAIL_MEMORY(&gltf->meshes);
    double triangles = 0, vertices = 0, objects = 0;
    for (size_t i = 0; i < field_length(&gltf->nodes) && field_ok(&gltf->root); i++) {
        if (!gltf->node_states[i].shown || gltf->node_states[i].is_hidden)
            continue;
        Field node = field_element(&gltf->nodes, i);
        Field mesh = field_follow_member(&node, "mesh", &gltf->meshes);
        if (!mesh.json)
            continue;
        MeshSize *size = &sizes[mesh.index];
        if (!size->is_counted)
            count_mesh(gltf, &mesh, size);
        bool has_own =
            gltf_deforms_mesh(&node) ||
            (gltf->time.is_posed && gltf->node_states[i].channels[PATH_WEIGHTS] != NO_INDEX);
        if (has_own || !size->is_shared) {
            triangles += size->triangles;
            vertices += size->vertices;
        }
        size->is_shared |= !has_own;
        objects += count_objects(gltf, &node);
        if (check_amount(gltf, &mesh, LIMIT_TRIANGLES, fmax(triangles, vertices / 3)))
            check_amount(gltf, &node, LIMIT_INSTANCES, objects);
    }
    free(sizes);
    return field_ok(&gltf->root);
}
