// What is known of one device's speed and limits. It carries over from frame to frame.
//
// Work is counted in paths: one sample of one pixel, or a light path.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    double first_paths;        // A unit for a device that has not been timed yet.
    double useful_paths;       // Less than this leaves the device partly idle.
    double most_paths;         // In one unit.
    uint32_t most_pixels;      // In one unit, unless a single tile has more.
    uint32_t channels;         // Of those pixels. With more, there are fewer of them.
    uint32_t most_light_paths; // Whose photons it can hold at once.

    double rate;         // Paths a nanosecond, smoothed; zero until a unit has been timed.
    double slowest_rate; // The same for the hardest recent part of the picture.
    double largest_timed;
    bool is_host;              // It renders on the cores that the host's threads need.
    uint64_t host_texel_bytes; // That it has to read over the bus.
} Pace;

void pace_record(Pace *pace, double paths, int64_t busy_ns);

// The paths that take about `target_ns`, and stay within LAUNCH_LIMIT_NS in hard parts too.
double pace_paths_for(const Pace *pace, int64_t target_ns);

// The most that one kernel launch should take on.
double pace_launch_paths(const Pace *pace);

// Display drivers reset a GPU that is busy for 2 s. The margin covers wrong estimates.
#define LAUNCH_LIMIT_NS 80e6
