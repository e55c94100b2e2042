// Draco's decoder, whose own interface is C++.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct DracoMesh;

// NULL if the data is damaged or memory runs out.
struct DracoMesh *draco_mesh_decode(const uint8_t *data, size_t size);
void draco_mesh_destroy(struct DracoMesh *mesh);

size_t draco_mesh_point_count(const struct DracoMesh *mesh);
size_t draco_mesh_face_count(const struct DracoMesh *mesh);
void draco_mesh_read_faces(const struct DracoMesh *mesh, uint32_t *indices);

// Writes a value for each component of each point, with integers as they are. False if there is
// no such attribute, or it has another number of components.
bool draco_mesh_read_attribute(const struct DracoMesh *mesh, uint32_t id, unsigned components,
                               float *values);

#ifdef __cplusplus
}
#endif
