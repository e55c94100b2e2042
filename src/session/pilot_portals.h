// How far paths should follow a room's portals. Uses are PORTALS_ values.
#pragma once

#include "session/pilot_trial.h"

// The first use that is worth a trial.
uint32_t pilot_boldest_portal_use(const PackedScene *scene);

// The uses from `first` on have had a trial.
uint32_t pilot_choose_portal_use(const Trial trials[PORTAL_USES], uint32_t first);
