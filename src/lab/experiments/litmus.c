// Running litmus tests: the built-in ones, and users' own.
#include "lab/litmus.h"

#include <stdio.h>

#include "base/embedded.h"
#include "lab/lab.h"

// As in cl/lab/litmus.cl.
enum {
    TEAMS,
    COPIES,
    STRIDE,
    SPIN_LIMIT,
    HAS_DEVICE_FENCE,
    HEADER_WORDS = 32,
    TEAM_WORDS = 32,
    SCRATCH_WORDS = 4096
};
enum { WIDEST_STRIDE = 32, MOST_OUTCOMES = 256 };
#define FORM_NS (400 * NS_PER_MS)

typedef struct {
    Outcome outcome;
    uint64_t count;
} Tally;

typedef struct {
    LabDevice *device;
    Litmus test;
    Launch launch;
    uint32_t teams, copies;
    bool has_device_fence;
    Tally tallies[MOST_OUTCOMES];
    size_t tally_count;

    uint64_t unlisted; // Of outcomes past the most that are kept.
} Trial;

static void count_outcome(Trial *trial, Outcome outcome)
{
    size_t place = 0;
    while (place < trial->tally_count && trial->tallies[place].outcome < outcome)
        place++;
    if (place == trial->tally_count || trial->tallies[place].outcome != outcome) {
        if (trial->tally_count == MOST_OUTCOMES) {
            trial->unlisted++;
            return;
        }
        memmove(&trial->tallies[place + 1], &trial->tallies[place],
                (trial->tally_count++ - place) * sizeof(Tally));
        trial->tallies[place] = (Tally){outcome, 0};
    }
    trial->tallies[place].count++;
}

static void run_once(Trial *trial, uint32_t stride)
{
    LabDevice *device = trial->device;
    const Litmus *test = &trial->test;
    size_t copies = trial->copies, first_result = HEADER_WORDS + (size_t)trial->teams * TEAM_WORDS;
    size_t record_words = first_result + test->thread_count * copies,
           memory_words = LITMUS_PLACES * copies * stride;
    uint32_t header[] = {[TEAMS] = trial->teams,
                         [COPIES] = trial->copies,
                         [STRIDE] = stride,
                         [SPIN_LIMIT] = device->spin_limit / 16};
    lab_clear(device, trial->launch.first, memory_words);
    lab_clear(device, trial->launch.second, record_words);
    LAB_CALL(device->lab, clEnqueueWriteBuffer, device->base.queue, trial->launch.second, CL_TRUE,
             0, sizeof header, header, 0, NULL, NULL);
    lab_launch(device, trial->launch);
    uint32_t *records = lab_read(device, trial->launch.second, record_words);
    uint32_t *memory =
        test->contested_places ? lab_read(device, trial->launch.first, memory_words) : NULL;
    trial->has_device_fence = records[HAS_DEVICE_FENCE];
    for (size_t copy = 0; copy < copies; copy++) {
        Outcome outcome = 0;
        bool ran = true;
        for (size_t thread = 0; thread < test->thread_count; thread++) {
            ran &= records[first_result + thread * copies + copy] != 0;
            outcome |= (uint32_t)~records[first_result + thread * copies + copy];
        }
        for (size_t i = 0; memory && i < LITMUS_PLACES; i++)
            if (test->contested_places >> i & 1)
                outcome |=
                    (Outcome)MIN_OF(
                        memory[(i * copies + (copy * (1 + 422 * i) & (copies - 1))) * stride], 15)
                    << 4 * (LITMUS_REGISTERS + i);
        if (ran)
            count_outcome(trial, outcome);
    }
    free(records);
    free(memory);
}

// Returns the outcomes with values that nobody wrote.
static uint64_t run_form(Trial *trial, uint32_t form, uint64_t *all_runs)
{
    static const char *const names[] = {"without fences", "with mem_fence",
                                        "with a device-wide fence"};
    static const uint32_t strides[] = {1, 8, WIDEST_STRIDE};
    Lab *lab = trial->device->lab;
    trial->tally_count = trial->unlisted = 0;
    int64_t end_ns = INT64_MAX;
    for (uint32_t seed = 0; clock_now_ns() < end_ns; seed++) {
        trial->launch.mode = seed << 2 | form;
        run_once(trial, strides[seed % COUNT_OF(strides)]);
        end_ns = seed ? end_ns : trial->device->is_simulator ? 0 : clock_now_ns() + FORM_NS;
    }
    uint64_t runs = trial->unlisted, weak = 0, invented = 0;
    for (const Tally *tally = trial->tallies; tally < trial->tallies + trial->tally_count;
         tally++) {
        bool is_weak = !litmus_can_interleave_to(&trial->test, tally->outcome);
        Buffer label = {0};
        litmus_describe(&trial->test, tally->outcome, &label);
        lab_bar(lab, names[form], (double)tally->count, "%s%s", buffer_text(&label),
                is_weak ? " (weak)" : "");
        buffer_free(&label);
        runs += tally->count;
        weak += is_weak ? tally->count : 0;
        invented += litmus_explains_values(&trial->test, tally->outcome) ? 0 : tally->count;
    }
    (form == 2 && trial->test.fully_fenced ? lab_correct_form : lab_broken_form)(
        lab, names[form], weak, runs, "outcomes were weak");
    *all_runs += runs;
    return invented;
}

static uint32_t power_of_two_within(uint32_t most)
{
    uint32_t power = 1;
    while (2 * power <= most)
        power *= 2;
    return power;
}

static void run(Lab *lab)
{
    char name[64];
    snprintf(name, sizeof name, "lab/%s.litmus", lab->experiment->file);
    const char *text = embedded_text(embedded_kernel_files, name);
    LabDevice *device = lab->devices;
    Trial trial = {.device = device};
    Buffer source = {0};
    Error error;
    if (!litmus_parse(text ? text : lab->argument, &trial.test, &error))
        lab_fail(lab, &error);
    litmus_write_kernel(&trial.test, &source);
    device->program = lab_build(device, buffer_text(&source));
    buffer_free(&source);

    // A CPU runs a group's work-items in turn, so there each group is a single one.
    bool is_gpu = device_is_discrete(&device->base.info);
    uint32_t threads = (uint32_t)trial.test.thread_count, units = device->base.info.compute_units;
    uint32_t size = is_gpu ? MIN_OF(device->group_size, 64) : 1, rounds = is_gpu ? 16
                                                                          : device->is_simulator
                                                                              ? 4
                                                                              : 4096;
    trial.teams = power_of_two_within(is_gpu ? 2 * units / threads : units / threads / 2);
    trial.copies = trial.teams * size * rounds;
    uint32_t playing = trial.teams * threads;
    trial.launch = (Launch){
        "run_litmus",
        lab_buffer(device, (size_t)LITMUS_PLACES * trial.copies * WIDEST_STRIDE + SCRATCH_WORDS),
        lab_buffer(device, HEADER_WORDS + (size_t)trial.teams * TEAM_WORDS +
                               (size_t)threads * trial.copies),
        rounds,
        .groups = is_gpu ? 3 * playing : MAX_OF(playing, MIN_OF(units, playing + 2)),
        .group_size = size};
    uint64_t invented = 0, runs = 0;
    for (uint32_t form = 0; form < (trial.has_device_fence ? 3 : 2); form++)
        invented += run_form(&trial, form, &runs);
    lab_correct_form(lab, "reading only what was written", invented, runs,
                     "outcomes had other values");
    if (!trial.has_device_fence)
        lab_say(lab, "No device-wide fence is known for this compiler.");
}

#define LITMUS_RULE                                                                                \
    "Memory is not consistent between work-groups while a kernel runs, even with mem_fence "       \
    "(3.3.1, 6.12.9). A weak outcome is one that no interleaving of the threads gives."
#define LITMUS_EXPERIMENT(own_name, own_file, own_question)                                        \
    {                                                                                              \
        .name = (own_name), .group = BETWEEN_GROUPS, .question = (own_question),                   \
        .rule = LITMUS_RULE, .file = (own_file), .run = run                                        \
    }

const Experiment litmus_mp_experiment = LITMUS_EXPERIMENT(
    "litmus-mp", "mp",
    "If another group sees a flag, does it see the data that was written before it?");
const Experiment litmus_sb_experiment = LITMUS_EXPERIMENT(
    "litmus-sb", "sb",
    "If two groups each write and then read, does at least one see the other's write?");
const Experiment litmus_lb_experiment = LITMUS_EXPERIMENT(
    "litmus-lb", "lb", "Can two groups each read what the other writes only afterwards?");
const Experiment litmus_corr_experiment = LITMUS_EXPERIMENT(
    "litmus-corr", "corr", "Can a group read a new value, and then the old one again?");
const Experiment own_litmus_experiment =
    LITMUS_EXPERIMENT("own-litmus", "own", "Which outcomes does this test have?");
