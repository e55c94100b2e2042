#include "api/handles.h"

static bool make_request(const TesseraSceneOptions *given, StageRequest *request, Error *error)
{
    TesseraSceneOptions options;
    if (!COPY_OPTIONS(TesseraSceneOptions, &options, given, error))
        return false;
    request->import =
        (ImportOptions){.notifier = {options.warn, options.context}, .confine = options.confine};
    request->environment_path = options.environment_path;
    request->lighting = options.environment_path    ? LIGHTING_FILE
                        : options.environment_color ? LIGHTING_COLOR
                                                    : LIGHTING_DEFAULT;
    if (!options.environment_color)
        return true;
    request->environment_color = vec3_load(options.environment_color);
    for (int i = 0; i < 3; i++)
        if (!boundary_check("environment_color", options.environment_color[i], 0, LARGEST_VALUE,
                            error))
            return false;
    return !options.environment_path ||
           FAIL(error, STATUS_USAGE, "give an environment's path or its colour, not both");
}

static TesseraScene *open_scene(StageRequest request, const TesseraSceneOptions *options,
                                TesseraError *error)
{
    Error own;
    TesseraScene *scene = NEW(TesseraScene);
    bool ok = (scene || FAIL_MEMORY(&own)) && make_request(options, &request, &own) &&
              stage_load(&scene->stage, &request, &own);
    if (boundary_report(ok, &own, error))
        return scene;
    tessera_scene_destroy(scene);
    return NULL;
}

TesseraScene *tessera_scene_load(const char *path, const TesseraSceneOptions *options,
                                 TesseraError *error)
{
    return open_scene((StageRequest){.scene_path = path}, options, error);
}

TesseraScene *tessera_scene_create(const TesseraSceneOptions *options, TesseraError *error)
{
    return open_scene((StageRequest){.starts_empty = true}, options, error);
}

void tessera_scene_destroy(TesseraScene *scene)
{
    if (scene)
        stage_free(&scene->stage);
    free(scene);
}
