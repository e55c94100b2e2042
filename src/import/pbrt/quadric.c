// Spheres, discs and cylinders, as meshes of radius 1 about the z axis.
#include "import/pbrt/pbrt.h"
#include "shared/exact_math.h"

#define SEGMENTS 128 // The outline is then within 0.03% of the radius.

bool mesh_add_grid_triangles(Mesh *mesh, uint32_t first, uint32_t columns, uint32_t rows)
{
    for (uint32_t cell = 0; cell < columns * rows; cell++) {
        uint32_t low = first + cell + cell / columns, high = low + columns + 1;
        const Triangle halves[2] = {{.vertex = {low, low + 1, high + 1}},
                                    {.vertex = {low, high + 1, high}}};
        for (int i = 0; i < 2; i++) {
            if (!LIST_PUSH(mesh->triangles, halves[i]))
                return false;
            Vec3 corners[3];
            mesh_corners(mesh, mesh->triangles.count - 1, corners);
            mesh->triangles.count -= vec3_length(triangle_perpendicular(corners)) == 0;
        }
    }
    return true;
}

// A point of the outline that is turned about the axis, and its normal.
typedef struct {
    double radius, z, outward, upward;
} OutlinePoint;

static bool add_ring(Mesh *mesh, OutlinePoint point, double turns, float v)
{
    for (uint32_t i = 0; i <= SEGMENTS; i++) {
        SineCosine phi = sine_cosine_of_turns((float)(turns * i / SEGMENTS));
        Vertex vertex = {.uv = {(float)i / SEGMENTS, 1 - v}};
        vec3_store(vertex.position,
                   (Vec3){point.radius * phi.cosine, point.radius * phi.sine, point.z});
        vec3_store(vertex.normal,
                   (Vec3){point.outward * phi.cosine, point.outward * phi.sine, point.upward});
        if (!LIST_PUSH(mesh->vertices, vertex))
            return false;
    }
    return true;
}

static double turns_from_bottom(double z)
{
    z = CLAMPED(z, -1, 1);
    return fabs(z) == 1 ? (z + 1) / 4
                        : arc_tangent2((float)sqrt(1 - z * z), (float)-z) / (2 * M_PI);
}

static double read_length(Pbrt *pbrt, const char *name, double fallback, double radius)
{
    return fmin(fmax(parameter_number(pbrt->statement, name, fallback) / radius, -1e18), 1e18);
}

bool pbrt_read_quadric(Pbrt *pbrt, const char *type, double *scale, Mesh *mesh)
{
    bool is_sphere = is_text(type, "sphere"), is_disc = is_text(type, "disk");
    if (!is_sphere && !is_disc && !is_text(type, "cylinder"))
        return false;
    double radius = *scale = fabs(parameter_number(pbrt->statement, "radius", 1));
    double turns = fmin(parameter_number(pbrt->statement, "phimax", 360) / 360, 1);
    if (radius == 0 || turns <= 0)
        return true;
    double ends[2] = {1, 0}, height = 0; // A disc's are radii.
    if (is_disc) {
        ends[1] = read_length(pbrt, "innerradius", 0, radius);
        height = read_length(pbrt, "height", 0, radius);
    } else {
        double first = read_length(pbrt, "zmin", is_sphere ? -radius : -1, radius);
        double second = read_length(pbrt, "zmax", is_sphere ? radius : 1, radius);
        ends[0] = is_sphere ? turns_from_bottom(fmin(first, second)) : fmin(first, second);
        ends[1] = is_sphere ? turns_from_bottom(fmax(first, second)) : fmax(first, second);
    }
    uint32_t rows = is_sphere ? SEGMENTS / 2 : 1;
    bool ok = true;
    for (uint32_t row = 0; ok && row <= rows; row++) {
        double along = ends[0] + (ends[1] - ends[0]) * row / rows;
        OutlinePoint point =
            is_disc ? (OutlinePoint){along, height, 0, 1} : (OutlinePoint){1, along, 1, 0};
        if (is_sphere) {
            SineCosine theta = sine_cosine_of_turns((float)along);
            point = (OutlinePoint){theta.sine, -theta.cosine, theta.sine, -theta.cosine};
        }
        ok = add_ring(mesh, point, turns, (float)row / (float)rows);
    }
    pbrt_check_memory(pbrt, ok && mesh_add_grid_triangles(mesh, 0, SEGMENTS, rows));
    return true;
}
