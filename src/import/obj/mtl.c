// From MTL's Phong model and its PBR keys to glTF's, mostly as Blender reads them.
#include "import/obj/mtl.h"

#include "shared/exact_math.h"

// A material as the file has it so far.
typedef struct {
    Material material;
    float specular[3], filter[3];
    float exponent, roughness, opacity, transparency, illumination,
        anisotropy_turns; // Negative: not given.
} Draft;

static Draft draft_start(void)
{
    return (Draft){.material = importer_plain_material(false),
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

static void finish_gloss(Draft *draft, int illumination)
{
    MaterialValues *values = &draft->material.values;
    // Walter et al. (2007) match a Phong exponent with alpha = sqrt(2 / (n + 2)).
    values->roughness = has_map(&draft->material, SLOT_ROUGHNESS) ? 1
                        : draft->roughness >= 0                   ? draft->roughness
                        : draft->exponent >= 1000                 ? 0
                        : draft->exponent >= 0 ? square_root(square_root(2 / (draft->exponent + 2)))
                                               : values->roughness;
    float strongest = max_of(max_of(draft->specular[0], draft->specular[1]), draft->specular[2]);
    if (draft->specular[0] < 0 || has_map(&draft->material, SLOT_SPECULAR_COLOR) ||
        (illumination == 6 || illumination == 7))
        return;
    bool is_mirror =
        (illumination == 3 || illumination == 5) && draft->roughness < 0 && strongest > 0;
    values->ior = is_mirror ? 0 : values->ior;
    values->specular = is_mirror ? 1 : min_of(2 * strongest, 1);
    for (int c = 0; strongest > 0 && c < 3; c++)
        values->specular_color[c] = is_mirror ? draft->specular[c] : draft->specular[c] / strongest;
}

// A map replaces its colour or value, as exporters leave any in its place.
static Material draft_finish(Draft *draft)
{
    Material *material = &draft->material;
    MaterialValues *values = &material->values;
    int illumination = (int)draft->illumination;
    bool is_glass = illumination == 6 || illumination == 7;
    values->ior = values->ior > 1 ? values->ior : 1.5f; // Many programs write 0 or 1 for "not set".
    finish_gloss(draft, illumination);
    if (is_glass) {
        memcpy(values->base_color, draft->filter, sizeof draft->filter);
        values->transmission = 1;
        material->flags |= MATERIAL_SOLID;
    } else {
        // Tr 1 would hide the surface altogether, so it comes from a program that means opacity by
        // it.
        values->alpha = has_map(material, SLOT_ALPHA) ? 1
                        : draft->opacity >= 0         ? draft->opacity
                        : draft->transparency < 1     ? 1 - draft->transparency
                                                      : 1;
        material->flags |=
            values->alpha < 1 || has_map(material, SLOT_ALPHA) ? MATERIAL_ALPHA_BLEND : 0;
    }
    if (has_map(material, SLOT_BASE_COLOR))
        set_all(values->base_color, 1);
    if (has_map(material, SLOT_EMISSION) && !material_emits(material))
        set_all(values->emission, 1);
    if (has_map(material, SLOT_SHEEN_COLOR))
        set_all(values->sheen_color, 1);
    values->metallic = has_map(material, SLOT_METALLIC) ? 1 : values->metallic;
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
    } numbers[] = {{"kd", values->base_color, 3, 1},
                   {"ks", draft->specular, 3, 1},
                   {"ke", values->emission, 3, 1e30f},
                   {"tf", draft->filter, 3, 1},
                   {"kt", draft->filter, 3, 1},
                   {"ns", &draft->exponent, 1, 1e9f},
                   {"ni", &values->ior, 1, 100},
                   {"d", &draft->opacity, 1, 1},
                   {"tr", &draft->transparency, 1, 1},
                   {"illum", &draft->illumination, 1, 100},
                   {"pr", &draft->roughness, 1, 1},
                   {"pm", &values->metallic, 1, 1},
                   {"ps", values->sheen_color, 3, 1},
                   {"pc", &values->coat, 1, 1},
                   {"pcr", &values->coat_roughness, 1, 1},
                   {"aniso", &values->anisotropy, 1, 1},
                   {"anisor", &draft->anisotropy_turns, 1, 1}};
    static const struct {
        const char *key;
        int slot;
        MapUse use;
    } maps[] = {
        {"map_kd", SLOT_BASE_COLOR, MAP_AS_IT_IS},  {"map_ks", SLOT_SPECULAR_COLOR, MAP_AS_IT_IS},
        {"map_ke", SLOT_EMISSION, MAP_AS_IT_IS},    {"map_ns", SLOT_ROUGHNESS, MAP_AS_IT_IS},
        {"map_pr", SLOT_ROUGHNESS, MAP_AS_IT_IS},   {"map_pm", SLOT_METALLIC, MAP_AS_IT_IS},
        {"map_ps", SLOT_SHEEN_COLOR, MAP_AS_IT_IS}, {"map_d", SLOT_ALPHA, MAP_OPACITY},
        {"norm", SLOT_NORMAL, MAP_AS_IT_IS},        {"bump", SLOT_NORMAL, MAP_BUMP},
        {"map_bump", SLOT_NORMAL, MAP_BUMP}};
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
static bool add_material(MtlSet *set, Word name, Draft *draft)
{
    Scene *scene = set->importer->scene;
    scene->authored_materials++;
    return json_object_setn_new_nocheck(set->material_indices, name.text, name.length,
                                        json_integer((json_int_t)scene->materials.count)) == 0 &&
           LIST_PUSH(scene->materials, draft_finish(draft));
}

bool mtl_read_text(MtlSet *set, const char *path, ByteView content, Error *error)
{
    Buffer text;
    if (!text_to_utf8(content, &text, error))
        return false;
    Lines lines = lines_start(buffer_view(&text), error);
    lines.continuing = lines.comments = true;
    Draft draft = draft_start();
    Word name = {0};
    bool ok = true;
    do {
        Word key = lines_word(&lines);
        if (word_is(key, "newmtl")) {
            ok = !name.text || add_material(set, name, &draft) || FAIL_MEMORY(error);
            name = lines_rest(&lines);
            draft = draft_start();
        } else if (name.text) {
            ok = read_statement(set, path, &lines, key, &draft);
        }
    } while (ok && lines_next(&lines));
    ok = ok && (!name.text || add_material(set, name, &draft) || FAIL_MEMORY(error));
    buffer_free(&text);
    return ok;
}

// Each file is read once, however often it is named.
static bool read_library(MtlSet *set, Word word, Error *error)
{
    char *name = strndup(word.text, word.length), *path = NULL;
    Buffer content = {0};
    bool ok = name ? importer_read_external(set->importer, set->importer->path, name, &content,
                                            &path, error)
                   : FAIL_MEMORY(error);
    if (ok && !json_object_get(set->libraries, path))
        ok = (json_object_set_new_nocheck(set->libraries, path, json_true()) == 0 ||
              FAIL_MEMORY(error)) &&
             (mtl_read_text(set, path, buffer_view(&content), error) || FAIL_AT(error, "%s", path));
    buffer_free(&content);
    free(name);
    free(path);
    return ok;
}

// Spaces may be within one name or between several.
bool mtl_read_libraries(MtlSet *set, Lines *lines)
{
    Word all = lines_rest(lines);
    Error whole, part;
    if (!all.length || read_library(set, all, &whole))
        return true;
    Lines names = lines_start((ByteView){(const uint8_t *)all.text, all.length}, NULL);
    bool found = false;
    for (Word name; whole.status == STATUS_SYSTEM && (name = lines_word(&names)).length &&
                    name.length < all.length;) {
        bool read = read_library(set, name, &part);
        if (!read && part.status != STATUS_SYSTEM)
            whole = part;
        else if (!read && name.length > 4 &&
                 word_is((Word){name.text + name.length - 4, 4}, ".mtl") &&
                 (found || names.at < names.end))
            importer_warn(set->importer, "line %zu: %s; going on without it", lines->line,
                          part.message);
        found |= read;
    }
    if (whole.status != STATUS_SYSTEM) {
        *lines->error = whole;
        return FAIL_AT(lines->error, "line %zu", lines->line);
    }
    if (!found)
        importer_warn(set->importer, "line %zu: %s; going on without it", lines->line,
                      whole.message);
    return true;
}

uint32_t mtl_find(const MtlSet *set, Word name)
{
    json_t *index = json_object_getn(set->material_indices, name.text, name.length);
    return index ? (uint32_t)json_integer_value(index) : NO_INDEX;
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
