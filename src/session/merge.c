// Joining the parts of an image.
#include "session/snapshot_state.h"

static bool add_part(FilmFile *whole, const char *path, const Notifier *notifier, Error *error)
{
    FilmFile part;
    size_t kernels_before = whole->kernels.count;
    bool ok = film_file_load(path, notifier, &part, error);
    const char *conflict = pilot_record_conflict(whole->pilot, part.pilot);
    if (ok && !film_file_merge(whole, &part, error))
        ok = FAIL_AT(error, "%s", path);
    if (ok && whole->kernels.count > kernels_before)
        notifier_warn(notifier, "%s: " OTHER_KERNELS_NOTICE, path, "the parts before it");
    if (ok && conflict)
        notifier_warn(notifier, "%s: %s", path, conflict);
    film_file_free(&part);
    return ok;
}

static bool check_gaps(const FilmFile *whole, bool refuses_gaps, const Notifier *notifier,
                       Error *error)
{
    Buffer gaps = {0};
    for (size_t i = 0; i <= whole->ranges.count; i++) {
        uint32_t first = i ? whole->ranges.items[i - 1].end : 0;
        uint32_t end =
            i < whole->ranges.count ? whole->ranges.items[i].first : whole->planned_samples;
        if (first < end)
            buffer_printf(&gaps, "%s%u:%u", gaps.size ? ", " : "", first, end);
    }
    bool ok = !gaps.size || !refuses_gaps ||
              FAIL(error, STATUS_INPUT, "the samples %s are missing (an error with --strict)",
                   buffer_text(&gaps));
    if (gaps.size && ok)
        notifier_warn(notifier,
                      "the samples %s are missing, so the image is noisier than the whole one",
                      buffer_text(&gaps));
    buffer_free(&gaps);
    return ok;
}

static bool read_parts(FilmFile *whole, const char *const *paths, size_t count,
                       const Notifier *notifier, Error *error)
{
    if (count && !film_file_load(paths[0], notifier, whole, error))
        return false;
    for (size_t i = 1; i < count; i++)
        if (!add_part(whole, paths[i], notifier, error))
            return false;
    return whole->ranges.count || FAIL(error, STATUS_INPUT, "the parts hold no samples");
}

Snapshot *snapshot_merge(const char *const *paths, size_t count, bool refuses_gaps,
                         const Notifier *notifier, Error *error)
{
    Snapshot *snapshot = snapshot_create((SaveOptions){0});
    if (!snapshot) {
        error_set(error, STATUS_MEMORY, "out of memory");
        return NULL;
    }
    FilmFile *whole = &snapshot->file;
    if (!read_parts(whole, paths, count, notifier, error) ||
        !check_gaps(whole, refuses_gaps, notifier, error)) {
        snapshot_release(snapshot);
        return NULL;
    }
    snapshot->is_even = true;
    snapshot->style.layers = (uint32_t)json_integer_value(json_object_get(whole->settings, "aov"));
    return snapshot;
}
