// Posing nodes at one time. Before its first key and after its last, a channel holds still.
#include "import/gltf.h"
#include "shared/exact_math.h"

typedef enum { STEP, LINEAR, CUBIC_SPLINE } Interpolation;

typedef struct {
    Interpolation interpolation;
    Accessor times, values;
    size_t width; // Numbers in one value.
    size_t key, next_key;
    double amount, span_seconds; // Of the way to the next key, and to it.
} Track;

// A cubic spline's keys have three parts: the slope in, the value, and the slope out.
static double key_number(const Track *track, size_t key, size_t part, size_t index)
{
    size_t place =
        (track->interpolation == CUBIC_SPLINE ? 3 * key + part : key) * track->width + index;
    return accessor_float(&track->values, place / track->values.components,
                          (unsigned)(place % track->values.components));
}

static void find_keys(Track *track, double seconds)
{
    size_t last = track->times.count - 1;
    for (size_t span = track->times.count; span > 1; span -= span / 2)
        track->key +=
            accessor_float(&track->times, track->key + span / 2, 0) <= seconds ? span / 2 : 0;
    track->next_key = MIN_OF(track->key + 1, last);
    double start = accessor_float(&track->times, track->key, 0);
    track->span_seconds = accessor_float(&track->times, track->next_key, 0) - start;
    if (track->interpolation != STEP && track->span_seconds > 0)
        track->amount = CLAMPED((seconds - start) / track->span_seconds, 0, 1);
}

// The weights of two quaternions on the shorter arc between them.
static void spherical_weights(const Track *track, double *first, double *second)
{
    double cosine = 0;
    for (size_t i = 0; i < 4; i++)
        cosine += key_number(track, track->key, 1, i) * key_number(track, track->next_key, 1, i);
    if (fabs(cosine) < 0.9999) {
        float angle = arc_tangent2((float)sqrt(1 - cosine * cosine), (float)fabs(cosine));
        *first = sine_cosine(angle * (float)*first).sine;
        *second = sine_cosine(angle * (float)*second).sine;
    }
    *second *= cosine < 0 ? -1 : 1;
}

// Rotations come out at any length, and are normalised where they are used.
static bool interpolate(const Track *track, bool is_rotation, double *values)
{
    double t = track->amount, first = 1 - t, second = t;
    if (track->interpolation == CUBIC_SPLINE) {
        second = t * t * (3 - 2 * t);
        first = 1 - second;
    } else if (is_rotation) {
        spherical_weights(track, &first, &second);
    }
    for (size_t i = 0; i < track->width; i++) {
        values[i] = first * key_number(track, track->key, 1, i) +
                    second * key_number(track, track->next_key, 1, i);
        if (track->interpolation == CUBIC_SPLINE)
            values[i] += track->span_seconds * t * (1 - t) *
                         ((1 - t) * key_number(track, track->key, 2, i) -
                          t * key_number(track, track->next_key, 0, i));
        if (!isfinite(values[i]))
            return FIELD_FAIL(&track->values.field, "a value near key %zu is not a finite number",
                              track->key);
    }
    return true;
}

static bool open_track(Gltf *gltf, const Field *sampler, int path, Track *track)
{
    Field mode = field_member(sampler, "interpolation"), input = field_member(sampler, "input"),
          output = field_member(sampler, "output");
    const char *name = field_as_string(&mode, "LINEAR");
    track->interpolation = strcmp(name, "STEP") == 0          ? STEP
                           : strcmp(name, "CUBICSPLINE") == 0 ? CUBIC_SPLINE
                                                              : LINEAR;
    if (track->interpolation == LINEAR && strcmp(name, "LINEAR") != 0)
        return FIELD_FAIL(&mode, "expected STEP, LINEAR or CUBICSPLINE");
    unsigned components = path == PATH_WEIGHTS ? 1 : path == PATH_ROTATION ? 4 : 3;
    if (!field_require(sampler, "input") || !field_require(sampler, "output") ||
        !accessor_open(gltf, &input, 1, 1, &track->times) ||
        !accessor_open(gltf, &output, components, components, &track->values))
        return false;
    size_t elements = track->times.count * (track->interpolation == CUBIC_SPLINE ? 3 : 1);
    if (!elements)
        return FIELD_FAIL(&input, "has no keys");
    track->width = path == PATH_WEIGHTS ? track->values.count / elements : components;
    return accessor_check_count(&track->values, &output, elements);
}

// Gives the node that a channel drives, and its path; or NULL.
static GltfNode *find_target(Gltf *gltf, const Field *channel, int *path)
{
    static const char *const names[PATH_COUNT] = {"translation", "rotation", "scale", "weights"};
    Field target = field_member(channel, "target"),
          node = field_follow_member(&target, "node", &gltf->nodes);
    for (*path = 0; node.json && *path < PATH_COUNT; ++*path)
        if (strcmp(field_string(&target, "path", ""), names[*path]) == 0)
            return &gltf->posed_nodes[node.index];
    return NULL;
}

static bool play_channel(Gltf *gltf, const Field *channel, const Field *samplers, bool poses)
{
    int path;
    GltfNode *node = find_target(gltf, channel, &path);
    Field sampler = field_follow_member(channel, "sampler", samplers);
    Track track = {0};
    double last_seconds = 0;
    bool ok = node && field_require(channel, "sampler") &&
              open_track(gltf, &sampler, path, &track) &&
              accessor_read_finite(&track.times, track.times.count - 1, &last_seconds);
    if (ok) {
        gltf->scene->animation_seconds = fmax(gltf->scene->animation_seconds, last_seconds);
        node->animated |= 1U << path;
    }
    if (ok && poses &&
        (path != PATH_WEIGHTS || LIST_RESERVE(node->weights, track.width) ||
         FIELD_FAIL_MEMORY(channel))) {
        double *values[PATH_COUNT] = {node->translation, node->rotation, node->scale,
                                      node->weights.items};
        node->weights.count = path == PATH_WEIGHTS ? track.width : node->weights.count;
        find_keys(&track, gltf->source->options->pose_seconds);
        interpolate(&track, path == PATH_ROTATION, values[path]);
    }
    accessor_close(&track.times);
    accessor_close(&track.values);
    return field_ok(channel);
}

static bool clashes(Gltf *gltf, const Field *channels)
{
    for (size_t i = 0; i < field_length(channels); i++) {
        Field channel = field_element(channels, i);
        int path;
        const GltfNode *node = find_target(gltf, &channel, &path);
        if (node && (node->animated >> path & 1))
            return true;
    }
    return false;
}

// Without a choice, each animation plays unless an earlier one drives any of the same things.
bool gltf_animate(Gltf *gltf)
{
    const ImportOptions *options = gltf->source->options;
    Field chosen = gltf_choose(gltf, &gltf->animations, "animation", options->animation);
    bool poses = options->posed || chosen.json;
    for (size_t a = 0; a < field_length(&gltf->animations) && field_ok(&gltf->root); a++) {
        Field animation = field_element(&gltf->animations, a);
        Field channels = field_member(&animation, "channels"),
              samplers = field_member(&animation, "samplers");
        if (chosen.json ? chosen.index != a : clashes(gltf, &channels))
            continue;
        for (size_t i = 0; i < field_length(&channels); i++) {
            Field channel = field_element(&channels, i);
            if (!play_channel(gltf, &channel, &samplers, poses))
                return false;
        }
    }
    for (size_t i = 0; !poses && i < field_length(&gltf->nodes); i++)
        gltf->posed_nodes[i].animated = 0;
    return field_ok(&gltf->root);
}
