#include "import/gltf/draco_mesh.h"

#include <draco/compression/decode.h>

struct DracoMesh {
    std::unique_ptr<draco::Mesh> decoded;
};

DracoMesh *draco_mesh_decode(const uint8_t *data, size_t size)
{
    try {
        draco::DecoderBuffer buffer;
        buffer.Init(reinterpret_cast<const char *>(data), size);
        auto result = draco::Decoder().DecodeMeshFromBuffer(&buffer);
        return result.ok() ? new DracoMesh{std::move(result).value()} : nullptr;
    } catch (const std::exception &) {
        return nullptr;
    }
}

void draco_mesh_destroy(DracoMesh *mesh)
{
    delete mesh;
}

size_t draco_mesh_point_count(const DracoMesh *mesh)
{
    return mesh->decoded->num_points();
}

size_t draco_mesh_face_count(const DracoMesh *mesh)
{
    return mesh->decoded->num_faces();
}

void draco_mesh_read_faces(const DracoMesh *mesh, uint32_t *indices)
{
    for (draco::FaceIndex face(0); face < mesh->decoded->num_faces(); ++face)
        for (const draco::PointIndex &point : mesh->decoded->face(face))
            *indices++ = point.value();
}

bool draco_mesh_read_attribute(const DracoMesh *mesh, uint32_t id, unsigned components,
                               float *values)
{
    draco::PointAttribute *attribute = nullptr;
    for (int i = 0; i < mesh->decoded->num_attributes(); i++)
        attribute = mesh->decoded->attribute(i)->unique_id() == id ? mesh->decoded->attribute(i)
                                                                   : attribute;
    if (!attribute || attribute->num_components() != components ||
        (!attribute->is_mapping_identity() &&
         attribute->indices_map_size() < mesh->decoded->num_points()))
        return false;
    attribute->set_normalized(false);
    for (draco::PointIndex point(0); point < mesh->decoded->num_points();
         ++point, values += components) {
        draco::AttributeValueIndex index = attribute->mapped_index(point);
        if (index.value() >= attribute->size() ||
            !attribute->ConvertValue(index, static_cast<int8_t>(components), values))
            return false;
    }
    return true;
}
