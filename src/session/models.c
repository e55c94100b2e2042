#include "session/models.h"

#include <limits.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/text.h"
#include "scene/append.h"
#include "scene/arrange.h"
#include "session/key_values.h"

#define ROW_GAP 0.15 // As a share of the smaller neighbour's diagonal.

typedef struct {
    Vec3 position;
    double degrees, scale;
} Placement;

// A file's name may hold commas, so it ends before the first key.
static size_t path_length(const char *text)
{
    static const char *const keys[] = {",position=", ",turn=", ",scale="};
    size_t length = strlen(text);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strstr(text, keys[i]))
            length = MIN_OF(length, (size_t)(strstr(text, keys[i]) - text));
    return length;
}

static bool parse_placement(const char *text, Placement *placement, Error *error)
{
    *placement = (Placement){.scale = 1};
    for (text += path_length(text); *text;) {
        KeyValues part;
        if (!key_values_read(&text, &part, error))
            return false;
        const double *v = part.values;
        if (strcmp(part.key, "position") == 0 && part.count == 3)
            placement->position = (Vec3){v[0], v[1], v[2]};
        else if (strcmp(part.key, "turn") == 0 && part.count == 1)
            placement->degrees = fmod(v[0], 360);
        else if (strcmp(part.key, "scale") == 0 && part.count == 1 && v[0] >= 1e-9 && v[0] <= 1e9)
            placement->scale = v[0];
        else
            return FAIL(error, STATUS_USAGE,
                        "expected position=X,Y,Z, turn=DEGREES or scale=FACTOR");
    }
    return true;
}

bool model_option_check(const char *text, Error *error)
{
    return parse_placement(text, &(Placement){0}, error);
}

static bool name_unnamed(Scene *scene, ItemKind kind, size_t count, const char *name)
{
    return count != 1 || scene_item_name(scene, kind, 0)[0] ||
           scene_name_item(scene, kind, 0, name);
}

// `first_material` is where its materials will be.
static bool note_model(Scene *scene, const char *path, const Settings *settings,
                       size_t first_material, Models *models)
{
    const Transform z_to_y = {.x = {1, 0, 0}, .y = {0, 0, -1}, .z = {0, 1, 0}};
    if (settings->z_up)
        scene_move(scene, &z_to_y);
    Model model = {.first_material = first_material,
                   .end_material = first_material + scene->materials.count};
    text_copy(model.name, sizeof model.name, path ? path_name(path) : "");
    for (int pass = path_has_extension(model.name, "gz") ? 2 : 1; pass && strrchr(model.name, '.');
         pass--)
        *strrchr(model.name, '.') = 0;
    return name_unnamed(scene, ITEM_OBJECT, scene->objects.count, model.name) &&
           name_unnamed(scene, ITEM_MATERIAL, scene->materials.count, model.name) &&
           LIST_PUSH(*models, model);
}

static bool find_footprint(const Scene *scene, Bounds *bounds)
{
    SceneSummary summary;
    if (!scene_summarize(scene, &summary))
        return false;
    *bounds = summary.bounds;
    return scene_find_ground(scene, summary.bounds, &bounds->low.y);
}

// To the right of the scene, on the same floor.
static bool move_into_row(const Scene *scene, Scene *other)
{
    Bounds row, own;
    if (!find_footprint(scene, &row) || !find_footprint(other, &own))
        return false;
    if (bounds_is_empty(row) || bounds_is_empty(own))
        return true;
    Transform move = TRANSFORM_IDENTITY;
    move.origin =
        (Vec3){row.high.x - own.low.x + 2 * ROW_GAP * fmin(bounds_radius(row), bounds_radius(own)),
               row.low.y - own.low.y, bounds_center(row).z - bounds_center(own).z};
    scene_move(other, &move);
    return true;
}

static bool place(const Scene *scene, Scene *other, Placement placement, bool in_a_row)
{
    Transform turn = turn_about(vec3_all(0), placement.degrees / 360), move = TRANSFORM_IDENTITY;
    move.origin = placement.position;
    scene_scale(other, placement.scale);
    scene_move(other, &turn);
    if (in_a_row && !move_into_row(scene, other))
        return false;
    scene_move(other, &move);
    return true;
}

static bool add_model(Scene *scene, const char *text, const Settings *settings, Models *models,
                      Error *error)
{
    char path[PATH_MAX];
    text_copy(path, MIN_OF(path_length(text) + 1, sizeof path), text);
    ImportOptions options = settings->import;
    options.scene = options.variant = options.animation = NULL;
    Placement placement;
    if (!parse_placement(text, &placement, error))
        return false;
    Scene *other = import_scene(path, &options, error);
    if (!other)
        return false;
    if (other->animation_seconds > 0 && settings_play_animation(settings))
        notifier_warn(&options.notifier, "%s: only the first model's animation plays", path);
    scene->content_hash = XXH3_64bits_withSeed(&placement, sizeof placement,
                                               3 * scene->content_hash + other->content_hash);
    bool ok = note_model(other, path, settings, scene->materials.count, models) &&
              place(scene, other, placement, settings->in_a_row) && scene_append(scene, other);
    scene_destroy(other);
    return ok || FAIL_MEMORY(error);
}

bool models_set_up(Scene *scene, const char *path, const Settings *settings, Models *models,
                   Error *error)
{
    *models = (Models){0};
    if (!note_model(scene, path, settings, 0, models))
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < settings->models.count; i++)
        if (!add_model(scene, settings->models.items[i], settings, models, error))
            return false;
    return true;
}
