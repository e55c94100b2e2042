// Choosing where light paths are aimed.
#pragma once

#include "pack/photons/importance.h"
#include "shared/photon_types.h"

// A plan without its number of paths or its radius. It has no targets if the scene has no light or
// no geometry. Reorders the vertices.
PhotonPlan photon_plan_targets(const PackedScene *packed, Importance *importance);
