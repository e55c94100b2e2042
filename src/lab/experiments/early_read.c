#include "lab/lab.h"

static void run(Lab *lab)
{
    LabDevice *device = lab->devices;
    Launch writer = lab_slow_launch(device, 5 * NS_PER_MS);
    uint32_t *host = lab_pinned(device, LAB_STAMP_WORDS);
    uint64_t early = 0, late = 0;
    for (writer.mode = 1; writer.mode <= LAB_TRIALS; writer.mode++) {
        cl_event read;
        lab_launch(device, writer);
        LAB_CALL(lab, clEnqueueReadBuffer, device->base.queue, writer.first, CL_FALSE, 0,
                 sizeof *host * LAB_STAMP_WORDS, host, 0, NULL, &read);
        early += lab_count_other(host, LAB_STAMP_WORDS, writer.mode) > 0;
        LAB_CALL(lab, clWaitForEvents, 1, &read);
        late += lab_count_other(host, LAB_STAMP_WORDS, writer.mode) > 0;
    }
    lab_form(lab, FORM_BROKEN, "looking at once", early, LAB_TRIALS, "looks saw old data");
    lab_form(lab, FORM_CORRECT, "looking after its event", late, LAB_TRIALS, "looks saw old data");
}

const Experiment early_read_experiment = {
    .name = "early-read",
    .group = BETWEEN_QUEUES,
    .question = "Is the data there when a non-blocking read returns?",
    .rule = "No. The call returns as soon as the command is enqueued " SECTION_OBJECTS ".",
    .calls = "clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, bytes, host, 0, NULL, &read);\n"
             "use(host); // Broken.\n"
             "clWaitForEvents(1, &read);\n"
             "use(host); // Correct.\n",
    .run = run,
};
