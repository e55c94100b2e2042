#include "view/engine.h"

#include "base/clock.h"
#include "base/text.h"
#include "view/cleaner.h"
#include "view/compose.h"
#include "view/plate.h"

#define PREVIEW_NS (14 * NS_PER_MS)
// A device whose launches take longer than a preview should would otherwise shrink it to nothing.
#define LEAST_PREVIEW_PIXELS 3000
#define LEAST_PREVIEW_SHARE 0.05
#define FIRST_PATH_NS 1000
// Refining starts after this long without a change, so that it does not delay the next preview.
#define REST_NS (60 * NS_PER_MS)
// While refining, showing the film may take a part in this many of a core's time.
#define SHOW_COST_FACTOR 10
#define SHORTEST_SHOW_NS (33 * NS_PER_MS)
// Exposure is metered as `render` does it once the noise is low enough for that.
#define METERED_SAMPLES 16

typedef struct {
    EngineSetup setup;
    Renderer *renderer;
    FrameJob job;
    PackedScene *scene; // The renderer's. It keeps this alive.
    Wishes wishes;
    int64_t unanswered_ns;
    EngineStatus status;
    uint32_t track;

    // Previews take turns, so that one is rendered while the other is shown.
    Plate previews[2], full;
    Plate *running, *preview; // The latter is the last that was finished. Either may be NULL.
    double path_ns;           // What a path of a preview takes, smoothed.
    uint32_t divisor;
    int64_t exposed_ns;                // When the running plate was started.
    double speeds[MOST_SHOWN_DEVICES]; // In paths a nanosecond; zero if unknown.

    Cleaner cleaner;
    Slide slide;
    ByteImage backdrop;
    Wishes shown; // Those that the last slide followed. Its scene is not valid.
    bool show_due;
    uint64_t shown_units, photo_number;
    int64_t next_show_ns;
} Engine;

// A device that would add little to a preview sits it out, as it may take cores from the threads
// that carry the picture to the window. It is back as soon as the preview is overdue.
static double least_useful_speed(const Engine *engine, uint32_t off)
{
    if (!engine->running || engine->running == &engine->full || engine->wishes.lock_step ||
        engine->job.eye_devices[0] || clock_now_ns() - engine->exposed_ns > 5 * PREVIEW_NS)
        return 0;
    double fastest = 0;
    for (size_t i = 0; i < engine->status.device_count; i++)
        if (engine->status.devices[i].health == HEALTH_OK && !(off >> i & 1))
            fastest = fmax(fastest, engine->speeds[i]);
    return fastest * LEAST_PREVIEW_SHARE;
}

static void switch_devices(const Engine *engine)
{
    size_t count = renderer_device_count(engine->renderer);
    uint32_t off = engine->wishes.devices_off;
    bool any_on = count > engine->status.device_count;
    for (size_t i = 0; i < engine->status.device_count; i++)
        any_on |= engine->status.devices[i].health == HEALTH_OK && !(off >> i & 1);
    bool paused = engine->wishes.paused && engine->running == &engine->full;
    off = any_on ? off : 0;
    double least_speed = least_useful_speed(engine, off);
    for (size_t i = 0; i < count; i++) {
        bool on =
            !paused &&
            (i >= MOST_SHOWN_DEVICES ||
             (!(off >> i & 1) && (engine->speeds[i] == 0 || engine->speeds[i] >= least_speed)));
        if (renderer_device_status(engine->renderer, i).enabled != on)
            renderer_enable_device(engine->renderer, i, on);
    }
}

// Goes on from the samples that the plate has.
static bool expose(Engine *engine, Plate *plate, uint32_t end_sample, Error *error)
{
    const Wishes *wishes = &engine->wishes;
    FrameJob job = engine->job;
    job.film = plate->film;
    job.tile_owners = plate->tile_owners;
    job.camera = view_camera_frame(&wishes->view, engine->scene);
    job.first_sample = plate->samples;
    job.end_sample = plate->end_sample = end_sample;
    job.lock_step = wishes->lock_step;
    job.interactive = true;
    if (!wishes->view.stereo)
        job.eye_devices[0] = job.eye_devices[1] = 0;
    plate->view_number = wishes->view_number;
    plate->stereo = wishes->view.stereo;
    engine->running = plate;
    engine->exposed_ns = clock_now_ns();
    switch_devices(engine);
    return renderer_start_frame(engine->renderer, &job, error);
}

// Changes only for a clear gain, since each change is a visible jump.
static uint32_t choose_divisor(Engine *engine, FilmShape shape)
{
    double pixels = (double)shape.width * shape.height * shape.eyes;
    double ideal = sqrt(fmin(pixels * engine->path_ns / PREVIEW_NS, pixels / LEAST_PREVIEW_PIXELS));
    if (ideal > 1.1 * engine->divisor || ideal < 0.9 * (engine->divisor - 1))
        engine->divisor = (uint32_t)fmax(ceil(ideal), 1);
    return engine->setup.full_resolution ? 1 : engine->divisor;
}

static bool start_preview(Engine *engine, Error *error)
{
    Plate *plate = &engine->previews[engine->preview == engine->previews];
    FilmShape shape = view_film_shape(&engine->wishes.view, engine->scene);
    uint32_t divisor = choose_divisor(engine, shape);
    shape.width = shape.whole_width = (uint32_t)divide_up(shape.width, divisor);
    shape.height = shape.whole_height = (uint32_t)divide_up(shape.height, divisor);
    renderer_stop_frame(engine->renderer);
    if (!plate_prepare(plate, shape, engine->job.tile_edge, error))
        return false;
    plate->input_ns = engine->unanswered_ns;
    engine->unanswered_ns = 0;
    return expose(engine, plate, 1, error);
}

static bool has_current(const Engine *engine, const Plate *plate)
{
    return plate && plate->view_number == engine->wishes.view_number;
}

// A preview that has begun is finished first, or a camera that keeps moving would never get one.
static bool start_what_is_due(Engine *engine, Error *error)
{
    const Wishes *wishes = &engine->wishes;
    Plate *full = &engine->full;
    if (wishes->scene != engine->scene) {
        engine->scene = wishes->scene;
        renderer_set_scene(
            engine->renderer,
            (SceneOrder){.packed = engine->scene,
                         .job_features = engine->setup.denoise ? FEATURE_FIRST_HITS : 0});
        engine->running = NULL;
        engine->status.failure.status =
            STATUS_OK; // A smaller scene may fit where the last did not.
    }
    if (!engine->scene || engine->status.failure.status ||
        (engine->running && engine->running != full))
        return true;
    if (!has_current(engine, engine->preview))
        return start_preview(engine, error);
    if (!has_current(engine, full) || full->end_sample > wishes->spp) {
        if (clock_now_ns() - wishes->changed_ns < REST_NS || wishes->paused)
            return true;
        renderer_stop_frame(engine->renderer);
        FilmShape shape = view_film_shape(&wishes->view, engine->scene);
        shape.layers = engine->setup.denoise ? DENOISER_LAYERS : 0;
        return plate_prepare(full, shape, engine->job.tile_edge, error) &&
               expose(engine, full, wishes->spp, error);
    }
    return engine->running || full->samples == wishes->spp ||
           expose(engine, full, wishes->spp, error);
}

// The film is whole before the frame's barrier, which a slow driver must not be able to hold up.
static void note_progress(Engine *engine, const FrameStatus *frame)
{
    Plate *plate = engine->running;
    if (frame->state == FRAME_NO_DEVICE) {
        error_set(&engine->status.failure, STATUS_DEVICE, "no device is left");
        engine->running = NULL;
        return;
    }
    plate->samples =
        frame->end_ns ? plate->end_sample : MAX_OF(plate->samples, frame->complete_samples);
    if (plate == &engine->full && frame->merged_units != engine->shown_units &&
        clock_now_ns() >= engine->next_show_ns) {
        engine->shown_units = frame->merged_units;
        engine->show_due = true;
    }
    if (!frame->end_ns)
        return;
    engine->running = NULL;
    engine->show_due = true;
    if (plate != &engine->full) {
        FilmShape shape = plate->tiling.shape;
        double path_ns = (double)(frame->end_ns - frame->start_ns) /
                         ((double)shape.width * shape.height * shape.eyes);
        engine->path_ns += (fmin(path_ns, 2 * engine->path_ns) - engine->path_ns) / 3;
        engine->preview = plate;
    }
}

static void describe_devices(Engine *engine, const FrameStatus *frame)
{
    EngineStatus *status = &engine->status;
    status->device_count = MIN_OF(renderer_device_count(engine->renderer), MOST_SHOWN_DEVICES);
    double frame_ns = (double)((frame->end_ns ? frame->end_ns : clock_now_ns()) - frame->start_ns);
    double samples[MOST_SHOWN_DEVICES], total = 0;
    // Figures of a frame that has only just begun would flicker.
    bool telling = frame->merged_units && !engine->wishes.paused &&
                   (frame->end_ns || frame_ns > 10 * PREVIEW_NS);
    for (size_t i = 0; i < status->device_count; i++) {
        DeviceStatus device = renderer_device_status(engine->renderer, i);
        DeviceLine *line = &status->devices[i];
        *line =
            (DeviceLine){device.info.index,
                         device.host_track,
                         device.queue_track,
                         "",
                         device.health,
                         device.activity,
                         device.enabled,
                         line->share,
                         telling ? fmin((double)device.work.busy_ns / frame_ns, 1) : line->busy};
        text_copy(line->name, sizeof line->name, device.info.name);
        if (device.work.busy_ns)
            engine->speeds[i] = (double)(device.work.samples + device.work.duplicate_samples) /
                                (double)device.work.busy_ns;
        total += samples[i] = (double)device.work.samples;
    }
    for (size_t i = 0; telling && total > 0 && i < status->device_count; i++)
        status->devices[i].share = samples[i] / total;
    status->samples_per_second = telling ? 1e9 * total / frame_ns : status->samples_per_second;
}

static bool meter(const Engine *engine, const Plate *plate, bool is_final, double *exposure_ev,
                  Error *error)
{
    const ToneSettings *tone = &engine->wishes.tone;
    if (tone->exposure_mode == EXPOSURE_FIXED || (!is_final && plate->samples < METERED_SAMPLES)) {
        *exposure_ev = compose_estimate_exposure(engine->preview->film, tone);
        return true;
    }
    FloatImage image;
    if (!film_resolve(plate->film, 0, &image, error))
        return false;
    *exposure_ev = tone_exposure(tone, &image);
    float_image_free(&image);
    return true;
}

static bool compose_plate(Engine *engine, const Plate *plate, Error *error)
{
    Slide *slide = &engine->slide;
    const CleanPrint *clean =
        plate == &engine->full ? cleaner_print_of(&engine->cleaner, plate) : NULL;
    slide->is_final &= !engine->setup.denoise || (clean && clean->samples == plate->samples);
    if (clean) {
        const Picture *picture = &clean->print.layers[LAYER_COLOR];
        slide->exposure_ev = tone_exposure(&engine->wishes.tone, picture->eyes);
        byte_image_free(&slide->image);
        return picture_to_display(picture, &engine->wishes.tone, &slide->image, error);
    }
    if (!meter(engine, plate, slide->is_final, &slide->exposure_ev, error))
        return false;
    ToneCurve curve;
    tone_curve_init(&curve, engine->wishes.tone.mapper, slide->exposure_ev);
    bool has_gaps = plate == &engine->full && !plate->samples;
    return (!has_gaps || compose_film(engine->preview->film, plate->stereo, &curve, NULL,
                                      &engine->backdrop, error)) &&
           compose_film(plate->film, plate->stereo, &curve, has_gaps ? &engine->backdrop : NULL,
                        &slide->image, error);
}

static bool show(Engine *engine, Error *error)
{
    int64_t start_ns = clock_now_ns();
    bool refining = engine->full.view_number == engine->preview->view_number;
    Plate *plate = refining ? &engine->full : engine->preview;
    Slide *slide = &engine->slide;
    *slide = (Slide){slide->image,
                     plate->view_number,
                     engine->preview->input_ns,
                     refining ? plate->samples : 0,
                     0,
                     refining && plate->samples == engine->wishes.spp};
    engine->preview->input_ns = 0;
    if (!compose_plate(engine, plate, error))
        return false;
    if (engine->wishes.tinted)
        compose_tint_tiles(&plate->tiling, plate->tile_owners, plate->stereo, &slide->image);
    exchange_send_slide(engine->setup.exchange, slide);
    engine->shown = engine->wishes;
    engine->show_due = false;
    int64_t now_ns = clock_now_ns();
    timeline_add_span(engine->setup.timeline, (TimelineSpan){SPAN_MERGE, engine->track, start_ns,
                                                             now_ns, "composing", 0, 0});
    engine->next_show_ns =
        now_ns + MAX_OF(SHORTEST_SHOW_NS, SHOW_COST_FACTOR * (now_ns - start_ns));
    return true;
}

static bool looks_different(const Wishes *a, const Wishes *b)
{
    return a->tinted != b->tinted || a->paused != b->paused || a->spp != b->spp ||
           a->tone.mapper != b->tone.mapper || a->tone.exposure_mode != b->tone.exposure_mode ||
           a->tone.exposure_ev != b->tone.exposure_ev;
}

// Waits for a sample in every pixel, unless none is coming.
static bool take_photo(Engine *engine, Error *error)
{
    bool stalled = engine->wishes.paused || engine->status.failure.status;
    bool whole = engine->full.view_number == engine->preview->view_number && engine->full.samples;
    if (!stalled && !(whole && has_current(engine, &engine->full)))
        return true;
    const Plate *plate = whole ? &engine->full : engine->preview;
    engine->photo_number = engine->wishes.photo_number;
    Picture photo;
    const CleanPrint *clean = cleaner_print_of(&engine->cleaner, plate);
    if (!(clean ? picture_copy(&clean->print.layers[LAYER_COLOR], &photo, error)
                : film_to_picture(plate->film, plate->stereo, &photo, error))) {
        picture_free(&photo);
        return false;
    }
    exchange_send_photo(engine->setup.exchange, photo);
    return true;
}

static bool take_turn(Engine *engine, Error *error)
{
    bool previewing = engine->running && engine->running != &engine->full;
    bool busy = engine->running && (previewing || !engine->wishes.paused);
    FrameStatus frame = renderer_wait(engine->renderer,
                                      busy ? clock_now_ns() + (previewing ? 1 : 3) * NS_PER_MS : 0);
    if (engine->running)
        note_progress(engine, &frame);
    describe_devices(engine, &frame);

    bool resting = clock_now_ns() - engine->wishes.changed_ns < 2 * REST_NS;
    int64_t wake_ns = busy ? 0 : clock_now_ns() + (resting ? 5 : 100) * NS_PER_MS;
    bool knew_features = engine->wishes.features_known;
    exchange_take_wishes(engine->setup.exchange, wake_ns, &engine->wishes, &engine->unanswered_ns);
    if (engine->wishes.features_known && !knew_features)
        renderer_expect_features(engine->renderer, engine->wishes.features);
    switch_devices(engine);
    bool ok = start_what_is_due(engine, error);
    if (ok && engine->setup.denoise && has_current(engine, &engine->full))
        ok = cleaner_tend(&engine->cleaner, &engine->full,
                          engine->full.samples == engine->wishes.spp, &engine->show_due, error);
    engine->status.working = engine->running != NULL;
    if (ok && engine->preview &&
        (engine->show_due || looks_different(&engine->shown, &engine->wishes)))
        ok = show(engine, error);
    return ok && (!engine->preview || engine->photo_number == engine->wishes.photo_number ||
                  take_photo(engine, error));
}

void *engine_run(void *argument)
{
    Engine engine = {.setup = *(EngineSetup *)argument, .path_ns = FIRST_PATH_NS, .divisor = 1};
    const EngineSetup *setup = &engine.setup;
    engine.track = timeline_add_track(setup->timeline, "viewer: engine");
    engine.renderer = setup->source.start(setup->source.context, setup->notifier, &engine.job,
                                          &engine.status.failure);
    if (engine.renderer)
        engine.status.layouts = renderer_layouts(engine.renderer);
    exchange_send_status(setup->exchange, &engine.status);
    while (engine.renderer && !engine.wishes.quitting) {
        Error error;
        if (!take_turn(&engine, &error)) {
            engine.status.failure = error;
            renderer_stop_frame(engine.renderer);
            engine.running = engine.preview = NULL;
        }
        exchange_send_status(setup->exchange, &engine.status);
    }
    setup->source.stop(setup->source.context);
    packed_scene_release(engine.wishes.scene);
    plate_free(&engine.previews[0]);
    plate_free(&engine.previews[1]);
    plate_free(&engine.full);
    cleaner_free(&engine.cleaner);
    byte_image_free(&engine.slide.image);
    byte_image_free(&engine.backdrop);
    return NULL;
}
