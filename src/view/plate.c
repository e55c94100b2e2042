#include "view/plate.h"

void plate_free(Plate *plate)
{
    film_destroy(plate->film);
    free(plate->tile_owners);
    *plate = (Plate){0};
}

bool plate_prepare(Plate *plate, FilmShape shape, uint32_t tile_edge, Error *error)
{
    free(plate->tile_owners);
    plate->tiling = tiling_create(shape, tile_edge ? tile_edge : DEFAULT_TILE_EDGE);
    plate->tile_owners = NEW_ARRAY(atomic_uchar, tiling_count(&plate->tiling));
    plate->samples = 0;
    return (plate->tile_owners || FAIL_MEMORY(error)) && film_renew(&plate->film, shape, error);
}
