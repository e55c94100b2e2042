#include "session/viewport/view_film.h"

void view_film_free(ViewFilm *view)
{
    film_destroy(view->film);
    tile_list_release(view->tiling.chosen);
    free(view->tile_owners);
    *view = (ViewFilm){0};
}

bool view_film_prepare(ViewFilm *view, FilmShape shape, uint32_t tile_edge, Error *error)
{
    free(view->tile_owners);
    tile_list_release(view->tiling.chosen);
    view->tiling = tiling_create(shape, tile_edge ? tile_edge : DEFAULT_TILE_EDGE);
    view->tile_owners = NEW_ARRAY(atomic_uchar, tiling_count(&view->tiling));
    view->samples = 0;
    return (view->tile_owners || FAIL_MEMORY(error)) && film_renew(&view->film, shape, error);
}

bool view_film_pair_eyes(ViewFilm *view)
{
    Tiling *tiling = &view->tiling;
    TileList *list =
        tile_list_create(MAX_OF(tiling->tile_width, tiling->tile_height), tiling_count(tiling));
    if (!list)
        return false;
    for (uint32_t i = 0; i < tiling->tiles_per_eye; i++)
        for (uint32_t eye = 0; eye < tiling->shape.eyes; eye++)
            list->tiles[list->count++] = tiling_tile(tiling, eye * tiling->tiles_per_eye + i);
    tiling->chosen = list;
    return true;
}
