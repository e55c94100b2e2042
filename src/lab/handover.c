#include "lab/lab.h"

void handover_plainly(LabDevice *device, Launch writer, Launch reader, cl_event events[2])
{
    events[0] = lab_launch(device, writer);
    events[1] = lab_launch(device, reader);
}

void handover_by_event(LabDevice *device, Launch writer, Launch reader, cl_event events[2])
{
    events[0] = reader.after = lab_launch(device, writer);
    events[1] = lab_launch(device, reader);
}

void lab_try_handover(LabDevice *device, const char *name, FormKind kind, cl_command_queue writing,
                      cl_command_queue reading, Handover handover)
{
    Lab *lab = device->lab;
    Launch writer = lab_slow_launch(device, 10 * NS_PER_MS);
    Launch reader = {"quick_read", writer.first, lab_buffer(device, LAB_STAMP_WORDS), .groups = 1,
                     .group_size = 1};
    lab_time(device, reader); // A first launch may be slow enough to hide the race.
    writer.queue = writing;
    reader.queue = reading;
    uint64_t stale = 0;
    cl_event events[2];
    for (writer.mode = 1; writer.mode <= LAB_TRIALS; writer.mode++) {
        handover(device, writer, reader, events);
        LAB_CALL(lab, clFlush, writing);
        LAB_CALL(lab, clFlush, reading);
        LAB_CALL(lab, clWaitForEvents, 2, events);
        bool is_stale = lab_count_wrong(device, reader.second, LAB_STAMP_WORDS, writer.mode) > 0;
        if (!stale && (is_stale || writer.mode == LAB_TRIALS)) {
            lab_event_span(lab, name, "writer", events[0]);
            lab_event_span(lab, name, "reader", events[1]);
        }
        stale += is_stale;
    }
    lab_form(lab, kind, name, stale, LAB_TRIALS, "readers got old data");
}
