#include "view/benchmark.h"

#include "base/clock.h"
#include "view/navigate.h"

#define INPUT_INTERVAL_NS (4 * NS_PER_MS)
#define SETTLING_NS (500 * NS_PER_MS)
// The camera looks from side to side while it moves toward the focus and back. An orbit would
// take it through the wall of a room.
#define LAP_SECONDS 4
#define SWAY_TURNS (15.0 / 360)
#define ADVANCE 0.15 // Of the focus distance.

void benchmark_begin(Benchmark *benchmark, const ViewRequest *request, const View *view)
{
    *benchmark = (Benchmark){
        .start_ns = clock_now_ns() + SETTLING_NS, .first_request = *request, .first_view = *view};
}

double benchmark_seconds(const Benchmark *benchmark)
{
    return seconds_from_ns(clock_now_ns() - benchmark->start_ns);
}

bool benchmark_move(Benchmark *benchmark, ViewRequest *request)
{
    if (clock_now_ns() - benchmark->moved_ns < INPUT_INTERVAL_NS)
        return false;
    benchmark->moved_ns = clock_now_ns();
    double phase = 2 * M_PI * benchmark_seconds(benchmark) / LAP_SECONDS;
    *request = benchmark->first_request;
    View view = benchmark->first_view;
    Camera *camera = &view.camera;
    camera->position = vec3_advance(camera->position, camera->forward,
                                    camera->focus_distance * ADVANCE * (1 - cos(phase)) / 2);
    navigate_look(request, &view, SWAY_TURNS * sin(phase), SWAY_TURNS / 4 * sin(2 * phase));
    return true;
}

bool benchmark_count(Benchmark *benchmark, const DisplayFrame *frame)
{
    if (!benchmark->start_ns || !frame->input_ns || benchmark_seconds(benchmark) < 0)
        return true;
    StereoMode stereo = benchmark->first_view.stereo;
    benchmark->pixels += (double)frame->image.width * frame->image.height /
                         (stereo_columns(stereo) * stereo_rows(stereo));
    return LIST_PUSH(benchmark->delays, seconds_from_ns(clock_now_ns() - frame->input_ns));
}

ViewerFigures benchmark_figures(Benchmark *benchmark)
{
    size_t count = benchmark->delays.count;
    double *delays = benchmark->delays.items;
    ViewerFigures figures = {.width = benchmark->first_view.width,
                             .height = benchmark->first_view.height,
                             .frames = count,
                             .seconds = benchmark_seconds(benchmark)};
    if (count) {
        sort_doubles(delays, count);
        figures.mean_pixels = benchmark->pixels / (double)count;
        figures.median_delay_seconds = delays[count / 2];
        figures.delay_95_seconds = delays[count * 95 / 100];
        figures.longest_delay_seconds = delays[count - 1];
    }
    return figures;
}
