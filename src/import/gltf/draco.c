// A primitive's attributes, whether or not KHR_draco_mesh_compression holds them.
#include "import/gltf/draco_mesh.h"
#include "import/gltf/gltf.h"

#ifdef TESSERA_HAS_DRACO

bool gltf_open_draco(Gltf *gltf, const Field *primitive, DracoPrimitive *draco)
{
    draco->mesh = NULL;
    const Field *packing =
        gltf_extension(&draco->extension, primitive, "KHR_draco_mesh_compression");
    Field view = field_follow_member(packing, "bufferView", &gltf->views);
    ByteView bytes;
    size_t stride;
    if (!packing->json)
        return field_ok(primitive);
    if (!field_require(packing, "bufferView"))
        return false;
    if (!gltf_view_bytes(gltf, &view, &bytes, &stride))
        return false;
    draco->mesh = draco_mesh_decode(bytes.data, bytes.size);
    if (!draco->mesh)
        return FIELD_FAIL(packing, "the compressed data is damaged");
    return gltf_check_limit(gltf, packing, LIMIT_TRIANGLES,
                            draco_mesh_point_count(draco->mesh) / 3);
}

void gltf_close_draco(DracoPrimitive *draco)
{
    draco_mesh_destroy(draco->mesh);
}

// Replaces the accessor's data by zeroes of a 32-bit type.
static bool reallocate(const DracoPrimitive *draco, size_t count, unsigned type, Accessor *accessor)
{
    accessor_close(accessor);
    accessor->count = count;
    accessor->component_type = type;
    accessor->component_bytes = 4;
    accessor->stride = (size_t)4 * accessor->components;
    accessor->owned = memory_zeroed(count, accessor->stride);
    accessor->data = accessor->owned;
    return accessor->owned || FIELD_FAIL_MEMORY(&draco->extension.own);
}

static bool unpack_indices(const DracoPrimitive *draco, Accessor *accessor)
{
    accessor->components = 1;
    if (!reallocate(draco, 3 * draco_mesh_face_count(draco->mesh), COMPONENT_UINT32, accessor))
        return false;
    draco_mesh_read_faces(draco->mesh, (uint32_t *)accessor->owned);
    return true;
}

// The accessor only says what the values mean. They are read as floats.
static bool unpack_attribute(const DracoPrimitive *draco, const Field *id, Accessor *accessor)
{
    double full_scale = accessor->normalized ? accessor_full_scale(accessor) : 1;
    if (!reallocate(draco, draco_mesh_point_count(draco->mesh), COMPONENT_FLOAT, accessor))
        return false;
    float *values = (float *)accessor->owned;
    if (!draco_mesh_read_attribute(draco->mesh, (uint32_t)field_as_whole(id, 0),
                                   accessor->components, values))
        return FIELD_FAIL(id, "the compressed data has no such attribute");
    for (size_t i = 0; full_scale != 1 && i < accessor->count * accessor->components; i++)
        values[i] = (float)MAX_OF(values[i] / full_scale, -1);
    return field_ok(id);
}

#else

bool gltf_open_draco(Gltf *gltf, const Field *primitive, DracoPrimitive *draco)
{
    (void)gltf;
    (void)primitive;
    draco->mesh = NULL;
    return true;
}

void gltf_close_draco(DracoPrimitive *draco)
{
    (void)draco;
}

#endif

bool gltf_open_attribute(Gltf *gltf, const Field *primitive, const DracoPrimitive *draco,
                         const char *name, unsigned least, unsigned most, Accessor *accessor)
{
    Field names = field_member(primitive, "attributes");
    Field index = name ? field_member(&names, name) : field_member(primitive, "indices");
    if (!accessor_open(gltf, &index, least, most, accessor))
        return false;
#ifdef TESSERA_HAS_DRACO
    if (draco->mesh && !name)
        return unpack_indices(draco, accessor);
    if (draco->mesh && accessor->data) {
        Field ids = field_member(&draco->extension.own, "attributes");
        Field id = field_member(&ids, name);
        return id.json ? unpack_attribute(draco, &id, accessor) : field_ok(&ids);
    }
#endif
    (void)draco;
    return true;
}
