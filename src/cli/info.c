// tessera info
#include <inttypes.h>

#include "base/text.h"
#include "cli/cli.h"
#include "cli/command.h"

typedef struct {
    const Scene *scene;
    SceneSummary summary;
    size_t lights; // Punctual ones, and materials that emit.
    DeviceMemory memory;
} Facts;

static bool gather(Facts *facts, const LoadedScene *loaded, Error *error)
{
    const Scene *scene = loaded->scene;
    *facts = (Facts){.scene = scene, .summary = loaded->summary, .lights = scene->lights.count};
    for (size_t i = 0; i < scene->materials.count; i++)
        facts->lights += material_emits(&scene->materials.items[i]);
    if (bounds_is_empty(facts->summary.bounds))
        facts->summary.bounds = (Bounds){{0, 0, 0}, {0, 0, 0}};
    return loaded_scene_measure(loaded, &facts->memory, error);
}

static json_t *names_to_json(const Names *names)
{
    json_t *array = json_array();
    for (size_t i = 0; i < names->count; i++)
        array = json_appended(array, text_to_json(names->items[i]));
    return array;
}

// So that it cannot pass for a line of ours.
static void write_name(const char *name, Buffer *output)
{
    for (const char *at = name; *at; at++)
        buffer_append(output, *at == '\n' ? "?" : at, 1);
}

static void write_choice(size_t index, const char *name, const char *ending, Buffer *output)
{
    buffer_printf(output, "  %-10zu \"", index);
    write_name(name, output);
    buffer_printf(output, "\"%s\n", ending);
}

static void write_choices(const char *title, const Names *names, size_t least, Buffer *output)
{
    if (names->count >= least)
        buffer_printf(output, "%-12s %zu\n", title, names->count);
    for (size_t i = 0; names->count >= least && i < names->count; i++)
        write_choice(i, names->items[i], "", output);
}

static json_t *facts_to_json(const Facts *facts)
{
    const Scene *scene = facts->scene;
    Vec3 low = facts->summary.bounds.low, high = facts->summary.bounds.high;
    json_t *cameras = json_array();
    for (size_t i = 0; i < scene->cameras.count; i++)
        cameras = json_appended(cameras, text_to_json(scene->cameras.items[i].name));
    // clang-format off
    return json_pack("{sI,sI,sI,sI,sI,sI,sI,sI,sI,so,s{s[fff],s[fff]},s{sI,sI},so,so,so,sf,so}",
        "triangles", (json_int_t)facts->summary.triangles,
        "meshes", (json_int_t)scene->meshes.count,
        "instances", (json_int_t)scene->objects.count,
        "materials", (json_int_t)scene->authored_materials,
        "images", (json_int_t)scene->images.count,
        "lights", (json_int_t)facts->lights,
        "punctual_lights", (json_int_t)scene->lights.count,
        "emissive_triangles", (json_int_t)facts->summary.emissive_triangles,
        "cameras", (json_int_t)scene->cameras.count,
        "camera_names", cameras,
        "bounds", "low", low.x, low.y, low.z, "high", high.x, high.y, high.z,
        "memory_bytes", "gpu", (json_int_t)facts->memory.gpu_bytes,
                        "cpu", (json_int_t)facts->memory.cpu_bytes,
        "scene_names", names_to_json(&scene->scene_names),
        "variant_names", names_to_json(&scene->variant_names),
        "animation_names", names_to_json(&scene->animation_names),
        "animation_seconds", scene->animation_seconds,
        "unsupported", names_to_json(&scene->unsupported));
    // clang-format on
}

static void write_facts(const Facts *facts, Buffer *output)
{
    const Scene *scene = facts->scene;
    Vec3 low = facts->summary.bounds.low, high = facts->summary.bounds.high;
    buffer_printf(output, "triangles    %" PRIu64 ", in %zu instances of %zu meshes\n",
                  facts->summary.triangles, scene->objects.count, scene->meshes.count);
    buffer_printf(output, "materials    %zu, with %zu images\n", scene->authored_materials,
                  scene->images.count);
    buffer_printf(output,
                  "lights       %zu: %zu punctual, and %zu emissive materials on %" PRIu64
                  " triangles\n",
                  facts->lights, scene->lights.count, facts->lights - scene->lights.count,
                  facts->summary.emissive_triangles);
    buffer_printf(output, "cameras      %zu\n", scene->cameras.count);
    for (size_t i = 0; i < scene->cameras.count; i++)
        write_choice(i, scene->cameras.items[i].name,
                     scene->cameras.items[i].orthographic ? ", orthographic" : ", perspective",
                     output);
    write_choices("scenes", &scene->scene_names, 2, output);
    write_choices("variants", &scene->variant_names, 1, output);
    write_choices("animations", &scene->animation_names, 1, output);
    if (scene->animation_names.count)
        buffer_printf(output, "duration     %g s\n", scene->animation_seconds);
    buffer_printf(output, "bounds       %g,%g,%g to %g,%g,%g\n", low.x, low.y, low.z, high.x,
                  high.y, high.z);
    buffer_printf(output, "memory       %s on a GPU, %s on a CPU\nunsupported ",
                  text_bytes(facts->memory.gpu_bytes).text,
                  text_bytes(facts->memory.cpu_bytes).text);
    for (size_t i = 0; i < scene->unsupported.count; i++) {
        buffer_append_text(output, i ? ", " : " ");
        write_name(scene->unsupported.items[i], output);
    }
    buffer_append_text(output, scene->unsupported.count ? "\n" : " nothing\n");
}

static int run_info(CommandLine *line)
{
    const Settings *settings = &line->settings;
    LoadedScene loaded;
    Facts facts;
    Error error;
    Buffer output = {0};
    bool ok =
        loaded_scene_read(&loaded, command_line_scene(line), settings, cli_notifier(), &error);
    if (ok)
        ok = gather(&facts, &loaded, &error);
    if (ok && settings->json)
        text_append_json(&output, facts_to_json(&facts));
    else if (ok)
        write_facts(&facts, &output);
    loaded_scene_free(&loaded);
    return ok ? cli_print(&output) : cli_fail(&error);
}

const Command info_command = {
    .name = "info",
    .usage = "info SCENE [--json]",
    .summary = "Describe a scene: its contents, the memory it needs, and what is unsupported",
    .examples = "  tessera info room.glb\n"
                "  tessera info room.glb --json\n",
    .user = FOR_INFO,
    .least_arguments = 1,
    .most_arguments = 1,
    .adds_models = true,
    .run = run_info,
};
