#include "pack/geometry/solids.h"

#include "base/index_map.h"
#include "shared/exact_math.h"

// A surface counts as closed if its area seen from any one side differs by less than this share.
#define OPEN_SHARE 0.01

// The vertices that are at one place and have one material. Union-find joins them into solids.
typedef struct {
    uint32_t parent, material;
    uint32_t solid; // Of a root, plus 1.
} Node;

typedef struct {
    Vec3 origin, perpendiculars;
    double volume, area;
    Bounds bounds;
} Solid;

typedef struct {
    const Mesh *mesh;
    const Material *materials;
    IndexMap places, node_indices;
    uint32_t place_count;
    uint32_t *vertex_nodes;   // The last that each had, plus 1.
    uint32_t *triangle_nodes; // One of each one's, plus 1; zero if it bounds no solid.
    LIST(Node) nodes;
    LIST(Solid) solids;
} Survey;

int16_t solid_size_of(double volume)
{
    int exponent;
    double fraction = frexp(CLAMPED(fabs(volume), 0x1p-400, 0x1p400), &exponent);
    return (int16_t)floor(
        SOLID_SIZES_PER_OCTAVE * (exponent + (double)logarithm2((float)fraction)) + 0.5);
}

static uint32_t root_of(Node *nodes, uint32_t node)
{
    while (nodes[node].parent != node) {
        nodes[node].parent = nodes[nodes[node].parent].parent;
        node = nodes[node].parent;
    }
    return node;
}

static bool find_node(Survey *survey, uint32_t vertex, uint32_t material, uint32_t *node)
{
    *node = survey->vertex_nodes[vertex] - 1;
    if (*node < survey->nodes.count && survey->nodes.items[*node].material == material)
        return true;
    uint32_t key[3], place = survey->place_count;
    for (int axis = 0; axis < 3; axis++) // Adding zero makes the two zeroes one.
        key[axis] = float_bits(survey->mesh->vertices.items[vertex].position[axis] + 0.0f);
    if (!index_map_find_or_add(&survey->places, key, &place))
        return false;
    survey->place_count += place == survey->place_count;
    *node = (uint32_t)survey->nodes.count;
    if (!index_map_find_or_add(&survey->node_indices, (uint32_t[3]){place, material}, node))
        return false;
    survey->vertex_nodes[vertex] = *node + 1;
    return *node < survey->nodes.count ||
           LIST_PUSH(survey->nodes, (Node){.parent = *node, .material = material});
}

static bool join_corners(Survey *survey, size_t index)
{
    const Triangle *triangle = &survey->mesh->triangles.items[index];
    uint32_t corners[3];
    for (int i = 0; i < 3; i++) {
        if (!find_node(survey, triangle->vertex[i], triangle->material, &corners[i]))
            return false;
        Node *nodes = survey->nodes.items;
        nodes[root_of(nodes, corners[i])].parent = root_of(nodes, corners[0]);
    }
    survey->triangle_nodes[index] = corners[0] + 1;
    return true;
}

static Node *root_of_triangle(const Survey *survey, size_t index)
{
    return &survey->nodes.items[root_of(survey->nodes.items, survey->triangle_nodes[index] - 1)];
}

static bool add_to_solid(Survey *survey, size_t index)
{
    Vec3 corners[3];
    mesh_corners(survey->mesh, index, corners);
    Node *root = root_of_triangle(survey, index);
    if (!root->solid) {
        if (!LIST_PUSH(survey->solids, (Solid){.origin = corners[0], .bounds = BOUNDS_EMPTY}))
            return false;
        root->solid = (uint32_t)survey->solids.count;
    }
    Solid *solid = &survey->solids.items[root->solid - 1];
    Vec3 perpendicular = triangle_perpendicular(corners);
    solid->perpendiculars = vec3_add(solid->perpendiculars, perpendicular);
    solid->area += vec3_length(perpendicular);
    solid->volume += vec3_dot(perpendicular, vec3_subtract(corners[0], solid->origin)) / 6;
    for (int i = 0; i < 3; i++)
        bounds_include(&solid->bounds, corners[i]);
    return true;
}

// An open surface, such as that of a lake, counts as a cube with the same diagonal.
static double volume_of(const Solid *solid)
{
    double edge = 2 * bounds_radius(solid->bounds) / sqrt(3);
    return vec3_length(solid->perpendiculars) > OPEN_SHARE * solid->area ? edge * edge * edge
                                                                         : solid->volume;
}

static bool bounds_solid(const Survey *survey, size_t triangle)
{
    return survey->materials[survey->mesh->triangles.items[triangle].material].flags &
           MATERIAL_SOLID;
}

static bool find_sizes(Survey *survey, int16_t *sizes)
{
    size_t count = survey->mesh->triangles.count;
    for (size_t i = 0; i < count; i++)
        if (bounds_solid(survey, i) && !join_corners(survey, i))
            return false;
    for (size_t i = 0; i < count; i++)
        if (survey->triangle_nodes[i] && !add_to_solid(survey, i))
            return false;
    for (size_t i = 0; survey->solids.count && i < count; i++)
        if (survey->triangle_nodes[i])
            sizes[i] = solid_size_of(
                volume_of(&survey->solids.items[root_of_triangle(survey, i)->solid - 1]));
    return true;
}

bool solids_measure(const Mesh *mesh, const Material *materials, int16_t **sizes)
{
    Survey survey = {.mesh = mesh, .materials = materials, .node_indices = {.dense = true}};
    *sizes = NEW_ARRAY(int16_t, mesh->triangles.count);
    survey.vertex_nodes = NEW_ARRAY(uint32_t, mesh->vertices.count);
    survey.triangle_nodes = NEW_ARRAY(uint32_t, mesh->triangles.count);
    bool ok = *sizes && survey.vertex_nodes && survey.triangle_nodes && find_sizes(&survey, *sizes);
    index_map_free(&survey.places);
    index_map_free(&survey.node_indices);
    free(survey.vertex_nodes);
    free(survey.triangle_nodes);
    free(survey.nodes.items);
    free(survey.solids.items);
    return ok;
}
