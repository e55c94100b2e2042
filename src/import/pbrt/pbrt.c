// pbrt-v4 scenes, after the format's description at pbrt.org: files, blocks and instances.
#include "import/pbrt/pbrt.h"

#define MOST_NESTED_FILES 32
#define LEAST_FILE_BYTES 4096 // What a file counts as, so that tiny ones cannot multiply for long.

static bool read_text(Pbrt *pbrt, ByteView content);

static bool save_state(Pbrt *pbrt)
{
    pbrt->state.line = pbrt->statement->line;
    return pbrt_check_limit(pbrt, LIMIT_DEPTH, (double)pbrt->saved.count + 1) &&
           pbrt_check_memory(pbrt, LIST_PUSH(pbrt->saved, pbrt->state));
}

static bool restore_state(Pbrt *pbrt)
{
    if (!pbrt->saved.count)
        return PBRT_FAIL(pbrt, "%.*s ends nothing", WORD_TEXT(pbrt->statement->keyword));
    pbrt->state = pbrt->saved.items[--pbrt->saved.count];
    return true;
}

// What an imported file does to the state stays its own.
static bool include_file(Pbrt *pbrt) // NOLINT(misc-no-recursion): MOST_NESTED_FILES bounds it
{
    Statement *statement = pbrt->statement;
    const char *name = statement_text(statement);
    PbrtState before = pbrt->state;
    Buffer content;
    if (pbrt->depth == MOST_NESTED_FILES)
        return PBRT_FAIL(pbrt, "files are nested %d deep; does one include itself?",
                         MOST_NESTED_FILES);
    if (!pbrt_read_file(pbrt, name, false, &content))
        return false;
    pbrt->bytes += MAX_OF(content.size, LEAST_FILE_BYTES);
    bool ok = pbrt_check_limit(pbrt, LIMIT_FILE_BYTES, (double)pbrt->bytes);
    pbrt->depth++;
    if (ok && !read_text(pbrt, buffer_view(&content))) {
        if (pbrt->bytes) // Only the innermost file is named.
            error_locate(pbrt->importer->error, "%.300s", name);
        pbrt->bytes = 0;
        statement->has_failed = true;
    }
    pbrt->depth--;
    buffer_free(&content);
    if (word_is(statement->keyword, "import"))
        pbrt->state = before;
    return !statement->has_failed;
}

static bool begin_object(Pbrt *pbrt)
{
    const char *name = statement_text(pbrt->statement);
    if (pbrt->is_in_object)
        return PBRT_FAIL(pbrt, "an object cannot be defined within another");
    pbrt->is_in_object = true;
    return save_state(pbrt) && pbrt_define(pbrt, NAME_OBJECT, name, pbrt->objects.count) &&
           pbrt_check_memory(pbrt,
                             LIST_PUSH(pbrt->objects, (PbrtObject){.first = pbrt->parts.count}));
}

static bool end_object(Pbrt *pbrt)
{
    if (!pbrt->is_in_object)
        return PBRT_FAIL(pbrt, "ObjectEnd ends nothing");
    pbrt->is_in_object = false;
    pbrt->objects.items[pbrt->objects.count - 1].end = pbrt->parts.count;
    return restore_state(pbrt);
}

static bool place_instance(Pbrt *pbrt)
{
    const char *name = statement_text(pbrt->statement);
    uint32_t index = pbrt_require(pbrt, NAME_OBJECT, name);
    if (index == NO_INDEX)
        return false;
    if (pbrt->is_in_object)
        return PBRT_FAIL(pbrt, "an object cannot hold an instance");
    PbrtObject object = pbrt->objects.items[index];
    for (size_t i = object.first; i < object.end; i++) {
        PbrtPlacement part = pbrt->parts.items[i];
        for (int end = 0; end < 2; end++)
            part.transform.at[end] =
                transform_compose(&pbrt->state.transform.at[end], &part.transform.at[end]);
        if (!pbrt_place(pbrt, part, name))
            return false;
    }
    return true;
}

static bool use_named_material(Pbrt *pbrt)
{
    pbrt->state.material = pbrt_require(pbrt, NAME_MATERIAL, statement_text(pbrt->statement));
    return pbrt->state.material != NO_INDEX;
}

static bool reverse_orientation(Pbrt *pbrt)
{
    pbrt->state.is_reversed = !pbrt->state.is_reversed;
    return true;
}

static bool skip_attribute(Pbrt *pbrt)
{
    const char *target = statement_text(pbrt->statement);
    bool ok = statement_parameters(pbrt->statement);
    pbrt_leave_out_unused(pbrt, target);
    return ok;
}

static bool skip_global_option(Pbrt *pbrt)
{
    return statement_parameters(pbrt->statement);
}

static bool end_world(Pbrt *pbrt)
{
    pbrt_approximate(pbrt, "a scene for pbrt-v3, which `pbrt --upgrade` converts");
    return true;
}

typedef enum { ANYWHERE, BEFORE_WORLD, IN_WORLD } Place;

static const struct {
    const char *keyword;
    bool (*read)(Pbrt *pbrt);
    Place place;
} directives[] = {
    {"shape", pbrt_read_shape, IN_WORLD},
    {"attributebegin", save_state, ANYWHERE},
    {"attributeend", restore_state, ANYWHERE},
    {"transformbegin", save_state, ANYWHERE},
    {"transformend", restore_state, ANYWHERE},
    {"objectinstance", place_instance, IN_WORLD},
    {"objectbegin", begin_object, IN_WORLD},
    {"objectend", end_object, IN_WORLD},
    {"namedmaterial", use_named_material, IN_WORLD},
    {"material", pbrt_read_material, IN_WORLD},
    {"makenamedmaterial", pbrt_read_named_material, IN_WORLD},
    {"texture", pbrt_read_texture, IN_WORLD},
    {"lightsource", pbrt_read_light, IN_WORLD},
    {"arealightsource", pbrt_read_area_light, IN_WORLD},
    {"makenamedmedium", pbrt_read_medium, ANYWHERE},
    {"mediuminterface", pbrt_read_medium_interface, ANYWHERE},
    {"reverseorientation", reverse_orientation, ANYWHERE},
    {"colorspace", pbrt_read_color_space, ANYWHERE},
    {"include", include_file, ANYWHERE},
    {"import", include_file, ANYWHERE},
    {"attribute", skip_attribute, ANYWHERE},
    {"option", skip_global_option, ANYWHERE},
    {"camera", pbrt_read_camera, BEFORE_WORLD},
    {"film", pbrt_read_option, BEFORE_WORLD},
    {"sampler", pbrt_read_option, BEFORE_WORLD},
    {"integrator", pbrt_read_option, BEFORE_WORLD},
    {"pixelfilter", pbrt_read_option, BEFORE_WORLD},
    {"accelerator", pbrt_read_option, BEFORE_WORLD},
    {"worldbegin", pbrt_begin_world, BEFORE_WORLD},
    {"worldend", end_world, IN_WORLD},
};

static bool read_statement(Pbrt *pbrt)
{
    Word keyword = pbrt->statement->keyword;
    if (pbrt_read_transform(pbrt))
        return true;
    for (size_t i = 0; i < COUNT_OF(directives); i++) {
        if (!word_is(keyword, directives[i].keyword))
            continue;
        if (directives[i].place == (pbrt->is_in_world ? BEFORE_WORLD : IN_WORLD))
            return PBRT_FAIL(pbrt, "%.*s must come %s WorldBegin", WORD_TEXT(keyword),
                             pbrt->is_in_world ? "before" : "after");
        return directives[i].read(pbrt);
    }
    return PBRT_FAIL(pbrt, "expected a statement of pbrt-v4, not %.*s", WORD_TEXT(keyword));
}

static bool finish(Pbrt *pbrt)
{
    if (!pbrt->is_in_world)
        return PBRT_FAIL(pbrt, "the file ends before WorldBegin; it may be only a part of a scene");
    if (pbrt->saved.count) {
        pbrt->statement->line = pbrt->saved.items[pbrt->saved.count - 1].line;
        return PBRT_FAIL(pbrt, "this block never ends; the file may be cut short");
    }
    if (pbrt->is_in_object)
        return PBRT_FAIL(pbrt, "an ObjectBegin has no ObjectEnd");
    pbrt->scene->authored_materials = pbrt->scene->materials.count;
    return pbrt_add_camera_medium(pbrt);
}

static bool read_text(Pbrt *pbrt, ByteView content) // NOLINT(misc-no-recursion)
{
    Buffer text;
    if (!content.size)
        return true;
    if (!text_to_utf8(content, &text, pbrt->importer->error))
        return false;
    Statement statement = {
        .lines = lines_start((ByteView){(const uint8_t *)buffer_text(&text), text.size},
                             pbrt->importer->error)};
    Statement *outer = pbrt->statement;
    pbrt->statement = &statement;
    if (!outer)
        pbrt_add_default_material(pbrt);
    while (statement_next(&statement) && read_statement(pbrt)) {
    }
    if (!outer && !statement.has_failed)
        finish(pbrt);
    pbrt->statement = outer;
    statement_free(&statement);
    buffer_free(&text);
    return !statement.has_failed;
}

static void free_reader(Pbrt *pbrt)
{
    for (int kind = 0; kind < NAME_KINDS; kind++)
        json_decref(pbrt->names[kind]);
    for (size_t i = 0; i < pbrt->maps.count; i++)
        texture_image_free(&pbrt->maps.items[i].image);
    for (size_t i = 0; i < pbrt->materials.count; i++)
        free(pbrt->materials.items[i].name);
    free(pbrt->saved.items);
    free(pbrt->systems.items);
    free(pbrt->maps.items);
    free(pbrt->textures.items);
    free(pbrt->materials.items);
    free(pbrt->media.items);
    free(pbrt->parts.items);
    free(pbrt->objects.items);
    index_map_free(&pbrt->made);
}

bool import_pbrt(const Importer *importer)
{
    const PbrtTransform identity = {{TRANSFORM_IDENTITY, TRANSFORM_IDENTITY}};
    Pbrt pbrt = {.importer = importer,
                 .scene = importer->scene,
                 .state = {.transform = identity,
                           .is_active = {true, true},
                           .to_rec709 = TRANSFORM_IDENTITY},
                 .camera = {.to_world = identity, .fov_degrees = 90, .shutter = {0, 1}, .iso = 100},
                 .root = TRANSFORM_IDENTITY,
                 .times = {0, 1}};
    importer->scene->preferences = (ScenePreferences){.width = 1280,
                                                      .height = 720,
                                                      .samples = 16,
                                                      .has_bounces = true,
                                                      .bounces = 5,
                                                      .filter = FILTER_GAUSSIAN,
                                                      .filter_radius = 1.5};
    bool ok = true;
    for (int kind = 0; kind < NAME_KINDS; kind++) {
        pbrt.names[kind] = json_object();
        ok = ok && (pbrt.names[kind] || FAIL_MEMORY(importer->error));
    }
    ok = ok && read_text(&pbrt, importer->content);
    free_reader(&pbrt);
    return ok;
}
