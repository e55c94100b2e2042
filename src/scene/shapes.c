#include "scene/shapes.h"

#include "shared/exact_math.h"

// A point of a surface, for u and v from 0 to 1. Its front is the side of dP/du x dP/dv.
typedef Vertex (*SurfaceFunction)(float u, float v);

// Takes over the mesh.
static uint32_t add_mesh(Scene *scene, Mesh *mesh, bool is_whole)
{
    if (is_whole && LIST_PUSH(scene->meshes, *mesh))
        return (uint32_t)scene->meshes.count - 1;
    mesh_free(mesh);
    return NO_INDEX;
}

static uint32_t add_grid(Scene *scene, uint32_t material, uint32_t columns, uint32_t rows,
                         SurfaceFunction surface)
{
    Mesh mesh = {0};
    bool ok = material != NO_INDEX;
    for (uint32_t row = 0; ok && row <= rows; row++) {
        for (uint32_t column = 0; ok && column <= columns; column++) {
            float u = (float)column / (float)columns, v = (float)row / (float)rows;
            Vertex vertex = surface(u, v);
            vertex.uv[0] = u;
            vertex.uv[1] = 1 - v;
            uint32_t here = (uint32_t)mesh.vertices.count, above = here + columns + 1;
            ok = LIST_PUSH(mesh.vertices, vertex);
            if (ok && row < rows && column < columns)
                ok = LIST_PUSH(mesh.triangles, (Triangle){{here, here + 1, above + 1}, material}) &&
                     LIST_PUSH(mesh.triangles, (Triangle){{here, above + 1, above}, material});
        }
    }
    return add_mesh(scene, &mesh, ok);
}

static Vertex square_point(float u, float v)
{
    return (Vertex){.position = {2 * u - 1, 0, 1 - 2 * v}};
}

static Vertex sphere_point(float u, float v)
{
    SineCosine around = sine_cosine_of_turns(u), from_bottom = sine_cosine_of_turns(v / 2);
    float x = from_bottom.sine * around.sine, z = from_bottom.sine * around.cosine;
    return (Vertex){.position = {x, -from_bottom.cosine, z}, .normal = {x, -from_bottom.cosine, z}};
}

// On a grid of 3 by 3 cells: the middle one is the top, and the rest slope down from it.
static Vertex tile_point(float u, float v)
{
    const float top = 0.88f, depth = 0.14f;
    bool rim_x = u == 0 || u == 1, rim_z = v == 0 || v == 1;
    return (Vertex){.position = {(u < 0.5f ? -1.0f : 1.0f) * (rim_x ? 1 : top),
                                 rim_x || rim_z ? -depth : 0,
                                 (v < 0.5f ? 1.0f : -1.0f) * (rim_z ? 1 : top)}};
}

static Vec3 knot_core(float turns)
{
    SineCosine around = sine_cosine_of_turns(2 * turns), through = sine_cosine_of_turns(3 * turns);
    double radius = 0.58 + 0.27 * through.cosine;
    return (Vec3){radius * around.sine, radius * around.cosine, 0.3 * through.sine};
}

static Vertex knot_point(float u, float v)
{
    const double thickness = 0.15;
    v = v < 1 ? v : 0;
    Vec3 along = vec3_normalize(vec3_subtract(knot_core(v + 0.002f), knot_core(v - 0.002f)));
    Vec3 side = vec3_normalize(vec3_cross(along, (Vec3){0, 0, 1}));
    SineCosine around = sine_cosine_of_turns(u);
    Vec3 normal =
        vec3_advance(vec3_scale(side, around.cosine), vec3_cross(along, side), around.sine);
    Vertex vertex = {0};
    vec3_store(vertex.position, vec3_advance(knot_core(v), normal, thickness));
    vec3_store(vertex.normal, normal);
    return vertex;
}

uint32_t shape_add_square(Scene *scene, uint32_t material)
{
    return add_grid(scene, material, 1, 1, square_point);
}

uint32_t shape_add_sphere(Scene *scene, uint32_t material, uint32_t segments)
{
    return add_grid(scene, material, segments, segments / 2, sphere_point);
}

// Cut by halving its outline, which gives a few large triangles and no slivers.
uint32_t shape_add_disc(Scene *scene, uint32_t material, uint32_t sides)
{
    Mesh mesh = {0};
    float radius =
        square_root(2 * PI / ((float)sides * sine_cosine_of_turns(1 / (float)sides).sine));
    bool ok = material != NO_INDEX;
    for (uint32_t i = 0; ok && i < sides; i++) {
        SineCosine angle = sine_cosine_of_turns((float)i / (float)sides);
        ok = LIST_PUSH(mesh.vertices,
                       (Vertex){.position = {radius * angle.sine, 0, radius * angle.cosine}});
    }
    for (uint32_t step = 1; 2 * step < sides; step *= 2)
        for (uint32_t i = 0; ok && i < sides; i += 2 * step)
            ok = LIST_PUSH(mesh.triangles,
                           (Triangle){{i, i + step, (i + 2 * step) % sides}, material});
    return add_mesh(scene, &mesh, ok);
}

uint32_t shape_add_cube(Scene *scene, uint32_t material)
{
    static const uint32_t faces[6][4] = {{0, 4, 6, 2}, {1, 3, 7, 5}, {0, 1, 5, 4},
                                         {2, 6, 7, 3}, {0, 2, 3, 1}, {4, 5, 7, 6}};
    Mesh mesh = {0};
    bool ok = material != NO_INDEX;
    for (int corner = 0; ok && corner < 8; corner++) {
        Vertex vertex = {0};
        vec3_store(vertex.position, bounds_corner((Bounds){.high = {1, 1, 1}}, corner));
        ok = LIST_PUSH(mesh.vertices, vertex);
    }
    for (size_t i = 0; ok && i < 2 * COUNT_OF(faces); i++) {
        const uint32_t *face = faces[i / 2];
        ok = LIST_PUSH(mesh.triangles,
                       (Triangle){{face[0], face[1 + i % 2], face[2 + i % 2]}, material});
    }
    return add_mesh(scene, &mesh, ok);
}

uint32_t shape_add_tile(Scene *scene, uint32_t material)
{
    return add_grid(scene, material, 3, 3, tile_point);
}

uint32_t shape_add_knot(Scene *scene, uint32_t material)
{
    return add_grid(scene, material, 24, 256, knot_point);
}

uint32_t scene_add_material(Scene *scene, Material material)
{
    if (!LIST_PUSH(scene->materials, material))
        return NO_INDEX;
    scene->authored_materials++;
    return (uint32_t)scene->materials.count - 1;
}

bool scene_place(Scene *scene, uint32_t mesh, Vec3 position, double turns, Vec3 scale)
{
    SineCosine half = sine_cosine_of_turns((float)turns / 2);
    const double rotation[4] = {0, half.sine, 0, half.cosine};
    Object object = {.mesh = mesh, .transform = transform_from_parts(position, rotation, scale)};
    return mesh != NO_INDEX && LIST_PUSH(scene->objects, object);
}

bool scene_enclose_grid(Scene *scene, Material material)
{
    const SceneGrid *grid = &scene->grids.items[material.medium.grid - 1];
    Vec3 size = scene_grid_bounds(grid).high;
    Transform stretch = {.x = {size.x, 0, 0}, .y = {0, size.y, 0}, .z = {0, 0, size.z}};
    Object box = {.mesh = shape_add_cube(scene, scene_add_material(scene, material)),
                  .transform = transform_compose(&grid->to_world, &stretch)};
    return box.mesh != NO_INDEX && LIST_PUSH(scene->objects, box);
}
