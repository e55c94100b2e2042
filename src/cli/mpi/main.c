// tessera-mpi: the first rank runs `render`, and the others lend it their devices.
#include <stdio.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/render.h"
#include "cluster/link.h"
#include "session/driver_main.h"
#include "session/lender.h"

#define MOST_RANK_DEVICES 16
#define INDICES_PER_RANK 100
#define LEADER ((Link){.rank = 0, .channel = 0})
#define FOR_EVER INT64_MAX
#define PARTING_NS (3 * NS_PER_SECOND)

// Channel 0 is the rank's own. Each of its devices has the next.
typedef struct {
    Error error;
    size_t device_count;
    DeviceInfo devices[MOST_RANK_DEVICES];
} Offer;

typedef struct {
    Error error;
    Fingerprint fingerprint;
} SceneReport;

typedef struct {
    Ranks ranks;
    CommandLine line;
    Selection selection;
    int reports_taken;
    LinkTransport *transports; // One for each device of another rank, or for each that is lent.
} Cluster;

// Ranks on one host deal its devices out, and share only if there are too few.
static bool choose_devices(Cluster *cluster, Error *error)
{
    const char *request = cluster->line.settings.devices ? cluster->line.settings.devices : "auto";
    Selection *selection = &cluster->selection;
    DeviceList list;
    bool ok = cli_list_devices(&cluster->line.settings, &list, error) &&
              selection_make(selection, &list, request, NULL, error);
    free(list.items);
    if (!ok || strncmp(request, "free", 4) == 0)
        return ok;
    size_t count = selection->devices.count, ranks = (size_t)cluster->ranks.host_count,
           own = (size_t)cluster->ranks.host_rank, kept = 0;
    for (size_t i = 0; i < count; i++) {
        Claim claim = selection->claims.items[i];
        bool is_own = count >= ranks ? i % ranks == own : i == own % count;
        if (!is_own || own >= count) // One claim stands for all the job's ranks.
            claim_release(&claim);
        if (is_own) {
            selection->devices.items[kept] = selection->devices.items[i];
            selection->claims.items[kept++] = claim;
        }
    }
    selection->devices.count = selection->claims.count = kept;
    return true;
}

// Before the render, a rank may take as long as a compiler may.
static bool hear_rank(const Cluster *cluster, int rank, void *message, size_t size, Error *error)
{
    int64_t timeout_ns = settings_build_timeout_ns(&cluster->line.settings);
    Link link = {.rank = rank};
    if (!link_await_message(link, timeout_ns))
        return FAIL(error, STATUS_TIMED_OUT, "rank %d did not answer within %s", rank,
                    text_duration(seconds_from_ns(timeout_ns)).text);
    link_receive(link, message, size);
    return true;
}

static bool check_ranks(void *context, const LoadedScene *loaded, Error *error)
{
    Cluster *cluster = context;
    Fingerprint own;
    if (!fingerprint_make(&own, loaded, error))
        return false;
    for (int rank = 1; rank < cluster->ranks.count; rank++) {
        SceneReport report;
        if (!hear_rank(cluster, rank, &report, sizeof report, error))
            return false;
        cluster->reports_taken = rank;
        if (report.error.status)
            return FAIL(error, STATUS_INPUT, "rank %d: %s", rank, report.error.message);
        if (report.fingerprint.kernel_hash != own.kernel_hash)
            return FAIL(error, STATUS_INPUT,
                        "rank %d has other kernels than rank 0: their releases or their "
                        "TESSERA_KERNEL_OPTIONS differ",
                        rank);
        if (report.fingerprint.scene_hash != own.scene_hash)
            return FAIL(error, STATUS_INPUT,
                        "rank %d holds another scene than rank 0: their files or options differ",
                        rank);
    }
    return true;
}

// A rank without devices is only a warning, as others may have some.
static bool gather_devices(Cluster *cluster, Error *error)
{
    Notifier notifier = cli_notifier();
    LinkTransport *transport = cluster->transports;
    Error own;
    bool ok = true;
    if (!choose_devices(cluster, &own))
        notifier_warn(&notifier, "rank 0: %s", own.message);
    for (int rank = 1; rank < cluster->ranks.count; rank++) {
        Offer offer;
        if (!hear_rank(cluster, rank, &offer, sizeof offer, error))
            return false;
        if (offer.error.status)
            notifier_warn(&notifier, "rank %d: %s", rank, offer.error.message);
        for (size_t i = 0; ok && i < offer.device_count; i++) {
            DeviceInfo device = offer.devices[i];
            *transport = link_as_transport((Link){.rank = rank, .channel = 1 + (int)i});
            device.remote = &transport->transport;
            transport++;
            device.index += (uint32_t)rank * INDICES_PER_RANK;
            snprintf(device.name, sizeof device.name, "rank %d: %s", rank, offer.devices[i].name);
            ok = LIST_PUSH(cluster->selection.devices, device) || FAIL_MEMORY(error);
        }
    }
    return ok &&
           (cluster->selection.devices.count || FAIL(error, own.status, "no rank has a device"));
}

// MPI_Finalize waits for every rank, so it is only called once all have answered.
static void dismiss_ranks(const Cluster *cluster, int status)
{
    if (cluster->reports_taken + 1 < cluster->ranks.count)
        link_abort(status);
    for (int rank = 1; rank < cluster->ranks.count; rank++)
        link_send((Link){.rank = rank}, &status, sizeof status);
    for (int rank = 1; rank < cluster->ranks.count; rank++) {
        if (!link_await_message((Link){.rank = rank}, PARTING_NS)) {
            Notifier notifier = cli_notifier();
            notifier_warn(&notifier, "rank %d does not answer, so MPI is told to end the job",
                          rank);
            link_abort(status);
        }
        link_receive((Link){.rank = rank}, &(int){0}, sizeof(int));
    }
}

static int lead(Cluster *cluster)
{
    Error error;
    int status = gather_devices(cluster, &error)
                     ? render_with(&cluster->line, (RenderSetup){.selection = cluster->selection,
                                                                 .approve_scene = check_ranks,
                                                                 .context = cluster})
                     : cli_fail(&error);
    dismiss_ranks(cluster, status);
    return status;
}

static void offer_devices(Cluster *cluster)
{
    DeviceList *devices = &cluster->selection.devices;
    Offer offer = {0};
    Error error;
    if (!choose_devices(cluster, &error)) {
        offer.error = error;
        devices->count = 0;
    }
    devices->count = offer.device_count = MIN_OF(devices->count, MOST_RANK_DEVICES);
    for (size_t i = 0; i < devices->count; i++)
        offer.devices[i] = devices->items[i];
    link_send(LEADER, &offer, sizeof offer);
}

static bool serve_scene(Cluster *cluster, Fingerprint *fingerprint, Error *error)
{
    const CommandLine *line = &cluster->line;
    const DeviceList *devices = &cluster->selection.devices;
    const Transport *transports[MOST_RANK_DEVICES];
    for (size_t i = 0; i < devices->count; i++) {
        cluster->transports[i] = link_as_transport((Link){.rank = 0, .channel = 1 + (int)i});
        transports[i] = &cluster->transports[i].transport;
    }
    LoadedScene loaded;
    const Notifier silent = {0}; // The first rank gives the same warnings.
    bool ok = loaded_scene_read(&loaded, command_line_scene(line), &line->settings, silent, error);
    if (ok)
        ok = fingerprint_make(fingerprint, &loaded, error);
    if (ok)
        ok = lend_devices(devices, transports, &loaded, &line->settings, error);
    loaded_scene_free(&loaded);
    return ok;
}

// The first rank decides when to stop, and needs the others to finish a checkpoint's samples.
static void follow(Cluster *cluster)
{
    offer_devices(cluster);
    cli_defer_interrupts();
    SceneReport report = {0};
    Error error;
    if (!serve_scene(cluster, &report.fingerprint, &error))
        report.error = error;
    link_send(LEADER, &report, sizeof report);
    int status;
    link_await_message(LEADER, FOR_EVER);
    link_receive(LEADER, &status, sizeof status);
    link_send(LEADER, &status, sizeof status);
}

static bool set_up(Cluster *cluster, int argc, const char **argv, Error *error)
{
    int skipped = argc > 1 && strcmp(argv[1], "render") == 0;
    if (!link_start(&cluster->ranks, error) ||
        !command_line_parse(&cluster->line, &render_command, argc - skipped, argv + skipped, error))
        return false;
    if (cluster->line.settings.help)
        return true;
    cluster->transports =
        NEW_ARRAY(LinkTransport, (size_t)cluster->ranks.count * MOST_RANK_DEVICES);
    if (!cluster->transports)
        return FAIL_MEMORY(error);
    return render_check_settings(&cluster->line.settings, error);
}

// Threads may still be in a driver or a link, so the process ends without tidying up.
int main(int argc, const char **argv)
{
    driver_main(argc, argv, _Exit);
    cli_start();
    Cluster cluster = {0};
    Error error;
    Buffer help = {0};
    int status = EXIT_DONE;
    if (!set_up(&cluster, argc, argv, &error)) {
        status = cluster.ranks.rank == 0 ? cli_fail(&error) : EXIT_DONE;
    } else if (cluster.line.settings.help) {
        buffer_append_text(
            &help,
            "Run it as `mpirun tessera-mpi ...`, with the arguments of `tessera render`.\n\n");
        command_write_help(&render_command, &help);
        status = cluster.ranks.rank == 0 ? cli_print(&help) : EXIT_DONE;
    } else if (cluster.ranks.rank == 0) {
        status = lead(&cluster);
    } else {
        follow(&cluster);
    }
    link_end();
    fflush(NULL);
    _Exit(status);
}
