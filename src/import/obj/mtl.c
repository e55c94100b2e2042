// From MTL's Phong model and its PBR keys to glTF's, mostly as Blender reads them.
#include "import/obj/mtl.h"

#include "shared/exact_math.h"

// A material as the file has it so far.
typedef struct {
    Material material;
    float blender_exponent; // That stands for no roughness. Zero if Blender did not write the file.
    float ambient[3];
    float specular[3], filter[3];
    float exponent, roughness, opacity; // These and `specular` are negative if not given.
    bool has_filter;
    float transparency, illumination, anisotropy_turns;
} Draft;

static Draft draft_start(float blender_exponent)
{
    return (Draft){.material = importer_plain_material(false),
                   .blender_exponent = blender_exponent,
                   .ambient = {1, 1, 1},
                   .specular = {-1},
                   .filter = {1, 1, 1},
                   .exponent = -1,
                   .roughness = -1,
                   .opacity = -1,
                   .illumination = 2};
}

static bool has_map(const Material *material, int slot)
{
    return material->texture_mask >> slot & 1;
}

static void set_all(float color[3], float value)
{
    color[0] = color[1] = color[2] = value;
}

static float draft_roughness(const Draft *draft)
{
    if (has_map(&draft->material, SLOT_ROUGHNESS))
        return 1;
    if (draft->roughness >= 0)
        return draft->roughness;
    if (draft->blender_exponent > 0 && draft->exponent >= 0)
        return max_of(1 - square_root(draft->exponent / draft->blender_exponent), 0);
    if (draft->exponent >= 1000)
        return 0;
    // Walter et al. (2007) match a Phong exponent with alpha = sqrt(2 / (n + 2)).
    if (draft->exponent >= 0)
        return square_root(square_root(2 / (draft->exponent + 2)));
    return draft->material.values.roughness;
}

static float draft_alpha(const Draft *draft)
{
    if (has_map(&draft->material, SLOT_ALPHA))
        return 1;
    if (draft->opacity >= 0)
        return draft->opacity;
    // Tr 1 would hide the surface altogether, so it comes from a program that means opacity by it.
    return draft->transparency < 1 ? 1 - draft->transparency : 1;
}

static void finish_specular(Draft *draft, int illumination)
{
    MaterialValues *values = &draft->material.values;
    if (illumination < 2 && draft->roughness < 0) { // The models without highlights.
        values->specular = 0;
        return;
    }
    // Blender says that a material reflects where it is metallic, and puts how much into Ka.
    if (draft->blender_exponent > 0 && (illumination == 3 || illumination == 6) &&
        draft->roughness < 0)
        values->metallic = draft->ambient[0];
    if (draft->specular[0] < 0 || has_map(&draft->material, SLOT_SPECULAR_COLOR))
        return;
    float strongest = max_of(max_of(draft->specular[0], draft->specular[1]), draft->specular[2]);
    bool is_mirror = (illumination == 3 || illumination == 5) && draft->roughness < 0 &&
                     strongest > 0 && draft->blender_exponent == 0;
    if (is_mirror) {
        values->ior = 0;
        values->specular = 1;
        memcpy(values->specular_color, draft->specular, sizeof draft->specular);
        return;
    }
    values->specular = min_of(2 * strongest, 1);
    for (int c = 0; strongest > 0 && c < 3; c++)
        values->specular_color[c] = draft->specular[c] / strongest;
}

// A map replaces its colour or value, as exporters leave any in its place.
static Material draft_finish(Draft *draft)
{
    Material *material = &draft->material;
    MaterialValues *values = &material->values;
    int illumination = (int)draft->illumination;
    bool is_blender = draft->blender_exponent > 0;
    bool is_glass = !is_blender && (illumination == 6 || illumination == 7);
    if (values->ior <= 1) // Many programs write 0 or 1 for "not set".
        values->ior = 1.5f;
    values->roughness = draft_roughness(draft);
    if (is_glass) {
        memcpy(values->base_color, draft->filter, sizeof draft->filter);
        values->transmission = 1;
        material->flags |= MATERIAL_SOLID;
    } else {
        finish_specular(draft, illumination);
        if (is_blender && draft->has_filter) // There it is the share that is transmitted.
            values->transmission = (draft->filter[0] + draft->filter[1] + draft->filter[2]) / 3;
        if (values->transmission > 0)
            material->flags |= MATERIAL_SOLID;
        values->alpha = draft_alpha(draft);
        if (values->alpha < 1 || has_map(material, SLOT_ALPHA))
            material->flags |= MATERIAL_ALPHA_BLEND;
    }
    if (has_map(material, SLOT_BASE_COLOR))
        set_all(values->base_color, 1);
    if (has_map(material, SLOT_EMISSION) && !material_emits(material))
        set_all(values->emission, 1);
    if (has_map(material, SLOT_SHEEN_COLOR))
        set_all(values->sheen_color, 1);
    if (has_map(material, SLOT_METALLIC))
        values->metallic = 1;
    values->sheen_roughness = 0.5f;
    SineCosine turn = sine_cosine_of_turns(draft->anisotropy_turns);
    values->anisotropy_direction[0] = turn.cosine;
    values->anisotropy_direction[1] = turn.sine;
    return *material;
}

// One number stands for all of `count`.
static bool read_values(Lines *lines, float *values, size_t count, float most)
{
    Lines ahead = *lines;
    Word first = lines_word(&ahead);
    if (!first.length || word_is(first, "spectral"))
        return true;
    if (word_is(first, "xyz") || word_is(first, "-halo"))
        *lines = ahead;
    double numbers[3];
    size_t found = lines_numbers(lines, numbers, 1, count, false);
    for (size_t i = 0; found && i < count; i++) {
        float value = (float)numbers[found == count ? i : 0];
        values[i] = value < 0x1p-60f ? 0 : min_of(value, most);
    }
    return found;
}

static bool read_statement(MtlSet *set, const char *path, Lines *lines, Word key, Draft *draft)
{
    MaterialValues *values = &draft->material.values;
    const struct {
        const char *key;
        float *values;
        size_t count;
        float most;
    } numbers[] = {{.key = "kd", .values = values->base_color, .count = 3, .most = 1},
                   {.key = "ka", .values = draft->ambient, .count = 3, .most = 1},
                   {.key = "ks", .values = draft->specular, .count = 3, .most = 1},
                   {.key = "ke", .values = values->emission, .count = 3, .most = 1e30f},
                   {.key = "tf", .values = draft->filter, .count = 3, .most = 1},
                   {.key = "kt", .values = draft->filter, .count = 3, .most = 1},
                   {.key = "ns", .values = &draft->exponent, .count = 1, .most = 1e9f},
                   {.key = "ni", .values = &values->ior, .count = 1, .most = 100},
                   {.key = "d", .values = &draft->opacity, .count = 1, .most = 1},
                   {.key = "tr", .values = &draft->transparency, .count = 1, .most = 1},
                   {.key = "illum", .values = &draft->illumination, .count = 1, .most = 100},
                   {.key = "pr", .values = &draft->roughness, .count = 1, .most = 1},
                   {.key = "pm", .values = &values->metallic, .count = 1, .most = 1},
                   {.key = "ps", .values = values->sheen_color, .count = 3, .most = 1},
                   {.key = "pc", .values = &values->coat, .count = 1, .most = 1},
                   {.key = "pcr", .values = &values->coat_roughness, .count = 1, .most = 1},
                   {.key = "aniso", .values = &values->anisotropy, .count = 1, .most = 1},
                   {.key = "anisor", .values = &draft->anisotropy_turns, .count = 1, .most = 1}};
    static const struct {
        const char *key;
        int slot;
        MapUse use;
    } maps[] = {{.key = "map_kd", .slot = SLOT_BASE_COLOR, .use = MAP_AS_IT_IS},
                {.key = "map_ks", .slot = SLOT_SPECULAR_COLOR, .use = MAP_AS_IT_IS},
                {.key = "map_ke", .slot = SLOT_EMISSION, .use = MAP_AS_IT_IS},
                {.key = "map_ns", .slot = SLOT_ROUGHNESS, .use = MAP_AS_IT_IS},
                {.key = "map_pr", .slot = SLOT_ROUGHNESS, .use = MAP_AS_IT_IS},
                {.key = "map_pm", .slot = SLOT_METALLIC, .use = MAP_AS_IT_IS},
                {.key = "map_ps", .slot = SLOT_SHEEN_COLOR, .use = MAP_AS_IT_IS},
                {.key = "map_d", .slot = SLOT_ALPHA, .use = MAP_OPACITY},
                {.key = "norm", .slot = SLOT_NORMAL, .use = MAP_AS_IT_IS},
                {.key = "bump", .slot = SLOT_NORMAL, .use = MAP_BUMP},
                {.key = "map_bump", .slot = SLOT_NORMAL, .use = MAP_BUMP}};
    draft->has_filter |= word_is(key, "tf");
    if (word_is(key, "ka") && draft->blender_exponent == 0)
        return true;
    if (draft->blender_exponent > 0 && (word_is(key, "map_refl") || word_is(key, "refl")))
        key = word_from("map_pm");
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (word_is(key, numbers[i].key))
            return read_values(lines, numbers[i].values, numbers[i].count, numbers[i].most);
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        if (word_is(key, maps[i].key))
            return mtl_read_map(set, path, lines, maps[i].slot, maps[i].use, &draft->material);
    if (word_is(key, "disp"))
        importer_leave_out(set->importer, "displacement maps");
    return true;
}

// Of two materials with one name, the later counts.
static bool add_material(MtlSet *set, Word name, Draft *draft, Error *error)
{
    Scene *scene = set->importer->scene;
    scene->authored_materials++;
    if (!name_table_set(set->material_indices, name, scene->materials.count))
        return FAIL_MEMORY(error);
    if (!importer_name_items(set->importer, ITEM_MATERIAL, scene->materials.count, 1, name))
        return FAIL_MEMORY(error);
    return LIST_PUSH(scene->materials, draft_finish(draft)) || FAIL_MEMORY(error);
}

// Blender starts with "# Blender 4.2.0 MTL File" or, before version 3.3, "# Blender MTL File". Its
// scale for Ns went to 900 before version 3.0, and to 1000 since.
static float find_blender_exponent(Lines lines)
{
    lines.comments = false;
    if (!word_is(lines_any_word(&lines), "#") || !word_is(lines_word(&lines), "blender"))
        return 0;
    if (!word_is(lines_word(&lines), "mtl"))
        return 1000;
    // Only the values tell the two older kinds apart: that of the default roughness, or one too
    // high.
    while (lines_next(&lines)) {
        double exponent;
        if (word_is(lines_word(&lines), "ns") && word_to_number(lines_word(&lines), &exponent) &&
            (exponent > 900.5 || exponent == 250))
            return 1000;
    }
    return 900;
}

static bool read_materials(MtlSet *set, const char *path, Lines *lines)
{
    float blender_exponent = find_blender_exponent(*lines);
    Draft draft = draft_start(blender_exponent);
    Word name = {0}; // No text before the first material.
    do {
        Word key = lines_word(lines);
        if (word_is(key, "newmtl")) {
            if (name.text && !add_material(set, name, &draft, lines->error))
                return false;
            name = lines_rest(lines);
            draft = draft_start(blender_exponent);
        } else if (name.text && !read_statement(set, path, lines, key, &draft)) {
            return false;
        }
    } while (lines_next(lines));
    return name.text ? add_material(set, name, &draft, lines->error) : true;
}

bool mtl_read_text(MtlSet *set, const char *path, ByteView content, Error *error)
{
    Buffer text;
    if (!text_to_utf8(content, &text, error))
        return false;
    Lines lines = lines_start(buffer_view(&text), error);
    lines.continuing = true;
    lines.comments = true;
    bool ok = read_materials(set, path, &lines);
    buffer_free(&text);
    return ok;
}

// Each file is read once, however often it is named.
static bool read_once(MtlSet *set, const char *path, ByteView content, Error *error)
{
    if (name_table_find(set->libraries, word_from(path)) != NO_INDEX)
        return true;
    if (!name_table_set(set->libraries, word_from(path), 0))
        return FAIL_MEMORY(error);
    return mtl_read_text(set, path, content, error) || FAIL_AT(error, "%s", path);
}

// STATUS_SYSTEM means that it is missing.
static bool read_library(MtlSet *set, Word word, Error *error)
{
    char *name = strndup(word.text, word.length);
    if (!name)
        return FAIL_MEMORY(error);
    char *path = NULL;
    Buffer content;
    bool ok =
        importer_read_external(set->importer, set->importer->path, name, &content, &path, error);
    if (ok)
        ok = read_once(set, path, buffer_view(&content), error);
    buffer_free(&content);
    free(name);
    free(path);
    return ok;
}

static void warn_of_missing(const MtlSet *set, const Lines *lines, const Error *cause)
{
    importer_warn(set->importer, "line %zu: %s; going on without it", lines->line, cause->message);
}

static bool fail_at_line(const Lines *lines, const Error *cause)
{
    *lines->error = *cause;
    return FAIL_AT(lines->error, "line %zu", lines->line);
}

static bool ends_with_mtl(Word name)
{
    return name.length > 4 &&
           word_is((Word){.text = name.text + name.length - 4, .length = 4}, ".mtl");
}

// Spaces may be within one name or between several.
bool mtl_read_libraries(MtlSet *set, Lines *lines)
{
    Word all = lines_rest(lines);
    if (!all.length)
        return true;
    Error whole;
    if (read_library(set, all, &whole))
        return true;
    if (whole.status != STATUS_SYSTEM)
        return fail_at_line(lines, &whole);
    Lines names =
        lines_start((ByteView){.data = (const uint8_t *)all.text, .size = all.length}, NULL);
    bool found = false;
    for (Word name = lines_word(&names); name.length && name.length < all.length;
         name = lines_word(&names)) {
        Error part;
        if (read_library(set, name, &part))
            found = true;
        else if (part.status != STATUS_SYSTEM)
            return fail_at_line(lines, &part);
        else if (ends_with_mtl(name) && (found || names.at < names.end))
            warn_of_missing(set, lines, &part);
    }
    if (!found)
        warn_of_missing(set, lines, &whole);
    return true;
}

bool mtl_set_init(MtlSet *set, const Importer *importer)
{
    *set = (MtlSet){.importer = importer,
                    .material_indices = json_object(),
                    .image_indices = json_object(),
                    .libraries = json_object()};
    return (set->material_indices && set->image_indices && set->libraries) ||
           FAIL_MEMORY(importer->error);
}

void mtl_set_free(MtlSet *set)
{
    json_decref(set->material_indices);
    json_decref(set->image_indices);
    json_decref(set->libraries);
    for (size_t i = 0; i < set->images.count; i++) {
        buffer_free(&set->images.items[i].owned);
        free(set->map_files.items[i].name);
    }
    free(set->images.items);
    free(set->map_files.items);
}
