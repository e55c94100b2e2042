#include "view/plate.h"

void plate_free(Plate *plate)
{
    film_destroy(plate->film);
    free(plate->tile_owners);
    *plate = (Plate){0};
}

bool plate_prepare(Plate *plate, FilmShape shape, uint32_t tile_edge, Error *error)
{
    FilmShape before = plate->tiling.shape;
    if (!plate->film || before.width != shape.width || before.height != shape.height ||
        before.eyes != shape.eyes || before.scale != shape.scale) {
        plate_free(plate);
        plate->tiling = tiling_create(shape, tile_edge ? tile_edge : DEFAULT_TILE_EDGE);
        plate->tile_owners = NEW_ARRAY(atomic_uchar, tiling_count(&plate->tiling));
        if (!(plate->tile_owners || FAIL_MEMORY(error)) ||
            !(plate->film = film_create(shape, error)))
            return false;
    }
    film_clear(plate->film);
    for (uint32_t tile = 0; tile < tiling_count(&plate->tiling); tile++)
        atomic_init(&plate->tile_owners[tile], 0);
    plate->samples = 0;
    return true;
}
