// A fixed camera path, and the figures of the frames that show it. All zeroes has not begun.
#pragma once

#include "session/viewport/viewport.h"
#include "view/viewer.h"

typedef struct {
    int64_t start_ns, moved_ns;
    ViewRequest first_request;
    View first_view;
    LIST(double) delays; // In seconds, one for each frame.
    double pixels;
} Benchmark;

void benchmark_begin(Benchmark *benchmark, const ViewRequest *request, const View *view);

// Puts the camera where the path is now, as often as a mouse would. Tells whether it did.
bool benchmark_move(Benchmark *benchmark, ViewRequest *request);

// Takes note of a frame that has just been presented. False without memory.
bool benchmark_count(Benchmark *benchmark, const DisplayFrame *frame);

// Leaves out a first part, in which the resolution settles.
double benchmark_seconds(const Benchmark *benchmark);

ViewerFigures benchmark_figures(Benchmark *benchmark);
