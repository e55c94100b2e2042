#include "session/viewport/view_film.h"

void view_film_free(ViewFilm *view)
{
    film_destroy(view->film);
    free(view->tile_owners);
    *view = (ViewFilm){0};
}

bool view_film_prepare(ViewFilm *view, FilmShape shape, uint32_t tile_edge, Error *error)
{
    free(view->tile_owners);
    view->tiling = tiling_create(shape, tile_edge ? tile_edge : DEFAULT_TILE_EDGE);
    view->tile_owners = NEW_ARRAY(atomic_uchar, tiling_count(&view->tiling));
    view->samples = 0;
    return (view->tile_owners || FAIL_MEMORY(error)) && film_renew(&view->film, shape, error);
}
