#include "film/film_state.h"

bool film_state_keep(FilmState *state, const FilmFile *file, Error *error)
{
    if (!file->ranges.count) {
        film_state_free(state);
        return true;
    }
    if (!film_renew(&state->film, film_shape(file->film), error))
        return false;
    film_add(state->film, file->film);
    state->range = file->ranges.items[0];
    return true;
}

void film_state_restore(const FilmState *state, FilmFile *file)
{
    film_clear(file->film);
    file->ranges.count = 0;
    if (!state->film)
        return;
    film_add(file->film, state->film);
    file->ranges.items[file->ranges.count++] = state->range;
}

void film_state_free(FilmState *state)
{
    film_destroy(state->film);
    *state = (FilmState){0};
}
