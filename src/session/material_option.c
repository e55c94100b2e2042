#include "session/material_option.h"

#include <fnmatch.h>

#include "base/text.h"
#include "scene/parameters.h"
#include "scene/presets.h"
#include "session/key_values.h"

typedef struct {
    char pattern[256]; // Empty: all.
    Material material;
} Request;

// Past the last if the text does not start with one.
static size_t preset_at(const char *text)
{
    size_t index = 0, length = strcspn(text, ",");
    for (const char *name; (name = material_preset_name(index)); index++)
        if (strlen(name) == length && strncmp(text, name, length) == 0)
            break;
    return index;
}

static bool refuse_preset(Error *error)
{
    Buffer names = {0};
    for (size_t i = 0; material_preset_name(i); i++)
        buffer_printf(&names, "%s%s", i ? ", " : "", material_preset_name(i));
    error_set(error, STATUS_USAGE, "expected one of the presets %s", buffer_text(&names));
    buffer_free(&names);
    return false;
}

static bool set_value(Material *material, KeyValues part, double size, Error *error)
{
    bool is_color = strcmp(part.key, "color") == 0;
    const Parameter *parameter =
        parameter_find(&material_parameters, is_color ? "base_color" : part.key, error);
    if (!parameter)
        return false;
    if (parameter->type == PARAMETER_TEXTURE)
        return FAIL(error, STATUS_USAGE, "%s cannot be set here", part.key);
    if (part.count == 1 && parameter->count >= 3)
        for (; part.count < 3; part.count++)
            part.values[part.count] = part.values[0];
    if (part.count == 3 && strcmp(parameter->name, "base_color") == 0)
        part.values[part.count++] = 1;
    if (part.count != parameter->count)
        return FAIL(error, STATUS_USAGE, "%s has %zu value%s", part.key,
                    is_color ? 3 : parameter->count, parameter->count == 1 ? "" : "s");
    if (!parameter_set(&material_parameters, parameter, material, part.values, error))
        return false;
    if (is_color)
        material_tint(material, (Vec3){part.values[0], part.values[1], part.values[2]}, size);
    return true;
}

// A name may hold any character, so it ends before the first = that a preset follows.
static bool parse(const char *text, double size, Request *request, Error *error)
{
    const char *at = text;
    while (!material_preset_name(preset_at(at))) {
        at = strchr(at, '=');
        if (!at++)
            return refuse_preset(error);
    }
    text_copy(request->pattern, CLAMPED((size_t)(at - text), 1, sizeof request->pattern), text);
    request->material = material_preset(preset_at(at), size);
    for (at += strcspn(at, ","); *at;) {
        KeyValues part;
        if (!key_values_read(&at, &part, error) ||
            !set_value(&request->material, part, size, error))
            return false;
    }
    return true;
}

bool material_option_check(const char *text, Error *error)
{
    Request request;
    return parse(text, 1, &request, error);
}

static bool matches(const char *pattern, const char *name)
{
    return !pattern[0] || strcmp(pattern, name) == 0 || fnmatch(pattern, name, 0) == 0;
}

static bool is_in_model(const char *pattern, const Models *models, size_t material)
{
    for (const Model *model = models->items; model < models->items + models->count; model++)
        if (material >= model->first_material && material < model->end_material)
            return matches(pattern, model->name);
    return false;
}

static void keep_texture(const Material *before, int from, int to, Material *after)
{
    if (before->texture_mask >> from & 1) {
        after->texture_mask |= 1U << to;
        after->textures[to] = before->textures[from];
    }
}

// Cut-outs are part of the shape. A room that is all clay still needs its lamps.
static Material replaced(const Material *before, Material after, bool keeps_light)
{
    after.flags |= MATERIAL_REPLACED | (before->flags & MATERIAL_CATCHER);
    if (before->flags & MATERIAL_ALPHA_MASK) {
        after.flags |= MATERIAL_ALPHA_MASK;
        after.alpha_cutoff = before->alpha_cutoff;
        after.values.alpha = before->values.alpha;
        keep_texture(before, SLOT_BASE_COLOR, SLOT_ALPHA, &after);
        keep_texture(before, SLOT_ALPHA, SLOT_ALPHA, &after);
    }
    if (keeps_light && material_emits(before)) {
        memcpy(after.values.emission, before->values.emission, sizeof after.values.emission);
        after.flags &= before->flags | ~MATERIAL_DOUBLE_SIDED;
        keep_texture(before, SLOT_EMISSION, SLOT_EMISSION, &after);
    }
    return after;
}

static bool refuse_name(const Scene *scene, const Models *models, Error *error)
{
    Buffer known = {0};
    for (size_t i = 0; i < models->count + scene->materials.count && known.size < 500; i++) {
        const char *name = i < models->count
                               ? models->items[i].name
                               : scene_item_name(scene, ITEM_MATERIAL, i - models->count);
        if (name[0])
            buffer_printf(&known, "%s\"%.60s\"", known.size ? ", " : "", name);
    }
    error_set(error, STATUS_USAGE, "no model or material has this name; there are %s",
              known.size ? buffer_text(&known) : "no names");
    buffer_free(&known);
    return false;
}

bool material_option_apply(const char *text, const Models *models, double size, Scene *scene,
                           Error *error)
{
    Request request = {0};
    if (!parse(text, size, &request, error))
        return false;
    const char *pattern = request.pattern;
    bool found = !pattern[0];
    for (size_t i = 0; i < scene->materials.count; i++) {
        Material *material = &scene->materials.items[i];
        bool is_named = pattern[0] && matches(pattern, scene_item_name(scene, ITEM_MATERIAL, i));
        if (!is_named &&
            (!is_in_model(pattern, models, i) || (material->flags & MATERIAL_BOUNDARY)))
            continue;
        *material = replaced(material, request.material, !is_named);
        found = true;
    }
    return found || refuse_name(scene, models, error);
}
