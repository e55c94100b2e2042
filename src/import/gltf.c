// The glTF container, its version and its extensions.
#include "import/gltf.h"

#include "base/file.h"

#define GLB_HEADER_BYTES 12
#define CHUNK_HEADER_BYTES 8

static const char *const supported_extensions[] = {
    "EXT_mesh_gpu_instancing",
    "EXT_texture_webp",
    "KHR_lights_punctual",
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_dispersion",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
    "KHR_xmp",
    "KHR_xmp_json_ld", // Only metadata.
#ifdef TESSERA_HAS_DRACO
    "KHR_draco_mesh_compression",
#endif
#ifdef TESSERA_HAS_MESHOPT
    "EXT_meshopt_compression",
#endif
};

bool gltf_check_limit(const Gltf *gltf, const Field *place, Limit limit, uint64_t amount)
{
    Error cause;
    return import_check_limit(gltf->source->options, limit, amount, &cause) ||
           FIELD_FAIL_WITH(place, &cause);
}

// A name wins over an index.
Field gltf_choose(Gltf *gltf, const Field *array, const char *option, const char *choice)
{
    size_t count = field_length(array), index = SIZE_MAX;
    if (choice && choice[0] && !choice[strspn(choice, "0123456789")])
        index = strtoull(choice, NULL, 10);
    Buffer known = {0};
    for (size_t i = 0; choice && i < count; i++) {
        Field entry = field_element(array, i);
        const char *name = field_string(&entry, "name", "");
        if (i < 12)
            buffer_printf(&known, "%s%zu \"%.40s\"", i ? ", " : "", i, name);
        if (strcmp(name, choice) == 0) {
            index = i;
            break;
        }
    }
    Error cause;
    error_set(&cause, STATUS_USAGE, "--%s: there is no %s \"%.100s\"; the file has %s", option,
              option, choice ? choice : "", count ? buffer_text(&known) : "none");
    if (choice && index >= count)
        field_adopt(&gltf->root, &cause);
    buffer_free(&known);
    return field_element(array, index);
}

static bool list_names(Gltf *gltf, const Field *array, Names *names)
{
    for (size_t i = 0; i < field_length(array); i++) {
        Field entry = field_element(array, i);
        if (!names_add(names, field_string(&entry, "name", "")))
            return FIELD_FAIL_MEMORY(array);
    }
    return field_ok(&gltf->root);
}

static size_t read_u32(const uint8_t *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static bool split_glb(ByteView file, ByteView *json, ByteView *binary, Error *error)
{
    if (file.size < GLB_HEADER_BYTES)
        return FAIL(error, STATUS_INPUT, "byte %zu: the file ends within its header", file.size);
    if (memcmp(file.data, "glTF", 4) != 0)
        return FAIL(error, STATUS_INPUT,
                    "byte 0: not a binary glTF file, which starts with \"glTF\"");
    if (read_u32(file.data + 4) != 2)
        return FAIL(error, STATUS_INPUT, "byte 4: binary glTF version %zu is not supported, only 2",
                    read_u32(file.data + 4));
    size_t size = read_u32(file.data + 8);
    if (size > file.size)
        return FAIL(error, STATUS_INPUT,
                    "byte %zu: the file is cut short; its header promises %zu bytes", file.size,
                    size);
    *json = (ByteView){0};
    for (size_t at = GLB_HEADER_BYTES; at + CHUNK_HEADER_BYTES <= size;) {
        ByteView chunk = {file.data + at + CHUNK_HEADER_BYTES, read_u32(file.data + at)};
        if (chunk.size > size - at - CHUNK_HEADER_BYTES)
            return FAIL(error, STATUS_INPUT, "byte %zu: a chunk of %zu bytes runs past the end", at,
                        chunk.size);
        if (!json->data && memcmp(file.data + at + 4, "JSON", 4) == 0)
            *json = chunk;
        else if (!binary->data && memcmp(file.data + at + 4, "BIN", 4) == 0)
            *binary = chunk;
        at += CHUNK_HEADER_BYTES + chunk.size;
    }
    return json->data || FAIL(error, STATUS_INPUT, "byte 12: there is no JSON chunk");
}

static json_t *parse_json(ByteView bytes, Error *error)
{
    Buffer text;
    if (!text_to_utf8(bytes, &text, error))
        return NULL;
    // Some exporters pad with zeroes instead of spaces, and DOS editors end with Ctrl-Z.
    while (text.size && (text.data[text.size - 1] == 0 || text.data[text.size - 1] == 0x1a))
        text.size--;
    json_error_t fault;
    json_t *root = json_loadb(buffer_text(&text), text.size, JSON_DECODE_INT_AS_REAL, &fault);
    if (!root)
        error_set(error, STATUS_INPUT, "line %d, column %d: %s", fault.line, fault.column,
                  fault.text);
    buffer_free(&text);
    return root;
}

static bool check_version(const Gltf *gltf)
{
    Field asset = field_member(&gltf->root, "asset");
    if (!field_require(&gltf->root, "asset") || !field_require(&asset, "version"))
        return false;
    Field version = field_member(&asset, "version");
    const char *text = field_as_string(&version, "");
    return strncmp(text, "2.", 2) == 0 ||
           FIELD_FAIL(&version, "glTF %s is not supported, only 2", text);
}

static bool check_extensions(const Gltf *gltf, bool required)
{
    Field list = field_member(&gltf->root, required ? "extensionsRequired" : "extensionsUsed");
    for (size_t i = 0; i < field_length(&list) && field_ok(&list); i++) {
        Field entry = field_element(&list, i);
        const char *name = field_as_string(&entry, "");
        bool supported = false;
        for (size_t known = 0; known < COUNT_OF(supported_extensions); known++)
            supported |= strcmp(name, supported_extensions[known]) == 0;
        if (!supported && required)
            field_report(&entry, "the file needs %s, which is not supported", name);
        else if (!supported && field_ok(&list))
            source_leave_out(gltf->source, name);
    }
    return field_ok(&list);
}

static bool find_arrays(Gltf *gltf)
{
    const struct {
        Field *field;
        const char *key;
    } arrays[] = {{&gltf->accessors, "accessors"},
                  {&gltf->buffers, "buffers"},
                  {&gltf->views, "bufferViews"},
                  {&gltf->cameras, "cameras"},
                  {&gltf->images, "images"},
                  {&gltf->materials, "materials"},
                  {&gltf->meshes, "meshes"},
                  {&gltf->nodes, "nodes"},
                  {&gltf->samplers, "samplers"},
                  {&gltf->textures, "textures"},
                  {&gltf->animations, "animations"},
                  {&gltf->scenes, "scenes"},
                  {&gltf->skins, "skins"}};
    for (size_t i = 0; i < COUNT_OF(arrays); i++) {
        *arrays[i].field = field_member(&gltf->root, arrays[i].key);
        field_length(arrays[i].field);
    }
    gltf->extensions = field_member(&gltf->root, "extensions");
    gltf->punctual = field_member(&gltf->extensions, "KHR_lights_punctual");
    gltf->lights = field_member(&gltf->punctual, "lights");
    gltf->variants_extension = field_member(&gltf->extensions, "KHR_materials_variants");
    gltf->variants = field_member(&gltf->variants_extension, "variants");
    Field variant = gltf_choose(gltf, &gltf->variants, "variant", gltf->source->options->variant);
    gltf->variant = variant.json ? (uint32_t)variant.index : NO_INDEX;
    gltf->unpacked_views = NEW_ARRAY(GltfBytes, field_length(&gltf->views));
    gltf->posed_nodes = NEW_ARRAY(GltfNode, field_length(&gltf->nodes));
    gltf->buffer_bytes = NEW_ARRAY(GltfBytes, field_length(&gltf->buffers));
    gltf->image_used = NEW_ARRAY(bool, field_length(&gltf->images));
    gltf->scene_meshes = NEW_ARRAY(uint32_t, field_length(&gltf->meshes));
    return gltf->buffer_bytes && gltf->unpacked_views && gltf->posed_nodes && gltf->image_used &&
                   gltf->scene_meshes
               ? field_ok(&gltf->root)
               : FIELD_FAIL_MEMORY(&gltf->root);
}

static bool is_glb(const Source *source)
{
    ByteView content = source->content;
    return (content.size >= 4 && memcmp(content.data, "glTF", 4) == 0) ||
           (path_has_extension(source->path, "glb") && content.data[0] != '{');
}

bool import_gltf(const Source *source)
{
    Gltf gltf = {.source = source,
                 .scene = source->scene,
                 .faults = {.error = source->error},
                 .default_material = NO_INDEX};
    ByteView json = source->content;
    if (is_glb(source) && !split_glb(source->content, &json, &gltf.binary_chunk, source->error))
        return false;
    gltf.root = (Field){.json = parse_json(json, source->error), .faults = &gltf.faults};
    bool ok = gltf.root.json && check_version(&gltf) && check_extensions(&gltf, true) &&
              check_extensions(&gltf, false) && find_arrays(&gltf) && gltf_read_materials(&gltf) &&
              gltf_animate(&gltf) && gltf_read_nodes(&gltf) && gltf_decode_images(&gltf) &&
              list_names(&gltf, &gltf.scenes, &gltf.scene->scene_names) &&
              list_names(&gltf, &gltf.variants, &gltf.scene->variant_names) &&
              list_names(&gltf, &gltf.animations, &gltf.scene->animation_names);
    for (size_t i = 0; gltf.unpacked_views && i < json_array_size(gltf.views.json); i++)
        buffer_free(&gltf.unpacked_views[i].owned);
    for (size_t i = 0; gltf.posed_nodes && i < json_array_size(gltf.nodes.json); i++)
        free(gltf.posed_nodes[i].weights.items);
    free(gltf.unpacked_views);
    free(gltf.posed_nodes);
    for (size_t i = 0; gltf.buffer_bytes && i < json_array_size(gltf.buffers.json); i++)
        buffer_free(&gltf.buffer_bytes[i].owned);
    free(gltf.buffer_bytes);
    free(gltf.image_used);
    free(gltf.scene_meshes);
    json_decref(gltf.root.json);
    return ok;
}
