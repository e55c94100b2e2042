// The channels of the animations that play.
#include "import/gltf/gltf.h"

uint32_t gltf_keep_array(Gltf *gltf, const Accessor *accessor)
{
    const Field *field = &accessor->field;
    uint32_t *index = &gltf->accessor_arrays[field->index];
    if (*index != NO_INDEX)
        return *index;
    size_t length = accessor->count * accessor->components;
    AnimationArray array = {.values = NEW_ARRAY(float, length),
                            .count = accessor->count,
                            .components = accessor->components};
    field_describe_place(field, array.place, sizeof array.place);
    if (!array.values || !LIST_PUSH(gltf->animation->arrays, array)) {
        free(array.values);
        field_report(field, "out of memory");
        return NO_INDEX;
    }
    for (size_t element = 0; element < accessor->count; element++) {
        for (unsigned c = 0; c < accessor->components; c++) {
            // Morph targets are mostly zeroes, whose pages take no memory unless they are written.
            float value = accessor_float(accessor, element, c);
            if (value != 0 || signbit(value))
                array.values[element * accessor->components + c] = value;
        }
    }
    *index = (uint32_t)gltf->animation->arrays.count - 1;
    return *index;
}

// What a channel drives.
typedef struct {
    uint32_t *channel;   // Where its user looks for it. NULL: nothing that is supported.
    unsigned components; // Of its keys' accessor. Zero: any.
    bool is_list;        // A key has as many elements as the accessor's length allows.
    bool is_rotation;
} ChannelTarget;

static ChannelTarget find_target(Gltf *gltf, const Field *channel)
{
    static const struct {
        const char *name;
        unsigned components;
    } paths[PATH_COUNT] = {[PATH_TRANSLATION] = {.name = "translation", .components = 3},
                           [PATH_ROTATION] = {.name = "rotation", .components = 4},
                           [PATH_SCALE] = {.name = "scale", .components = 3},
                           [PATH_WEIGHTS] = {.name = "weights", .components = 1},
                           [PATH_VISIBLE] = {.components = 1}};
    Field target = field_member(channel, "target");
    Field node = field_follow_member(&target, "node", &gltf->nodes);
    const char *name = field_string(&target, "path", "");
    NodePath path = PATH_COUNT;
    uint32_t *place = NULL;
    for (NodePath named = 0; node.json && named < PATH_VISIBLE; named++) {
        if (strcmp(name, paths[named].name) == 0) {
            path = named;
            place = &gltf->node_states[node.index].channels[path];
        }
    }
    if (strcmp(name, "pointer") == 0) {
        Extension extension;
        const Field *pointing = gltf_extension(&extension, &target, "KHR_animation_pointer");
        place = gltf_follow_pointer(gltf, field_string(pointing, "pointer", ""), &path);
    }
    return (ChannelTarget){.channel = place,
                           .components = path < PATH_COUNT ? paths[path].components : 0,
                           .is_list = path == PATH_WEIGHTS,
                           .is_rotation = path == PATH_ROTATION};
}

static Interpolation read_interpolation(const Field *sampler)
{
    Field field = field_member(sampler, "interpolation");
    const char *name = field_as_string(&field, "LINEAR");
    if (strcmp(name, "STEP") == 0)
        return INTERPOLATION_STEP;
    if (strcmp(name, "CUBICSPLINE") == 0)
        return INTERPOLATION_CUBIC;
    if (strcmp(name, "LINEAR") != 0)
        field_report(&field, "expected STEP, LINEAR or CUBICSPLINE");
    return INTERPOLATION_LINEAR;
}

// The caller closes both accessors.
static bool add_channel(Gltf *gltf, const Field *sampler, ChannelTarget target, Accessor *times,
                        Accessor *keys)
{
    Channel channel = {.interpolation = read_interpolation(sampler),
                       .is_rotation = target.is_rotation};
    Field input = field_member(sampler, "input");
    Field output = field_member(sampler, "output");
    if (!field_require(sampler, "input") || !field_require(sampler, "output"))
        return false;
    if (!accessor_open(gltf, &input, 1, 1, times))
        return false;
    if (!accessor_open(gltf, &output, MAX_OF(target.components, 1),
                       target.components ? target.components : 4, keys))
        return false;
    size_t elements = times->count * (channel.interpolation == INTERPOLATION_CUBIC ? 3 : 1);
    if (!elements)
        return FIELD_FAIL(&input, "has no keys");
    if (!accessor_check_count(keys, &output, elements))
        return false;
    double last_seconds = 0;
    if (!accessor_read_finite(times, times->count - 1, &last_seconds))
        return false;
    gltf->scene->animation_seconds = fmax(gltf->scene->animation_seconds, last_seconds);

    Animation *animation = gltf->animation;
    channel.times = gltf_keep_array(gltf, times);
    channel.keys = gltf_keep_array(gltf, keys);
    channel.first = animation->result_count;
    channel.width = target.is_list ? keys->count / elements : keys->components;
    animation->result_count += channel.width;
    *target.channel = (uint32_t)animation->channels.count;
    return LIST_PUSH(animation->channels, channel) || FIELD_FAIL_MEMORY(sampler);
}

static bool read_channel(Gltf *gltf, const Field *channel, const Field *samplers)
{
    ChannelTarget target = find_target(gltf, channel);
    Field sampler = field_follow_member(channel, "sampler", samplers);
    Accessor times = {0}, keys = {0};
    if (target.channel && field_require(channel, "sampler"))
        add_channel(gltf, &sampler, target, &times, &keys);
    accessor_close(&times);
    accessor_close(&keys);
    return field_ok(channel);
}

static bool any_target_is_driven(Gltf *gltf, const Field *channels)
{
    for (size_t i = 0; i < field_length(channels); i++) {
        Field channel = field_element(channels, i);
        ChannelTarget target = find_target(gltf, &channel);
        if (target.channel && *target.channel != NO_INDEX)
            return true;
    }
    return false;
}

// Without a choice, each animation plays unless an earlier one drives any of the same things.
bool gltf_read_channels(Gltf *gltf)
{
    const ImportOptions *options = gltf->importer->options;
    Field chosen = gltf_choose(gltf, &gltf->animations, "animation", options->animation);
    gltf->time = (AnimationTime){.is_posed = options->posed || chosen.json,
                                 .seconds = options->pose_seconds};
    for (size_t a = 0; a < field_length(&gltf->animations) && field_ok(&gltf->root); a++) {
        Field animation = field_element(&gltf->animations, a);
        Field channels = field_member(&animation, "channels");
        Field samplers = field_member(&animation, "samplers");
        bool plays = chosen.json ? chosen.index == a : !any_target_is_driven(gltf, &channels);
        for (size_t i = 0; plays && i < field_length(&channels); i++) {
            Field channel = field_element(&channels, i);
            if (!read_channel(gltf, &channel, &samplers))
                return false;
        }
    }
    return field_ok(&gltf->root);
}
