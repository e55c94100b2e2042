#include "lab/child.h"

#include <stdio.h>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "device/cache.h"
#include "lab/lab.h"

#define WATCH_NS (3 * NS_PER_SECOND)

static json_t *empty_findings(void)
{
    return json_pack("{s[],s[],s[],s[],s[],s[]}", "forms", "measurements", "bars", "spans",
                     "pictures", "notes");
}

static json_t *findings_without_child(const char *verdict, const char *key, const char *text)
{
    json_t *findings = empty_findings();
    json_t *value = strcmp(key, "notes") == 0 ? json_pack("[s]", text) : text_to_json(text);
    if (json_object_set_new(findings, key, value) == 0 &&
        json_object_set_new(findings, "verdict", json_string(verdict)) == 0)
        return findings;
    json_decref(findings);
    return NULL;
}

static json_t *ask_child(const char *const *arguments, const LabRequest *request)
{
    int64_t timeout_ns = request->timeout_ns;
    ProcessOutcome outcome;
    Error error;
    if (!process_run(arguments, clock_now_ns() + timeout_ns, &outcome, &error))
        return findings_without_child("unsupported", "error", error.message);
    json_t *findings = json_loadb(buffer_text(&outcome.result), outcome.result.size, 0, NULL);
    buffer_free(&outcome.result);
    if (findings)
        return findings;
    char text[200];
    if (outcome.end == PROCESS_TIMED_OUT) {
        snprintf(text, sizeof text,
                 "The driver gave no answer within %s, and the experiment was ended.%s",
                 text_duration(seconds_from_ns(timeout_ns)).text,
                 request->source ? " Your kernel may never end." : "");
        return findings_without_child("driver-hung", "notes", text);
    }
    snprintf(text, sizeof text, "its process ended without a result (%s)",
             outcome.end == PROCESS_CRASHED ? strsignal(outcome.code) : "it exited");
    return findings_without_child("unsupported", "error", text);
}

json_t *lab_run(const Experiment *experiment, const LabRequest *request, const DeviceInfo *devices,
                size_t device_count)
{
    Buffer indices = {0}, names = {0};
    json_t *listed = json_array();
    for (size_t i = 0; i < MIN_OF(device_count, LAB_MOST_DEVICES); i++) {
        buffer_printf(&indices, "%u %u ", devices[i].index, device_key(&devices[i]));
        buffer_printf(&names, "%s%u %s", i ? ", " : "", devices[i].index, devices[i].name);
        indices.failed |= json_array_append_new(listed, json_integer(devices[i].index)) != 0;
    }
    char numbers[80];
    snprintf(numbers, sizeof numbers, "%u %u %u %lld", request->iterations, request->seed,
             request->stress, (long long)request->timeout_ns);
    const char *const arguments[] = {process_own_program(),
                                     LAB_HELPER_COMMAND,
                                     experiment->name,
                                     buffer_text(&indices),
                                     numbers,
                                     request->argument ? request->argument : "",
                                     request->source ? request->source : "",
                                     NULL};
    json_t *result =
        json_pack("{ss,si,so,so}", "experiment", experiment->name, "device", (int)devices->index,
                  "devices", listed, "device_names", text_to_json(buffer_text(&names)));
    json_t *findings =
        experiment->reach == ON_TWO_OR_MORE && device_count < 2
            ? findings_without_child(
                  "unsupported", "notes",
                  "It needs a second device. POCL_DEVICES=\"basic basic\" makes two of a CPU.")
            : ask_child(arguments, request);
    if (json_object_update_new(result, findings) != 0 || indices.failed) {
        json_decref(result);
        result = NULL;
    }
    buffer_free(&indices);
    buffer_free(&names);
    return result;
}

void lab_watch(Lab *lab, const char *call)
{
    pthread_mutex_lock(&lab->mutex);
    lab->watched_call = call;
    lab->watch_deadline_ns = clock_now_ns() + WATCH_NS;
    pthread_mutex_unlock(&lab->mutex);
}

static void *keep_watch(void *argument)
{
    Lab *lab = argument;
    const char *stuck = NULL;
    while (!stuck) {
        clock_sleep_ns(WATCH_NS / 10);
        pthread_mutex_lock(&lab->mutex);
        stuck = clock_now_ns() > lab->watch_deadline_ns ? lab->watched_call : NULL;
        pthread_mutex_unlock(&lab->mutex);
    }
    lab_say(lab, "The driver did not return from %s within %s.", stuck,
            text_duration(seconds_from_ns(WATCH_NS)).text);
    lab_end(lab, "driver-hung");
}

// Oclgrind reads these when a context is made. Other drivers ignore them.
static void listen_to_simulator(Lab *lab)
{
    text_copy(lab->simulator_log, sizeof lab->simulator_log, "/tmp/tessera-lab-XXXXXX");
    if (!file_create_unique(lab->simulator_log) ||
        setenv("OCLGRIND_LOG", lab->simulator_log, 1) != 0 ||
        setenv("OCLGRIND_DATA_RACES", "1", 1) != 0 ||
        setenv("OCLGRIND_MAX_ERRORS", "1000000", 1) != 0)
        lab_fail(lab, &(Error){STATUS_SYSTEM, "cannot make a file for the simulator's reports"});
}

static LabRequest read_request(const char *numbers, const char *argument, const char *source)
{
    LabRequest request = {.argument = argument, .source = *source ? source : NULL};
    char *rest;
    request.iterations = (uint32_t)strtoul(numbers, &rest, 10);
    request.seed = (uint32_t)strtoul(rest, &rest, 10);
    request.stress = (uint32_t)strtoul(rest, &rest, 10);
    request.timeout_ns = strtoll(rest, NULL, 10);
    return request;
}

void lab_serve(const char *const arguments[LAB_HELPER_ARGUMENTS])
{
    const char *name = arguments[0], *device_indices = arguments[1];
    process_follow_parent();
    cache_find_room(&(Error){0});
    int64_t start_ns = clock_now_ns();
    Lab lab = {.experiment = strcmp(name, throughput_experiment.name) == 0 ? &throughput_experiment
                                                                           : experiment_find(name),
               .request = read_request(arguments[2], arguments[3], arguments[4]),
               .mutex = PTHREAD_MUTEX_INITIALIZER,
               .result = empty_findings()};
    lab.experiment = lab.experiment ? lab.experiment : &own_litmus_experiment;
    DeviceList list;
    Error error;
    pthread_t watcher;
    if (!device_list_here(&list, 60 * NS_PER_SECOND, NULL, &(bool){false}, &error) ||
        !(thread_start(&watcher, keep_watch, &lab) ||
          FAIL(&error, STATUS_SYSTEM, "cannot start a thread")))
        lab_fail(&lab, &error);
    device_list_complete_ids(&list);
    for (char *end; lab.device_count < LAB_MOST_DEVICES; device_indices = end) {
        size_t index = strtoul(device_indices, &end, 10);
        if (end == device_indices && lab.device_count)
            break;
        size_t key = strtoul(end, &end, 10), place = 0;
        while (place < list.count && device_key(&list.items[place]) != key)
            place++;
        if (place == list.count)
            lab_fail(&lab, &(Error){STATUS_DEVICE, "the device is gone"});
        list.items[place].index = (uint32_t)index;
        if (list.items[place].type == DEVICE_SIMULATOR && !lab.simulator_log[0])
            listen_to_simulator(&lab);
        lab_open(&lab, &lab.devices[lab.device_count++], &list.items[place]);
    }
    lab.start_up_ns = clock_now_ns() - start_ns;
    lab.experiment->run(&lab);
    lab_end(&lab, NULL);
}
