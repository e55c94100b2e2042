#include "lab/lab.h"

#define WINDOW_NS (200 * NS_PER_MS)

typedef struct {
    Lab *lab;
    cl_mem buffers[LAB_MOST_DEVICES];
    uint32_t *host[LAB_MOST_DEVICES];
    double bytes_per_ns[LAB_MOST_DEVICES];
} Transfers;

static void read_repeatedly(void *context, size_t i)
{
    Transfers *all = context;
    LabDevice *device = &all->lab->devices[i];
    size_t bytes = lab_transfer_bytes(device), total = 0;
    int64_t start_ns = clock_now_ns();
    for (; clock_now_ns() - start_ns < WINDOW_NS; total += bytes) // Into pinned memory.
        LAB_CALL(all->lab, clEnqueueReadBuffer, device->base.queue, all->buffers[i], CL_TRUE, 0,
                 bytes, all->host[i], 0, NULL, NULL);
    all->bytes_per_ns[i] = (double)total / (double)(clock_now_ns() - start_ns);
}

static void run(Lab *lab)
{
    const char *chart = "Gigabytes a second";
    Transfers all = {.lab = lab};
    for (size_t i = 0; i < lab->device_count; i++) {
        all.buffers[i] = lab_buffer(&lab->devices[i], lab_transfer_bytes(&lab->devices[i]) / 4);
        all.host[i] = lab_pinned(&lab->devices[i], lab_transfer_bytes(&lab->devices[i]) / 4);
        read_repeatedly(&all, i);
        lab_bar(lab, chart, all.bytes_per_ns[i], "device %u alone",
                lab->devices[i].base.info.index);
    }
    if (lab->device_count < 2) {
        lab_say(lab, "Transfers at once need a second device.");
        return;
    }
    lab_at_once(lab, lab->device_count, read_repeatedly, &all);
    for (size_t i = 0; i < lab->device_count; i++)
        lab_bar(lab, chart, all.bytes_per_ns[i], "device %u with all",
                lab->devices[i].base.info.index);
}

const Experiment bandwidth_experiment = {
    .name = "bandwidth",
    .group = ON_THE_HOST,
    .question = "How fast do results come back from each device, alone and with all at once?",
    .rule = "It says nothing of speeds.",
    .practice = "Devices may share a bus, and all share the host's memory.",
    .calls = "// On a thread for each device, into pinned memory:\n"
             "clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, host, 0, NULL, NULL);\n",
    .reach = ON_ALL_DEVICES,
    .run = run,
};
