#include "lab/lab.h"

static void run(Lab *lab)
{
    LabDevice *device = lab->devices;
    size_t bytes = lab_transfer_bytes(device);
    cl_mem source = lab_buffer(device, bytes / 4);
    uint32_t *host = lab_pinned(device, bytes / 4);
    cl_command_queue queues[2] = {device->base.queue, lab_queue(device, false)};
    int64_t start_ns = 0, least_ns[2] = {INT64_MAX, INT64_MAX};
    for (int warm = 0; warm < 2; warm++) {
        start_ns = clock_now_ns();
        LAB_CALL(lab, clEnqueueReadBuffer, queues[1], source, CL_TRUE, 0, bytes, host, 0, NULL,
                 NULL);
    }
    Launch kernel = lab_slow_launch(device, clock_now_ns() - start_ns);
    cl_event quickest[2][2] = {0};
    for (int trial = 0; trial < 2 * LAB_TRIALS; trial++) {
        cl_command_queue for_reading = queues[trial % 2];
        cl_event events[2];
        start_ns = clock_now_ns();
        events[0] = lab_launch(device, kernel);
        LAB_CALL(lab, clFlush, queues[0]);
        LAB_CALL(lab, clEnqueueReadBuffer, for_reading, source, CL_FALSE, 0, bytes, host, 0, NULL,
                 &events[1]);
        LAB_CALL(lab, clWaitForEvents, 2, events);
        int64_t duration_ns = clock_now_ns() - start_ns;
        if (duration_ns < least_ns[trial % 2]) {
            least_ns[trial % 2] = duration_ns;
            memcpy(quickest[trial % 2], events, sizeof events);
        }
    }
    for (size_t i = 0; i < 2; i++) {
        const char *name = i ? "two queues" : "one queue";
        lab_event_span(lab, name, "kernel", quickest[i][0]);
        lab_event_span(lab, name, "transfer", quickest[i][1]);
        lab_measure(lab, "ms", (double)least_ns[i] / 1e6, "%s", name);
    }
    lab_measure(lab, "times", (double)least_ns[0] / (double)least_ns[1],
                "gain from the second queue");
}

const Experiment overlap_experiment = {
    .name = "overlap",
    .group = BETWEEN_QUEUES,
    .question = "Can a transfer run while a kernel does?",
    .rule = "It may. Several queues can feed one device, which may interleave their "
            "commands " SECTION_EXECUTION ".",
    .practice = "A card has copy engines for that, and drivers use them across queues.",
    .calls = "clEnqueueNDRangeKernel(first, slow, 1, NULL, &size, NULL, 0, NULL, NULL);\n"
             "clFlush(first);\n"
             "clEnqueueReadBuffer(first, other, CL_FALSE, 0, bytes, host, 0, NULL, &read);  // One "
             "queue.\n"
             "clEnqueueReadBuffer(second, other, CL_FALSE, 0, bytes, host, 0, NULL, &read); // Or "
             "two.\n",
    .run = run,
};
