// Adding a unit's result to the film.
#pragma once

#include "render/renderer.h"

// `place` is that of the device in the renderer's list. Simulated devices have no sums.
void merge_unit(const FrameJob *job, const UnitOrder *order, const uint64_t *sums, uint32_t place);
