#include "lab/lab.h"

static void run(Lab *lab)
{
    const size_t bytes = sizeof(uint32_t) * LAB_STAMP_WORDS;
    LabDevice *from = &lab->devices[lab->device_count - 1], *to = lab->devices;
    Launch writer = lab_slow_launch(from, 5 * NS_PER_MS);
    cl_mem target = lab_buffer(to, LAB_STAMP_WORDS);
    uint32_t *host = lab_pinned(from, LAB_STAMP_WORDS);
    for (int waits = 0; waits < 2; waits++) {
        uint64_t stale = 0;
        for (int trial = 0; trial < LAB_TRIALS; trial++) {
            cl_event read;
            writer.mode++;
            lab_launch(from, writer);
            // >>>
            LAB_CALL(lab, clEnqueueReadBuffer, from->base.queue, writer.first, CL_FALSE, 0, bytes,
                     host, 0, NULL, &read);
            if (waits)
                LAB_CALL(lab, clWaitForEvents, 1, &read);
            LAB_CALL(lab, clEnqueueWriteBuffer, to->base.queue, target, CL_TRUE, 0, bytes, host, 0,
                     NULL, NULL);
            // <<<
            lab_wait(lab, read);
            stale += lab_count_wrong(to, target, LAB_STAMP_WORDS, writer.mode) > 0;
        }
        (waits ? lab_correct_form
               : lab_broken_form)(lab, waits ? "the host waits" : "the host does not wait", stale,
                                  LAB_TRIALS, "relays carried old data");
    }
    lab_say(lab, "From device %u to device %u.", from->base.info.index, to->base.info.index);
}

const Experiment host_relay_experiment = {
    .name = "host-relay",
    .group = BETWEEN_DEVICES,
    .question = "How does a result get from one device to another?",
    .rule = "Through host memory, and the host must wait for the read before it starts the write "
            "(3.3.1, 5.2.2).",
    .file = "host_relay",
    .reach = ON_TWO_OR_MORE,
    .run = run,
};
