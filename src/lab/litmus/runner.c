#include "lab/litmus/runner.h"

#include "lab/litmus_layout.h"

#define WIDEST_STRIDE 32
#define MOST_LANES 64 // As in the kernel. That keeps two threads out of one wavefront.
#define USUAL_RUN_NS (400 * NS_PER_MS)

// From OpenCL 3.0.
enum { QUERY_ATOMIC_CAPABILITIES = 0x1063, QUERY_FENCE_CAPABILITIES = 0x1064 };
enum { CAN_ACQUIRE_AND_RELEASE = 1 << 1, CAN_SEQ_CST = 1 << 2, CAN_DEVICE_SCOPE = 1 << 5 };

static void require_capabilities(Lab *lab, const Statement *statement, cl_bitfield offered)
{
    Order order = statement->order | statement->failure_order;
    if (order && !(offered & (order == ORDER_SEQ_CST ? CAN_SEQ_CST : CAN_ACQUIRE_AND_RELEASE)))
        lab_say(lab, "The driver does not offer memory_order_%s.", order_names[order]);
    else if (statement->scope >= SCOPE_DEVICE && !(offered & CAN_DEVICE_SCOPE))
        lab_say(lab, "The driver does not offer memory_scope_device.");
    else
        return;
    lab_end(lab, "unsupported");
}

// Ends the experiment if the device lacks an order or a scope of the test.
static const char *choose_language(const LitmusRunner *runner)
{
    Lab *lab = runner->device->lab;
    const DeviceInfo *info = &runner->device->base.info;
    if (!runner->placement.uses_atomics)
        return "";
    if (info->takes_register_limit) {
        lab_say(lab, "NVIDIA's OpenCL C lacks these atomics, so they are PTX instructions here.");
        return "";
    }
    char version[256] = "";
    LAB_CALL(lab, clGetDeviceInfo, info->handle, CL_DEVICE_VERSION, sizeof version - 1, version,
             NULL);
    if (strncmp(version, "OpenCL 1", 8) == 0)
        lab_unsupported(lab,
                        "The driver is of OpenCL 1.2, whose atomics have no orders or scopes.");
    if (strncmp(version, "OpenCL 2", 8) == 0)
        return "-cl-std=CL2.0";
    cl_bitfield atomics, fences;
    LAB_CALL(lab, clGetDeviceInfo, info->handle, QUERY_ATOMIC_CAPABILITIES, sizeof atomics,
             &atomics, NULL);
    LAB_CALL(lab, clGetDeviceInfo, info->handle, QUERY_FENCE_CAPABILITIES, sizeof fences, &fences,
             NULL);
    const Litmus *test = runner->test;
    for (const LitmusThread *thread = test->threads; thread < test->threads + test->thread_count;
         thread++)
        for (const Statement *at = thread->statements;
             at < thread->statements + thread->statement_count; at++)
            require_capabilities(lab, at, at->is_atomic ? atomics : fences);
    return "-cl-std=CL3.0";
}

static uint32_t power_of_two_within(uint32_t most)
{
    uint32_t power = 1;
    while (2 * power <= most)
        power *= 2;
    return power;
}

static size_t first_result(const LitmusRunner *runner)
{
    return LITMUS_HEADER_WORDS + (size_t)runner->teams * LITMUS_TEAM_WORDS;
}

static size_t record_words(const LitmusRunner *runner)
{
    return first_result(runner) +
           (runner->test->observed_count + runner->test->thread_count) * runner->copies;
}

// A CPU runs a group's work-items in turn, so there a thread is a single one.
static void plan_launch(LitmusRunner *runner)
{
    LabDevice *device = runner->device;
    bool is_gpu = device_is_discrete(&device->base.info);
    uint32_t groups = runner->placement.group_count, slots = runner->placement.slot_count;
    uint32_t units = device->base.info.compute_units;
    uint32_t rounds = is_gpu ? 16 : device->is_simulator ? 4 : 4096;
    runner->lanes =
        power_of_two_within(is_gpu ? MIN_OF(device->group_size / slots, MOST_LANES) : 1);
    runner->teams = power_of_two_within(is_gpu ? 2 * units / groups : units / groups / 2);
    runner->copies = runner->teams * runner->lanes * rounds;
    uint32_t playing = runner->teams * groups;
    uint32_t stressing = is_gpu ? 2 * playing : MIN_OF(units - MIN_OF(units, playing), 2);
    size_t words = MAX_OF(runner->test->location_count, 1) * runner->copies * WIDEST_STRIDE;
    runner->launch = (Launch){.kernel = "run_litmus",
                              .first = lab_buffer(device, words + LITMUS_SCRATCH_WORDS),
                              .second = lab_buffer(device, record_words(runner)),
                              .count = rounds,
                              .groups = playing + (device->lab->request.stress ? stressing : 0),
                              .group_size = (size_t)runner->lanes * slots};
}

void litmus_runner_open(LitmusRunner *runner, LabDevice *device, const Litmus *test)
{
    Lab *lab = device->lab;
    *runner = (LitmusRunner){.device = device, .test = test};
    Error error;
    if (!litmus_check(test, &runner->verdict, &error))
        lab_fail(lab, &error);
    if (!litmus_place(test, &runner->placement, &error)) {
        lab_say(lab, "%s.", error.message);
        lab_end(lab, "unsupported");
    }
    Buffer source = {0};
    litmus_write_kernel(test, &runner->placement, &source);
    if (source.failed)
        lab_fail(lab, &(Error){STATUS_MEMORY, "out of memory"});
    lab_build(device, buffer_text(&source), choose_language(runner));
    buffer_free(&source);
    runner->counts = lab_memory(lab, 2 * runner->verdict.outcomes.count);
    plan_launch(runner);
}

// Every group must have found the others waiting. Within a group, threads overlap on a GPU, and
// take turns between barriers elsewhere.
static bool has_overlapped(const LitmusRunner *runner, const uint32_t *statuses, size_t copy)
{
    const LitmusPlacement *placement = &runner->placement;
    if (placement->group_count == 1)
        return placement->slot_count > 1 && (runner->lanes > 1 || placement->barrier_count);
    size_t first_lane = copy - copy % runner->lanes;
    for (size_t i = 0; i < runner->test->thread_count; i++)
        if (!placement->slots[i] && statuses[i * runner->copies + first_lane] != THREAD_OVERLAPPED)
            return false;
    return true;
}

static void count_copy(LitmusRunner *runner, const uint32_t *results, const uint32_t *memory,
                       size_t copy, size_t stride)
{
    const Litmus *test = runner->test;
    size_t copies = runner->copies;
    const uint32_t *statuses = results + test->observed_count * copies;
    for (size_t i = 0; i < test->thread_count; i++)
        if (!statuses[i * copies + copy])
            return;
    int32_t values[LITMUS_OBSERVED] = {0};
    for (size_t i = 0; i < test->observed_count; i++) {
        Observed which = test->observed[i];
        bool is_global =
            which.thread == IN_MEMORY && test->locations[which.index].region != REGION_LOCAL;
        values[i] = (int32_t)(is_global && memory
                                  ? memory[LITMUS_WORD((size_t)which.index, copy, copies, stride)]
                                  : results[i * copies + copy]);
    }
    if (!litmus_passes_filter(test, values))
        return;
    bool is_listed;
    size_t place = litmus_outcome_place(&runner->verdict, values, &is_listed);
    if (!is_listed)
        memcpy(runner->unlisted_example, values, sizeof values);
    ++*(is_listed ? &runner->counts[place] : &runner->unlisted);
    runner->runs++;
    runner->overlapped += has_overlapped(runner, statuses, copy);
}

static void launch_once(LitmusRunner *runner, uint32_t stride, uint32_t fence, uint64_t most_runs)
{
    LabDevice *device = runner->device;
    Lab *lab = device->lab;
    const Litmus *test = runner->test;
    size_t location_words = (size_t)runner->copies * stride;
    uint32_t header[] = {[LITMUS_TEAMS] = runner->teams,
                         [LITMUS_COPIES] = runner->copies,
                         [LITMUS_STRIDE] = stride,
                         [LITMUS_SPIN_LIMIT] = device->spin_limit / 16,
                         [LITMUS_STRESS] = lab->request.stress,
                         [LITMUS_FENCE] = fence};
    for (size_t i = 0; i < test->location_count; i++)
        LAB_CALL(lab, clEnqueueFillBuffer, device->base.queue, runner->launch.first,
                 &test->locations[i].initial, 4, 4 * i * location_words, 4 * location_words, 0,
                 NULL, NULL);
    lab_clear(device, runner->launch.second, record_words(runner));
    LAB_CALL(lab, clEnqueueWriteBuffer, device->base.queue, runner->launch.second, CL_TRUE, 0,
             sizeof header, header, 0, NULL, NULL);
    cl_event event = lab_launch(device, runner->launch);
    device_release_event(&event);
    uint32_t *records = lab_read(device, runner->launch.second, record_words(runner)),
             *memory = NULL;
    for (size_t i = 0; i < test->observed_count && !memory; i++)
        if (test->observed[i].thread == IN_MEMORY)
            memory = lab_read(device, runner->launch.first, test->location_count * location_words);
    runner->has_device_fence = records[LITMUS_HAS_DEVICE_FENCE];
    for (size_t copy = 0; copy < runner->copies && runner->runs < most_runs; copy++)
        count_copy(runner, records + first_result(runner), memory, copy, stride);
    free(records);
    free(memory);
}

void litmus_runner_run(LitmusRunner *runner, uint32_t fence)
{
    static const uint32_t strides[] = {1, 8, WIDEST_STRIDE};
    Lab *lab = runner->device->lab;
    const LabRequest *request = &lab->request;
    memset(runner->counts, 0, runner->verdict.outcomes.count * sizeof *runner->counts);
    runner->runs = runner->overlapped = runner->unlisted = 0;
    uint64_t most_runs = request->iterations ? request->iterations : UINT64_MAX;
    // The short form runs three times within the deadline.
    int64_t allowed_ns = request->iterations            ? request->timeout_ns / 4
                         : runner->device->is_simulator ? 0
                                                        : USUAL_RUN_NS;
    int64_t end_ns = INT64_MAX;
    for (uint32_t number = 0; runner->runs < most_runs && clock_now_ns() < end_ns; number++) {
        runner->launch.mode = request->seed * 65599U + number;
        launch_once(runner, strides[runner->launch.mode % COUNT_OF(strides)], fence, most_runs);
        end_ns = number ? end_ns : clock_now_ns() + allowed_ns; // The first may have compiled.
    }
    if (runner->runs < request->iterations)
        lab_say(lab, "It stopped after %llu iterations; more need a longer --device-timeout.",
                (unsigned long long)runner->runs);
}
