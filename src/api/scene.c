// Opening, posing and destroying scenes.
#include "api/handles.h"
#include "scene/animation.h"
#include "scene/share.h"

static bool read_fields(const TesseraSceneOptions *given, TesseraOptions *options, Error *error)
{
    TesseraSceneOptions fields;
    *options = public_options_view(NULL);
    if (!COPY_OPTIONS(TesseraSceneOptions, &fields, given, error))
        return false;
    options->warnings =
        (PublicWarnings){.warn = fields.warn, .context = fields.context, .terms = TERMS_OF_FIELDS};
    options->settings.import.confine = fields.confine;
    Lighting *lighting = &options->settings.lighting;
    if (fields.environment_path)
        *lighting = (Lighting){.kind = LIGHTING_FILE, .path = fields.environment_path};
    if (!fields.environment_color)
        return true;
    *lighting = (Lighting){.kind = LIGHTING_COLOR, .color = vec3_load(fields.environment_color)};
    for (int i = 0; i < 3; i++)
        if (!boundary_check("environment_color", fields.environment_color[i], 0, LARGEST_VALUE,
                            error))
            return false;
    return !fields.environment_path ||
           FAIL(error, STATUS_USAGE, "give an environment's path or its colour, not both");
}

static TesseraScene *open_scene(const char *path, bool is_empty, TesseraOptions options,
                                TesseraError *error)
{
    Error own;
    Notifier notifier = boundary_notifier(&options.warnings);
    TesseraScene *scene = NEW(TesseraScene);
    bool ok;
    if (!scene)
        ok = FAIL_MEMORY(&own);
    else if (is_empty)
        ok = loaded_scene_create_empty(&scene->loaded, &options.settings, &own);
    else
        ok = loaded_scene_read(&scene->loaded, path, &options.settings, notifier, &own);
    if (boundary_report_in(options.warnings.terms, ok, &own, error))
        return scene;
    tessera_scene_destroy(scene);
    return NULL;
}

static TesseraScene *open_with_fields(const char *path, bool is_empty,
                                      const TesseraSceneOptions *fields, TesseraError *error)
{
    Error own;
    TesseraOptions options;
    if (!boundary_report(read_fields(fields, &options, &own), &own, error))
        return NULL;
    return open_scene(path, is_empty, options, error);
}

TesseraScene *tessera_scene_load(const char *path, const TesseraSceneOptions *options,
                                 TesseraError *error)
{
    return open_with_fields(path, false, options, error);
}

TesseraScene *tessera_scene_create(const TesseraSceneOptions *options, TesseraError *error)
{
    return open_with_fields(NULL, true, options, error);
}

TesseraScene *tessera_scene_open(const char *path, const TesseraOptions *options,
                                 TesseraError *error)
{
    return open_scene(path, false, public_options_view(options), error);
}

TesseraScene *tessera_scene_open_empty(const TesseraOptions *options, TesseraError *error)
{
    return open_scene(NULL, true, public_options_view(options), error);
}

static bool pose(TesseraScene *scene, double seconds, Error *error)
{
    if (!NEED(scene, error) || !boundary_check("seconds", seconds, -1e9, 1e9, error))
        return false;
    Scene *content = public_scene_content(scene);
    if (!scene_pose(content, seconds, error))
        return false;
    content->is_edited = true;
    return scene_seal(content) || FAIL_MEMORY(error);
}

bool tessera_scene_pose(TesseraScene *scene, double seconds, TesseraError *error)
{
    Error own;
    return boundary_report(pose(scene, seconds, &own), &own, error);
}

void tessera_scene_destroy(TesseraScene *scene)
{
    if (scene)
        loaded_scene_free(&scene->loaded);
    free(scene);
}
