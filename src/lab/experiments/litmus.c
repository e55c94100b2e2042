// Running litmus tests, the built-in ones and users' own, beside what the model allows.
#include "lab/litmus/runner.h"
#include "lab/litmus_layout.h"

#define MOST_UNSEEN_BARS 16

typedef struct {
    uint64_t weak, asked, forbidden;
} Totals;

static Totals draw_outcomes(const LitmusRunner *runner, const char *chart)
{
    const LitmusVerdict *verdict = &runner->verdict;
    Lab *lab = runner->device->lab;
    bool is_defined = !*litmus_caveat(verdict);
    Totals totals = {.weak = runner->unlisted, .forbidden = runner->unlisted};
    for (size_t i = 0, unseen = 0; i < verdict->outcomes.count; i++) {
        const LitmusOutcome *outcome = &verdict->outcomes.items[i];
        uint64_t count = runner->counts[i];
        totals.weak += outcome->is_weak ? count : 0;
        totals.asked += outcome->is_asked ? count : 0;
        totals.forbidden += outcome->is_allowed ? 0 : count;
        if (!count && !outcome->is_asked && (runner->test->is_short || ++unseen > MOST_UNSEEN_BARS))
            continue;
        Buffer label = {0};
        litmus_describe(runner->test, outcome->values, &label);
        const char *standing = is_defined && !outcome->is_allowed ? " (forbidden)"
                               : outcome->is_weak                 ? " (weak)"
                                                                  : "";
        lab_bar(lab, chart, (double)count, "%s%s%s", buffer_text(&label), standing,
                outcome->is_asked && !runner->test->is_short ? " <- exists" : "");
        buffer_free(&label);
    }
    if (runner->unlisted) {
        Buffer label = {0};
        litmus_describe(runner->test, runner->unlisted_example, &label);
        lab_bar(lab, chart, (double)runner->unlisted, "others, as %s", buffer_text(&label));
        buffer_free(&label);
    }
    return totals;
}

// Only runs in which the threads overlapped have tested anything.
static void add_form(const LitmusRunner *runner, FormKind kind, const char *name, uint64_t failures,
                     const char *what_fails)
{
    lab_form(runner->device->lab, kind, name, failures, MAX_OF(runner->overlapped, failures),
             what_fails);
}

static bool is_fully_fenced(const Litmus *test)
{
    for (const LitmusThread *thread = test->threads; thread < test->threads + test->thread_count;
         thread++)
        for (size_t i = 1; i < thread->statement_count; i += 2)
            if (thread->statements[i].kind != STATEMENT_CHOSEN_FENCE)
                return false;
    return true;
}

static void run_short_form(LitmusRunner *runner)
{
    static const char *const names[] = {"without fences", "with mem_fence",
                                        "with a device-wide fence"};
    Lab *lab = runner->device->lab;
    bool has_weak_outcome = false;
    for (size_t i = 0; i < runner->verdict.outcomes.count; i++)
        has_weak_outcome |= runner->verdict.outcomes.items[i].is_weak;
    uint64_t invented = 0, overlapped = 0;
    for (uint32_t fence = NO_FENCE; fence <= (runner->has_device_fence ? DEVICE_FENCE : MEM_FENCE);
         fence++) {
        litmus_runner_run(runner, fence);
        Totals totals = draw_outcomes(runner, names[fence]);
        invented += runner->unlisted;
        overlapped += runner->overlapped;
        if (!has_weak_outcome)
            break;
        bool is_safe = fence == DEVICE_FENCE && is_fully_fenced(runner->test);
        add_form(runner, is_safe ? FORM_CORRECT : FORM_BROKEN, names[fence], totals.weak,
                 "outcomes were weak");
    }
    runner->overlapped = overlapped;
    add_form(runner, FORM_CORRECT, "reading only what was written", invented,
             "outcomes had other values");
    if (!has_weak_outcome)
        lab_say(lab,
                "It has no weak outcome: some interleaving gives each, so fences change nothing.");
    else if (runner->has_device_fence)
        lab_say(lab, "The device-wide fence is the compiler's own, and no promise of OpenCL 1.2.");
    else
        lab_say(lab, "No device-wide fence is known for this compiler.");
}

static void run_herd_form(LitmusRunner *runner)
{
    const LitmusVerdict *verdict = &runner->verdict;
    const char *caveat = litmus_caveat(verdict);
    litmus_runner_run(runner, NO_FENCE);
    Totals totals = draw_outcomes(runner, "Outcomes");
    if (*caveat || verdict->is_allowed)
        add_form(runner, *caveat ? FORM_BROKEN : FORM_ALLOWED, "the condition", totals.asked,
                 "runs met it");
    if (*caveat)
        lab_say(runner->device->lab, "%s", caveat);
    else
        add_form(runner, FORM_CORRECT, "keeping to the model", totals.forbidden,
                 "outcomes were forbidden");
}

static void run(Lab *lab)
{
    Error error;
    Litmus *test = litmus_parse(lab->request.argument, &error);
    if (!test)
        lab_fail(lab, &error);
    LitmusRunner runner;
    litmus_runner_open(&runner, lab->devices, test);
    (test->is_short ? run_short_form : run_herd_form)(&runner);
    if (!runner.runs)
        lab_say(lab, "In no run did its loops end within %d rounds and its filter hold.",
                LITMUS_LOOP_ROUNDS);
    else if (!runner.overlapped)
        lab_say(
            lab,
            "Its threads never ran at the same time. That takes a core for each work-group, and "
            "a CPU runs the threads of one group in turn.");
    litmus_verdict_free(&runner.verdict);
    free(test);
}

// clang-format off
#define PLAIN_RULE \
    "In 1.2, memory need not be consistent between the work-groups of a kernel " SECTION_OLD_MODEL \
    ". OpenCL 2.0 replaced that model, and makes these plain accesses a data race " SECTION_ORDERING "."
// clang-format on

#define PLAIN(own_name, own_file, own_question)                                                    \
    {                                                                                              \
        .name = (own_name), .group = BETWEEN_GROUPS, .question = (own_question),                   \
        .rule = PLAIN_RULE,                                                                        \
        .practice = "GPUs show weak outcomes, which no interleaving of the threads gives, also "   \
                    "with mem_fence.",                                                             \
        .file = (own_file), .run = run                                                             \
    }

#define WITH_ATOMICS(own_name, own_question, own_rule)                                             \
    {                                                                                              \
        .name = (own_name), .group = WITH_ORDERS, .question = (own_question),                      \
        .rule = own_rule " " SECTION_ORDERING ".", .file = (own_name), .run = run                  \
    }

#define RELAXED "Relaxed atomics order only the accesses to their own location"
#define RELEASE_ACQUIRE "A release synchronises with an acquire that reads it, and with no other"
#define WRONG_SCOPE                                                                                \
    "Atomics of work-group scope in two groups are a data race, whatever their orders"
#define SEQ_CST "All seq_cst operations of one scope fall into one order"

#define THREE_FORMS(name, question)                                                                \
    WITH_ATOMICS(name "-relaxed", question, RELAXED),                                              \
        WITH_ATOMICS(name "-release-acquire", question, RELEASE_ACQUIRE),                          \
        WITH_ATOMICS(name "-wrong-scope", question, WRONG_SCOPE)
#define FOUR_FORMS(name, question)                                                                 \
    THREE_FORMS(name, question), WITH_ATOMICS(name "-seq-cst", question, SEQ_CST)

#define MP "Can another group see a flag, but not the data that was written before it?"
#define SB "If two groups each write and then read, can both miss the other's write?"
#define LB "Can two groups each read what the other writes only afterwards?"
#define CORR "Can a group read a new value, and then the old one again?"

const Experiment litmus_experiments[] = {
    PLAIN("litmus-mp", "mp", MP),
    PLAIN("litmus-sb", "sb", SB),
    PLAIN("litmus-lb", "lb", LB),
    PLAIN("litmus-corr", "corr", CORR),
    THREE_FORMS("mp", MP),
    FOUR_FORMS("sb", SB),
    THREE_FORMS("lb", LB),
    THREE_FORMS("wrc", "Can a group hear of a write from a third, and yet not see it?"),
    FOUR_FORMS("iriw", "Can two groups see two independent writes in opposite orders?"),
    FOUR_FORMS("2+2w",
               "If two groups write two places in opposite orders, can both first writes last?"),
    THREE_FORMS("corr", CORR),
    {0}};

const Experiment own_litmus_experiment = {
    .name = "own-litmus",
    .group = "Your own test",
    .question = "Which outcomes does this test have?",
    .rule = "Since 2.0, a program without a data race has only the outcomes that the memory model "
            "allows " SECTION_ORDERING ".",
    .file = "own",
    .run = run};
