#include <math.h>

#include "lab/lab.h"

#define REFRESH_MS (1000.0 / 60)

typedef struct {
    LabDevice *device, display;
    Launch draw;
    cl_mem screen;
    uint32_t *host;
    size_t bytes;
} Feed;

// The shortest time of each step, in milliseconds.
static void time_steps(Feed *feed, double least[3])
{
    Lab *lab = feed->device->lab;
    for (int trial = 0; trial < LAB_TRIALS; trial++) {
        int64_t times[4] = {clock_now_ns()};
        feed->draw.mode++;
        lab_wait(lab, lab_launch(feed->device, feed->draw));
        times[1] = clock_now_ns();
        LAB_CALL(lab, clEnqueueReadBuffer, feed->device->base.queue, feed->draw.first, CL_TRUE, 0,
                 feed->bytes, feed->host, 0, NULL, NULL);
        times[2] = clock_now_ns();
        LAB_CALL(lab, clEnqueueWriteBuffer, feed->display.base.queue, feed->screen, CL_TRUE, 0,
                 feed->bytes, feed->host, 0, NULL, NULL);
        LAB_CALL(lab, clFinish, feed->display.base.queue);
        times[3] = clock_now_ns();
        for (int step = 0; step < 3; step++)
            least[step] =
                fmin(trial ? least[step] : INFINITY, (double)(times[step + 1] - times[step]) / 1e6);
    }
}

// A second context stands for the display's driver, which cannot see the first one's buffers.
static void run(Lab *lab)
{
    static const char *const steps[] = {"drawing", "to the host", "to the display"};
    static const struct {
        const char *name, *chart;
        size_t pixels;
    } sizes[] = {{"1920x1080", "Milliseconds for 1920x1080", (size_t)1920 * 1080},
                 {"3840x2160", "Milliseconds for 3840x2160", (size_t)3840 * 2160}};
    Feed feed = {.device = lab->devices};
    if (feed.device->is_simulator)
        lab_unsupported(lab, "A simulator is too slow for whole frames.");
    lab_open(lab, &feed.display, &feed.device->base.info);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        size_t pixels = sizes[i].pixels;
        feed.draw = (Launch){.kernel = "draw",
                             .first = lab_buffer(feed.device, pixels),
                             .groups = pixels / feed.device->group_size};
        feed.screen = lab_buffer(&feed.display, pixels);
        feed.host = lab_pinned(feed.device, pixels);
        feed.bytes = 4 * pixels;
        double least[3];
        time_steps(&feed, least);
        for (size_t step = 0; step < 3; step++)
            lab_bar(lab, sizes[i].chart, least[step], "%s", steps[step]);
        lab_measure(lab, "% of a refresh at 60 Hz", 100 * (least[1] + least[2]) / REFRESH_MS,
                    "both copies at %s", sizes[i].name);
    }
}

const Experiment display_experiment = {
    .name = "display",
    .group = BETWEEN_DEVICES,
    .question = "What does a frame cost that reaches the display through host memory?",
    .rule = "A buffer belongs to one context, so for any other it is read to the host and written "
            "again " SECTION_OBJECTS ". It says nothing of the cost.",
    .file = "composite",
    .calls =
        "clEnqueueNDRangeKernel(queue, draw, 1, NULL, &pixels, &group, 0, NULL, NULL);\n"
        "clEnqueueReadBuffer(queue, frame, CL_TRUE, 0, bytes, host, 0, NULL, NULL);\n"
        "// A second context stands for the display's driver:\n"
        "clEnqueueWriteBuffer(display_queue, screen, CL_TRUE, 0, bytes, host, 0, NULL, NULL);\n",
    .run = run,
};
