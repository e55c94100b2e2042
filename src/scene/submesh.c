#include "scene/submesh.h"

#include "base/index_map.h"

static bool copy_vertex(const Mesh *mesh, uint32_t vertex, Mesh *part)
{
    if (mesh->extras.count && !LIST_PUSH(part->extras, mesh->extras.items[vertex]))
        return false;
    return LIST_PUSH(part->vertices, mesh->vertices.items[vertex]) &&
           mesh_set_position(part, part->vertices.count - 1, mesh_position(mesh, vertex));
}

static bool copy_triangle(const Mesh *mesh, Triangle triangle, IndexMap *places, Mesh *part)
{
    for (int corner = 0; corner < 3; corner++) {
        const uint32_t key[3] = {triangle.vertex[corner]};
        triangle.vertex[corner] = (uint32_t)part->vertices.count;
        if (!index_map_find_or_add(places, key, &triangle.vertex[corner]))
            return false;
        if (triangle.vertex[corner] == part->vertices.count && !copy_vertex(mesh, key[0], part))
            return false;
    }
    return LIST_PUSH(part->triangles, triangle);
}

bool mesh_extract(const Mesh *mesh, size_t first, size_t end, Mesh *part)
{
    IndexMap places = {0};
    bool ok = true;
    *part = (Mesh){0};
    for (size_t i = first; ok && i < end; i++)
        ok = copy_triangle(mesh, mesh->triangles.items[i], &places, part);
    index_map_free(&places);
    return ok;
}
