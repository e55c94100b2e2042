// Loop's subdivision ("Smooth Subdivision Surfaces Based on Triangles", 1987), with Warren's
// weights. An edge that does not have two faces is a boundary, along which the surface is a cubic
// spline.
#include "import/pbrt/pbrt.h"

typedef struct {
    uint32_t ends[2], faces;
    Vec3 opposite; // The sum of its faces' third corners.
} Edge;

typedef struct {
    Vec3 all, boundary; // Sums of its neighbours.
    uint32_t count, boundary_count;
} Ring;

typedef struct {
    LIST(Edge) edges;
    uint32_t *sides; // Three edges for each triangle, each from the corner of its place.
    Ring *rings;
} Topology;

static bool find_edges(const Mesh *mesh, Topology *topology)
{
    IndexMap map = {.dense = true};
    bool ok = true;
    for (size_t i = 0; ok && i < 3 * mesh->triangles.count; i++) {
        const uint32_t *vertex = mesh->triangles.items[i / 3].vertex;
        uint32_t from = vertex[i % 3], to = vertex[(i + 1) % 3],
                 index = (uint32_t)topology->edges.count;
        ok = index_map_find_or_add(&map, (uint32_t[3]){MIN_OF(from, to), MAX_OF(from, to)},
                                   &index) &&
             (index < topology->edges.count ||
              LIST_PUSH(topology->edges, (Edge){.ends = {from, to}}));
        if (!ok)
            break;
        Edge *edge = &topology->edges.items[index];
        edge->faces++;
        edge->opposite = vec3_add(edge->opposite, mesh_position(mesh, vertex[(i + 2) % 3]));
        topology->sides[i] = index;
    }
    index_map_free(&map);
    return ok;
}

// Free the topology even on failure.
static bool survey(const Mesh *mesh, Topology *topology)
{
    *topology = (Topology){.sides = NEW_ARRAY(uint32_t, 3 * mesh->triangles.count),
                           .rings = NEW_ARRAY(Ring, mesh->vertices.count)};
    if (!topology->sides || !topology->rings || !find_edges(mesh, topology))
        return false;
    for (size_t i = 0; i < 2 * topology->edges.count; i++) {
        const Edge *edge = &topology->edges.items[i / 2];
        Ring *ring = &topology->rings[edge->ends[i % 2]];
        Vec3 neighbour = mesh_position(mesh, edge->ends[1 - i % 2]);
        ring->all = vec3_add(ring->all, neighbour);
        ring->count++;
        if (edge->faces != 2) {
            ring->boundary = vec3_add(ring->boundary, neighbour);
            ring->boundary_count++;
        }
    }
    return true;
}

static Vec3 moved_vertex(Vec3 position, const Ring *ring, bool to_limit)
{
    bool is_boundary = ring->boundary_count > 0;
    if (!ring->count || (is_boundary && ring->boundary_count != 2))
        return position;
    double count = is_boundary ? 2 : ring->count, weight = count == 3 ? 3.0 / 16 : 3 / (8 * count);
    if (is_boundary)
        weight = to_limit ? 1.0 / 5 : 1.0 / 8;
    else if (to_limit)
        weight = 1 / (count + 3 / (8 * weight));
    return vec3_advance(vec3_scale(position, 1 - count * weight),
                        is_boundary ? ring->boundary : ring->all, weight);
}

static Vec3 edge_vertex(const Mesh *mesh, const Edge *edge)
{
    Vec3 ends = vec3_add(mesh_position(mesh, edge->ends[0]), mesh_position(mesh, edge->ends[1]));
    return edge->faces == 2 ? vec3_advance(vec3_scale(ends, 3.0 / 8), edge->opposite, 1.0 / 8)
                            : vec3_scale(ends, 0.5);
}

static bool add_vertex(Mesh *mesh, Vec3 position)
{
    return LIST_PUSH(mesh->vertices, (Vertex){0}) &&
           mesh_set_position(mesh, mesh->vertices.count - 1, position);
}

static bool split_faces(const Mesh *mesh, const Topology *topology, Mesh *finer)
{
    uint32_t first = (uint32_t)mesh->vertices.count;
    for (size_t i = 0; i < topology->edges.count; i++)
        if (!add_vertex(finer, edge_vertex(mesh, &topology->edges.items[i])))
            return false;
    if (!LIST_RESERVE(finer->triangles, 4 * mesh->triangles.count))
        return false;
    for (size_t i = 0; i < mesh->triangles.count; i++) {
        const uint32_t *sides = &topology->sides[3 * i],
                       middle[3] = {first + sides[0], first + sides[1], first + sides[2]};
        Triangle *four = &finer->triangles.items[4 * i];
        for (int k = 0; k < 3; k++)
            four[k] = (Triangle){
                .vertex = {mesh->triangles.items[i].vertex[k], middle[k], middle[(k + 2) % 3]}};
        four[3] = (Triangle){.vertex = {middle[0], middle[1], middle[2]}};
    }
    finer->triangles.count = 4 * mesh->triangles.count;
    return true;
}

// The last step keeps the faces, and moves the vertices onto the surface.
static bool refine(Mesh *mesh, bool is_last)
{
    Topology topology;
    Mesh finer = {0};
    bool ok = survey(mesh, &topology);
    for (size_t i = 0; ok && i < mesh->vertices.count; i++)
        ok = add_vertex(&finer, moved_vertex(mesh_position(mesh, i), &topology.rings[i], is_last));
    ok = ok && (is_last ? LIST_ASSIGN(finer.triangles, mesh->triangles)
                        : split_faces(mesh, &topology, &finer));
    free(topology.edges.items);
    free(topology.sides);
    free(topology.rings);
    mesh_free(mesh);
    *mesh = finer;
    return ok;
}

bool mesh_subdivide_loop(Mesh *mesh, unsigned levels)
{
    for (unsigned level = 0; level <= levels; level++)
        if (!refine(mesh, level == levels))
            return false;
    Vec3 *normals = NEW_ARRAY(Vec3, mesh->vertices.count);
    if (!normals)
        return false;
    for (size_t i = 0; i < mesh->triangles.count; i++) {
        Vec3 corners[3];
        mesh_corners(mesh, i, corners);
        for (int k = 0; k < 3; k++) {
            Vec3 *normal = &normals[mesh->triangles.items[i].vertex[k]];
            *normal = vec3_add(*normal, triangle_perpendicular(corners));
        }
    }
    for (size_t i = 0; i < mesh->vertices.count; i++)
        vec3_store(mesh->vertices.items[i].normal, vec3_normalize(normals[i]));
    free(normals);
    return true;
}
