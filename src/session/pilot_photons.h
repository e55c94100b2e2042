// The part of the pilot that decides whether a view gets photon merging, and plans it.
#pragma once

#include "session/pilot_trial.h"

bool pilot_may_want_photons(const Pilot *pilot);

// Gives no targets where photons are not worth a trial. It reorders the vertices.
PhotonPlan pilot_aim_photons(const Pilot *pilot, Importance *importance);

// The survey must have targets. `trial` is that of the path tracer with the findings' portals. It
// is left as one of the chosen techniques.
bool pilot_choose_photons(const Pilot *pilot, Trial *trial, PilotFindings *findings, Error *error);
