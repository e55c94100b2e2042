// From a film that workers may still be adding to, to the window's pixels.
#pragma once

#include "session/viewport/view_film.h"

// Gives the pixels that picture_to_display would. `image` is resized as needed. Where the film has
// no sample yet, `backdrop` (optional; an earlier result of any size) is stretched to fill in.
bool compose_film(const ViewFilm *view, const ToneSettings *tone, double exposure_ev,
                  const ByteImage *backdrop, ByteImage *image, Error *error);

// The exposure in EV for a film with few samples: quick, and steady as it averages the noise out.
double compose_estimate_exposure(Film *film, const ToneSettings *tone);

// Tints each tile with the colour of the device that last rendered it. See FrameJob.tile_owners.
void compose_tint_tiles(const ViewFilm *view, ByteImage *image);
