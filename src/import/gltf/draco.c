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
    if (!packing->json || !field_require(packing, "bufferView") ||
        !gltf_view_bytes(gltf, &view, &bytes, &stride))
        return field_ok(primitive);
    draco->mesh = draco_mesh_decode(bytes.data, bytes.size);
    return draco->mesh ? gltf_check_limit(gltf, packing, LIMIT_TRIANGLES,
                                          draco_mesh_point_count(draco->mesh) / 3)
                       : FIELD_FAIL(packing, "the compressed data is damaged");
}

void gltf_close_draco(DracoPrimitive *draco)
{
    draco_mesh_destroy(draco->mesh);
}

// The accessor only says what the values mean. They are read as floats, and indices as integers.
static bool unpack(const DracoPrimitive *draco, const Field *id, Accessor *accessor)
{
    double full_scale = accessor->normalized ? accessor_full_scale(accessor) : 1;
    accessor_close(accessor);
    accessor->count =
        id ? draco_mesh_point_count(draco->mesh) : 3 * draco_mesh_face_count(draco->mesh);
    accessor->components = id ? accessor->components : 1;
    accessor->component_type = id ? COMPONENT_FLOAT : COMPONENT_UINT32;
    accessor->component_bytes = 4;
    accessor->stride = (size_t)4 * accessor->components;
    accessor->data = accessor->owned = memory_zeroed(accessor->count, accessor->stride);
    float *values = (float *)accessor->owned;
    if (!values)
        return FIELD_FAIL_MEMORY(&draco->extension.own);
    if (!id) {
        draco_mesh_read_faces(draco->mesh, (uint32_t *)accessor->owned);
        return true;
    }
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
    (void)gltf, (void)primitive;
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
        return unpack(draco, NULL, accessor);
    if (draco->mesh && accessor->data) {
        Field ids = field_member(&draco->extension.own, "attributes"),
              id = field_member(&ids, name);
        return id.json ? unpack(draco, &id, accessor) : field_ok(&ids);
    }
#endif
    (void)draco;
    return true;
}
