// Decides which device renders which samples of a frame. Plain logic: it sees only counts and the
// times it is told, and the caller provides the lock.
//
// The frame is done in passes over all tiles, each some samples deep. Devices pull units sized by
// their own speed. Near the end, units shrink so that all finish together, and a device with
// nothing left races for a unit that it can finish sooner than its holder.
#pragma once

#include "sched/backlog.h"
#include "sched/pace.h"

#define SCHED_UNITS_PER_DEVICE 2 // One that runs, and one queued behind it.
#define SCHED_MAX_PASS_DEPTH 1024
#define SCHED_ANY_GROUP UINT32_MAX

typedef struct {
    uint32_t device_count;
    Pace *paces; // One for each device; the scheduler updates them.
    uint32_t tile_count, tile_pixels;
    uint32_t group_count; // Equal runs of the tiles, to which devices can be tied.
    uint32_t first_sample, end_sample;
    uint32_t first_depth;     // Of the first pass, which starts before any speed is known.
    int64_t unit_ns, pass_ns; // The durations to aim for.
    // Passes after the first spend at least this on a pixel, to dwarf the host's work on it.
    double least_ns_per_pixel;
    int64_t budget_ns; // From the first unit; no pass starts that would end later. 0: none.
    // A device must trace these for each sample before it renders any tile of it: see slices.h.
    uint32_t channels; // Of a pixel; optional.
    uint32_t light_paths;
    bool lock_step; // Rounds of equal shares, each closed by a barrier.
} SchedParams;

typedef struct {
    uint64_t id;
    WorkRange range;
    double launch_paths; // The most that one kernel launch should take on.
    // A unit without tiles only traces the light paths of its samples, up to this many in all.
    uint32_t light_path_end;
    bool racing;
} Unit;

typedef struct Scheduler Scheduler;

// NULL without memory.
Scheduler *sched_create(const SchedParams *params);
void sched_destroy(Scheduler *scheduler);

// Lets a device take work, from one group or any. Joining again changes its group.
void sched_join(Scheduler *scheduler, uint32_t device, uint32_t group);

// The device takes no more work, but will finish what it holds.
void sched_retire(Scheduler *scheduler, uint32_t device);

// The same for one that should join soon. A far slower CPU leaves the work to it, unless it has
// been expected for long.
void sched_expect(Scheduler *scheduler, uint32_t device, int64_t since_ns);

// The device is gone. What it holds goes back to the others.
void sched_drop(Scheduler *scheduler, uint32_t device);

// Opens no more passes, so that the frame ends soon with the same samples in every pixel.
void sched_wind_down(Scheduler *scheduler);

// False if there is nothing for this device now. That may change with time alone.
bool sched_take(Scheduler *scheduler, uint32_t device, int64_t now_ns, Unit *unit);

// Reports the device's oldest unit. True if this is its first result, which is the one to keep.
// A unit without tiles has none.
bool sched_finish(Scheduler *scheduler, uint32_t device, int64_t now_ns, int64_t busy_ns);

// How long the device should still need for what it holds; zero if unknown or overdue.
int64_t sched_time_to_drain(const Scheduler *scheduler, uint32_t device, int64_t now_ns);

// Every sample has been finished, exactly once.
bool sched_is_done(const Scheduler *scheduler);

// From 0 to 1.
double sched_progress(const Scheduler *scheduler, int64_t now_ns);

// Every pixel has had the samples before this one finished.
uint32_t sched_complete_samples(const Scheduler *scheduler);
