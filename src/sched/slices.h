// Sharing out a frame with photons. Before a device can render any tile of a sample, it must trace
// that sample's light paths. So each takes a slice of its own: all tiles, as many samples deep as
// it has room for. It only helps with another's slice where that still ends the frame sooner.
#pragma once

#include "sched/state.h"

// Whether the backlog has nothing for this device, or only other devices' slices.
bool slices_need_pass(const Scheduler *scheduler, uint32_t device, const WorkRequest *request);

// Narrows the request to one slice. False if the device would only hold the others up.
// Needs room for one more range.
bool slices_choose(Scheduler *scheduler, uint32_t device, int64_t now_ns, WorkRequest *request);

// The light paths that the device has yet to trace for these samples.
double slices_untraced(const Scheduler *scheduler, uint32_t device, SampleSpan samples);

// Makes it a unit without tiles that traces up to `paths` of those, which keeps units short.
void slices_make_light_unit(const Scheduler *scheduler, uint32_t device, SampleSpan samples,
                            double paths, Unit *unit);

// For a unit that the device is given. Returns the light paths that it traces for it.
double slices_trace(Scheduler *scheduler, uint32_t device, const Unit *unit);

// Whether tiles are left of the samples whose light paths the device holds.
bool slices_have_own_left(const Scheduler *scheduler, uint32_t device, WorkRequest request);
