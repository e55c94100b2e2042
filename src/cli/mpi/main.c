// tessera-mpi: the first rank runs `render`, and the others lend it their devices.
#include <stdio.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/process.h"
#include "base/text.h"
#include "base/thread.h"
#include "cli/cli.h"
#include "cli/render.h"
#include "cli/shooting.h"
#include "cluster/remote.h"

#define MOST_RANK_DEVICES 16
#define INDICES_PER_RANK 100
#define POLL_NS (10 * NS_PER_MS)

// Channel 0 is the rank's own. Each of its devices has the next.
typedef struct {
    Error error;
    size_t device_count;
    DeviceInfo devices[MOST_RANK_DEVICES];
} Offer;

typedef struct {
    Error error;
    uint64_t scene_hash;
} SceneReport;

typedef struct {
    Ranks ranks;
    Settings settings;
    Selection selection;
    int reports_taken;
    unsigned layouts;
    pthread_mutex_t mutex; // Guards the stages.
    Stage first, pose;
} Cluster;

// Ranks on one host deal its devices out, and share only if there are too few.
static bool choose_devices(Cluster *cluster, Error *error)
{
    const char *request = cluster->settings.devices ? cluster->settings.devices : "auto";
    Selection *selection = &cluster->selection;
    DeviceList list;
    bool ok = setup_list_devices(&cluster->settings, &list, error) &&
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

static uint64_t scene_hash(const Settings *settings, const Stage *stage)
{
    Buffer text = {0};
    text_append_json(&text, shooting_describe_scene(settings, stage));
    buffer_append_text(&text, TESSERA_VERSION);
    uint64_t hash = XXH3_64bits(text.data, text.size);
    buffer_free(&text);
    return hash;
}

static SceneReport take_report(Cluster *cluster)
{
    SceneReport report;
    Link link = {++cluster->reports_taken, 0};
    link_await_message(link, POLL_NS);
    link_receive(link, &report, sizeof report);
    return report;
}

static bool check_scenes(void *context, const Stage *stage, Error *error)
{
    Cluster *cluster = context;
    uint64_t own_hash = scene_hash(&cluster->settings, stage);
    while (cluster->reports_taken + 1 < cluster->ranks.count) {
        SceneReport report = take_report(cluster);
        if (report.error.status)
            return FAIL(error, STATUS_INPUT, "rank %d: %s", cluster->reports_taken,
                        report.error.message);
        if (report.scene_hash != own_hash)
            return FAIL(
                error, STATUS_INPUT,
                "rank %d holds another scene than rank 0: their files, options or releases differ",
                cluster->reports_taken);
    }
    return true;
}

// A rank without devices is only a warning, as others may have some.
static bool gather_devices(Cluster *cluster, Link *links, Error *error)
{
    Notifier notifier = cli_notifier();
    Error own;
    bool ok = true;
    if (!choose_devices(cluster, &own))
        notifier_warn(&notifier, "rank 0: %s", own.message);
    for (int rank = 1; rank < cluster->ranks.count; rank++) {
        Offer offer;
        link_await_message((Link){rank, 0}, POLL_NS);
        link_receive((Link){rank, 0}, &offer, sizeof offer);
        if (offer.error.status)
            notifier_warn(&notifier, "rank %d: %s", rank, offer.error.message);
        for (size_t i = 0; ok && i < offer.device_count; i++) {
            DeviceInfo device = offer.devices[i];
            *links = (Link){rank, 1 + (int)i};
            device.remote = links++;
            device.index += (uint32_t)rank * INDICES_PER_RANK;
            snprintf(device.name, sizeof device.name, "rank %d: %s", rank, offer.devices[i].name);
            ok = LIST_PUSH(cluster->selection.devices, device) || FAIL_MEMORY(error);
        }
    }
    return ok &&
           (cluster->selection.devices.count || FAIL(error, own.status, "no rank has a device"));
}

static int lead(Cluster *cluster, Link *links)
{
    Error error;
    int status = !gather_devices(cluster, links, &error)
                     ? cli_fail(&error)
                     : render_with(&cluster->settings,
                                   (RenderSetup){cluster->selection, remote_backend_create,
                                                 check_scenes, cluster});
    while (cluster->reports_taken + 1 < cluster->ranks.count)
        take_report(cluster);
    for (int rank = 1; rank < cluster->ranks.count; rank++)
        link_send((Link){rank, 0}, &status, sizeof status);
    return status;
}

static PackedScene *get_scene(void *context, bool is_posed, double seconds, Error *error)
{
    Cluster *cluster = context;
    Stage *stage = is_posed ? &cluster->pose : &cluster->first;
    pthread_mutex_lock(&cluster->mutex);
    bool ok = stage->packed && stage->pose_seconds == seconds;
    if (!ok && is_posed) {
        stage_free(stage);
        ok = shooting_load_pose(&cluster->settings, &cluster->first, seconds, cluster->layouts,
                                stage, error);
    } else if (!ok) {
        ok = stage->scene ? stage_pack(stage, cluster->layouts, error) : FAIL_MEMORY(error);
    }
    PackedScene *packed = ok ? packed_scene_retain(stage->packed) : NULL;
    pthread_mutex_unlock(&cluster->mutex);
    return packed;
}

// The first rank decides when to stop, and needs the others to finish a checkpoint's samples.
static void follow(Cluster *cluster, Server *servers)
{
    Settings *settings = &cluster->settings;
    const DeviceList *devices = &cluster->selection.devices;
    Offer offer = {0};
    SceneReport report = {0};
    Link leader = {0, 0};
    offer.device_count =
        choose_devices(cluster, &offer.error) ? MIN_OF(devices->count, MOST_RANK_DEVICES) : 0;
    offer.error.status = offer.device_count ? STATUS_OK : offer.error.status;
    for (size_t i = 0; i < offer.device_count; i++) {
        offer.devices[i] = devices->items[i];
        cluster->layouts |= 1U << layout_for(&devices->items[i], settings->kernel);
    }
    cli_defer_interrupts();
    link_send(leader, &offer, sizeof offer);
    settings->stage.import.notifier = (Notifier){0};
    bool loaded = stage_load(&cluster->first, &settings->stage, &report.error);
    report.error.status = loaded ? STATUS_OK : report.error.status;
    report.scene_hash = loaded ? scene_hash(settings, &cluster->first) : 0;
    uint32_t features = loaded ? pack_features(cluster->first.scene) | settings->stage.features : 0;
    link_send(leader, &report, sizeof report);
    for (size_t i = 0; loaded && i < offer.device_count; i++) {
        servers[i] = (Server){{0, 1 + (int)i},
                              {devices->items[i], settings->kernel, cpu_thread_allowance(devices),
                               .build = setup_build_policy(settings)},
                              features,
                              get_scene,
                              cluster};
        if (!thread_start(&(pthread_t){0}, remote_serve, &servers[i]))
            link_send(
                servers[i].link,
                &(Reply){REPLY_FAILED, .error = {STATUS_SYSTEM, "its thread cannot be started"}},
                sizeof(Reply));
    }
    link_await_message(leader, POLL_NS);
    link_receive(leader, &(int){0}, sizeof(int));
}

// Threads may still be in a driver or a link, so the process ends without tidying up.
int main(int argc, const char **argv)
{
    if (argc == 5 && strcmp(argv[1], PROGRAM_HELPER_COMMAND) == 0)
        _Exit(program_serve_build(argv[2], argv[3], argv[4]) ? EXIT_DONE : EXIT_FAILED);
    cli_start();
    Cluster cluster = {.mutex = PTHREAD_MUTEX_INITIALIZER};
    Server servers[MOST_RANK_DEVICES];
    Error error;
    int skipped = argc > 1 && strcmp(argv[1], "render") == 0, status = EXIT_DONE;
    bool ok = link_start(&cluster.ranks, &error) &&
              settings_parse(&cluster.settings, &render_command, argc - skipped, argv + skipped,
                             &error) &&
              (cluster.settings.help || shooting_complete_settings(&cluster.settings, &error));
    Link *links = NEW_ARRAY(Link, (size_t)cluster.ranks.count * MOST_RANK_DEVICES);
    Buffer help = {0};
    if (!ok || !(links || FAIL_MEMORY(&error))) {
        status = cluster.ranks.rank == 0 ? cli_fail(&error) : EXIT_DONE;
    } else if (cluster.settings.help) {
        buffer_append_text(
            &help,
            "Run it as `mpirun tessera-mpi ...`, with the arguments of `tessera render`.\n\n");
        command_write_help(&render_command, &help);
        status = cluster.ranks.rank == 0 ? cli_print(&help) : EXIT_DONE;
    } else if (cluster.ranks.rank == 0) {
        status = lead(&cluster, links);
    } else {
        follow(&cluster, servers);
    }
    link_end();
    fflush(NULL);
    _Exit(status);
}
