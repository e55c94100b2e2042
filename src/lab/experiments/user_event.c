#include "lab/lab.h"

// The producer is a second context, as another vendor's device would be.
static void run(Lab *lab)
{
    const size_t bytes = sizeof(uint32_t) * LAB_STAMP_WORDS;
    LabDevice *consumer = lab->devices, producer;
    lab_open(lab, &producer, &consumer->base.info);
    Launch writer = lab_slow_launch(&producer, 5 * NS_PER_MS);
    cl_mem target = lab_buffer(consumer, LAB_STAMP_WORDS);
    uint32_t *host = lab_pinned(consumer, LAB_STAMP_WORDS);
    uint64_t stale = 0;
    for (writer.mode = 1; writer.mode <= LAB_TRIALS; writer.mode++) {
        cl_int code;
        lab_watch(lab, "enqueueing and flushing behind a user event");
        cl_event bridge = clCreateUserEvent(consumer->base.context, &code);
        lab_check(lab, code, "clCreateUserEvent");
        LAB_CALL(lab, clEnqueueWriteBuffer, consumer->base.queue, target, CL_FALSE, 0, bytes, host,
                 1, &bridge, NULL);
        LAB_CALL(lab, clFlush, consumer->base.queue);
        lab_launch(&producer, writer);
        LAB_CALL(lab, clEnqueueReadBuffer, producer.base.queue, writer.first, CL_TRUE, 0, bytes,
                 host, 0, NULL, NULL);
        lab_watch(lab, "clSetUserEventStatus");
        LAB_CALL(lab, clSetUserEventStatus, bridge, CL_COMPLETE); // The producer's data is here.
        lab_watch(lab, "a read behind the released command");
        stale += lab_count_wrong(consumer, target, LAB_STAMP_WORDS, writer.mode) > 0;
    }
    lab_form(lab, FORM_CORRECT, "a write behind a user event", stale, LAB_TRIALS,
             "writes carried old data");
}

const Experiment user_event_experiment = {
    .name = "user-event",
    .group = BETWEEN_DEVICES,
    .question = "Can a user event stand in for another context's event, so that work is queued "
                "ahead of its input?",
    .rule = "Yes. A command waits for a user event as for any other, until the host sets its "
            "status (clSetUserEventStatus).",
    .practice = "Some drivers hang.",
    .calls = "bridge = clCreateUserEvent(consumer_context, &code);\n"
             "clEnqueueWriteBuffer(consumer, input, CL_FALSE, 0, bytes, host, 1, &bridge, NULL);\n"
             "clFlush(consumer);\n"
             "clEnqueueReadBuffer(producer, result, CL_TRUE, 0, bytes, host, 0, NULL, NULL);\n"
             "clSetUserEventStatus(bridge, CL_COMPLETE);\n",
    .run = run,
};
