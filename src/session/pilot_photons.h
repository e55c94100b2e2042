// The part of the pilot that decides whether a view gets photon merging, and plans it.
#pragma once

#include "pack/photons/importance.h"
#include "session/pilot_trial.h"

bool pilot_may_want_photons(const Pilot *pilot);

// `trial` is that of the path tracer with the findings' portals, or has not been run. It is left as
// one of the chosen techniques, if there has been any.
bool pilot_choose_photons(const Pilot *pilot, Importance *importance, Trial *trial,
                          PilotFindings *findings, Error *error);
