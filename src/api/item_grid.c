// A material's grid of densities, from an array or a file.
#include "api/item.h"
#include "import/nanovdb/nanovdb.h"

#define MOST_CELLS (1 << 16) // Along an axis.

static bool read_array(const TesseraGrid *source, SceneGrid *grid, Error *error)
{
    size_t count = 1;
    for (int axis = 0; axis < 3; axis++) {
        if (!boundary_check("counts", source->counts[axis], 1, MOST_CELLS, error))
            return false;
        count *= source->counts[axis];
    }
    for (size_t i = 0; i < count; i++)
        if (!boundary_check("a density", source->densities[i], 0, LARGEST_VALUE, error))
            return FAIL_AT(error, "cell %zu", i);
    return scene_grid_from_array(grid, source->counts, source->densities, &TRANSFORM_IDENTITY,
                                 error);
}

static bool read_file(const char *path, SceneGrid *grid, Error *error)
{
    Buffer content;
    if (!import_read_file(path, &(ImportOptions){0}, &content, error))
        return false;
    bool ok = nanovdb_read(buffer_view(&content), NULL, &(ImportOptions){0}, grid, NULL, error);
    buffer_free(&content);
    return ok || FAIL_AT(error, "%s", path);
}

// The caller frees the grid even on failure.
static bool read_grid(const TesseraGrid *source, SceneGrid *grid, Error *error)
{
    Transform placement =
                  source->transform ? transform_from_matrix(source->transform) : TRANSFORM_IDENTITY,
              inverse;
    if (source->densities && source->path)
        return FAIL(error, STATUS_USAGE, "give either densities or a path");
    if (!transform_is_finite(&placement) || !transform_invert(&placement, &inverse))
        return FAIL(error, STATUS_USAGE, "the transform is not finite, or flattens the grid");
    if (!(source->path ? read_file(source->path, grid, error) : read_array(source, grid, error)))
        return false;
    grid->to_world = transform_compose(&placement, &grid->to_world);
    grid->shared = shared_create();
    return grid->shared || FAIL_MEMORY(error);
}

static bool is_shared_with_another(const Scene *scene, const Material *material)
{
    for (const Material *other = scene->materials.items;
         other < scene->materials.items + scene->materials.count; other++)
        if (other != material && other->medium.grid == material->medium.grid)
            return true;
    return false;
}

static bool set_grid(Scene *scene, Material *material, const TesseraGrid *given, Error *error)
{
    TesseraGrid source;
    SceneGrid grid = {0};
    if (!COPY_OPTIONS(TesseraGrid, &source, given, error))
        return false;
    bool has_grid = source.densities || source.path;
    bool ok = LIST_RESERVE(scene->grids, scene->grids.count + 1) || FAIL_MEMORY(error);
    if (!ok || (has_grid && !read_grid(&source, &grid, error))) {
        scene_grid_free(&grid);
        return false;
    }
    uint32_t *place = &material->medium.grid;
    if (*place && !is_shared_with_another(scene, material)) {
        scene_grid_free(&scene->grids.items[*place - 1]);
        scene->grids.items[*place - 1] = grid;
    } else if (has_grid) {
        scene->grids.items[scene->grids.count++] = grid;
        *place = (uint32_t)scene->grids.count;
    }
    *place = has_grid ? *place : 0;
    scene->is_edited = true;
    return true;
}

bool tessera_scene_set_grid(TesseraScene *scene, TesseraId material, const TesseraGrid *grid,
                            TesseraError *error)
{
    Error own;
    if (!NEED(scene, &own))
        return boundary_report(false, &own, error);
    Scene *content = public_scene_content(scene);
    Item item;
    bool ok = item_resolve_as(content, material, TESSERA_MATERIAL, &item, &own);
    if (ok && !set_grid(content, item.data, grid, &own))
        ok = item_blame(content, item, &own);
    return boundary_report(ok, &own, error);
}
