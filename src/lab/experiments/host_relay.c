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
            LAB_CALL(lab, clEnqueueReadBuffer, from->base.queue, writer.first, CL_FALSE, 0, bytes,
                     host, 0, NULL, &read);
            if (waits)
                LAB_CALL(lab, clWaitForEvents, 1, &read);
            LAB_CALL(lab, clEnqueueWriteBuffer, to->base.queue, target, CL_TRUE, 0, bytes, host, 0,
                     NULL, NULL);
            lab_wait(lab, read);
            bool is_stale = lab_count_wrong(to, target, LAB_STAMP_WORDS, writer.mode) > 0;
            if (is_stale && waits)
                lab_blame(lab_count_other(host, LAB_STAMP_WORDS, writer.mode) ? from : to);
            stale += is_stale;
        }
        lab_form(lab, waits ? FORM_CORRECT : FORM_BROKEN,
                 waits ? "the host waits" : "the host does not wait", stale, LAB_TRIALS,
                 "relays carried old data");
    }
    lab_say(lab, "From device %u to device %u.", from->base.info.index, to->base.info.index);
}

const Experiment host_relay_experiment = {
    .name = "host-relay",
    .group = BETWEEN_DEVICES,
    .question = "How does a result get from one device to another?",
    .rule = "Through host memory, as a buffer belongs to one context. A non-blocking read returns "
            "before its data is there " SECTION_OBJECTS ".",
    .calls = "clEnqueueReadBuffer(from, result, CL_FALSE, 0, bytes, host, 0, NULL, &read);\n"
             "clWaitForEvents(1, &read); // Broken without this.\n"
             "clEnqueueWriteBuffer(to, input, CL_TRUE, 0, bytes, host, 0, NULL, NULL);\n",
    .reach = ON_TWO_OR_MORE,
    .run = run,
};
