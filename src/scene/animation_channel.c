// Interpolation between keys, as in appendix C of the glTF 2.0 specification.
#include "scene/animation_data.h"
#include "shared/exact_math.h"

// A cubic spline's keys have all three parts, and the others only the value.
typedef enum { IN_TANGENT, VALUE, OUT_TANGENT } KeyPart;

// The two keys around a time.
typedef struct {
    const Channel *channel;
    const float *keys;
    size_t key, next_key;
    double seconds;  // Between them.
    double fraction; // Of the way to the next.
} Segment;

static double key_number(const Segment *segment, size_t key, KeyPart part, size_t index)
{
    size_t element = segment->channel->interpolation == INTERPOLATION_CUBIC ? 3 * key + part : key;
    return segment->keys[element * segment->channel->width + index];
}

static Segment find_segment(const Animation *animation, const Channel *channel, double seconds)
{
    const AnimationArray *times = &animation->arrays.items[channel->times];
    Segment segment = {.channel = channel, .keys = animation->arrays.items[channel->keys].values};
    for (size_t span = times->count; span > 1; span -= span / 2)
        if (times->values[segment.key + span / 2] <= seconds)
            segment.key += span / 2;
    segment.next_key = MIN_OF(segment.key + 1, times->count - 1);
    double start = times->values[segment.key];
    segment.seconds = times->values[segment.next_key] - start;
    if (channel->interpolation != INTERPOLATION_STEP && segment.seconds > 0)
        segment.fraction = CLAMPED((seconds - start) / segment.seconds, 0, 1);
    return segment;
}

// Turns linear weights into those of the shorter arc between two quaternions, but for a factor.
static void slerp_weights(const Segment *segment, double *first, double *second)
{
    double cosine = 0;
    for (size_t i = 0; i < 4; i++)
        cosine += key_number(segment, segment->key, VALUE, i) *
                  key_number(segment, segment->next_key, VALUE, i);
    if (fabs(cosine) < 0.9999) {
        float angle = arc_tangent2((float)sqrt(1 - cosine * cosine), (float)fabs(cosine));
        *first = sine_cosine(angle * (float)*first).sine;
        *second = sine_cosine(angle * (float)*second).sine;
    }
    if (cosine < 0)
        *second = -*second;
}

bool channel_evaluate(const Animation *animation, const Channel *channel, double seconds,
                      double *results, Error *error)
{
    Segment segment = find_segment(animation, channel, seconds);
    bool is_cubic = channel->interpolation == INTERPOLATION_CUBIC;
    double t = segment.fraction;
    double second = is_cubic ? t * t * (3 - 2 * t) : t;
    double first = 1 - second;
    if (channel->is_rotation && !is_cubic)
        slerp_weights(&segment, &first, &second);
    for (size_t i = 0; i < channel->width; i++) {
        results[i] = first * key_number(&segment, segment.key, VALUE, i) +
                     second * key_number(&segment, segment.next_key, VALUE, i);
        if (is_cubic)
            results[i] += segment.seconds * t * (1 - t) *
                          ((1 - t) * key_number(&segment, segment.key, OUT_TANGENT, i) -
                           t * key_number(&segment, segment.next_key, IN_TANGENT, i));
        if (!isfinite(results[i]))
            return FAIL(error, STATUS_INPUT, "%s: a value near key %zu is not a finite number",
                        animation->arrays.items[channel->keys].place, segment.key);
    }
    return true;
}
