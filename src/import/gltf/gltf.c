// The glTF container, its version and its extensions.
#include "import/gltf/gltf.h"

#include "base/file.h"
#include "base/number.h"

#define GLB_HEADER_BYTES 12
#define CHUNK_HEADER_BYTES 8

static const char *const supported_extensions[] = {
    "EXT_mesh_gpu_instancing",
    "EXT_texture_webp",
    "KHR_animation_pointer",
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
    "KHR_materials_volume_scatter",
    "KHR_mesh_quantization",
    "KHR_node_visibility",
    "KHR_texture_transform",
    "KHR_xmp",
    "KHR_xmp_json_ld", // Only metadata.
#ifdef TESSERA_HAS_DRACO
    "KHR_draco_mesh_compression",
#endif
#ifdef TESSERA_HAS_MESHOPT
    "EXT_meshopt_compression",
    "KHR_meshopt_compression",
#endif
};

bool gltf_check_limit(const Gltf *gltf, const Field *place, Limit limit, uint64_t amount)
{
    Error cause;
    return import_check_limit(gltf->importer->options, limit, amount, &cause) ||
           FIELD_FAIL_WITH(place, &cause);
}

const char *gltf_name(const Field *object)
{
    const char *name = json_string_value(json_object_get(object->json, "name"));
    return name ? name : "";
}

bool gltf_name_items(const Gltf *gltf, ItemKind kind, size_t first, size_t count,
                     const Field *object, const char *fallback)
{
    const char *name = gltf_name(object);
    return importer_name_items(gltf->importer, kind, first, count,
                               word_from(name[0] ? name : fallback)) ||
           FIELD_FAIL_MEMORY(object);
}

static void report_unknown_choice(Gltf *gltf, const Field *array, const char *option,
                                  const char *choice)
{
    const size_t most_listed = 12;
    Buffer known = {0};
    for (size_t i = 0; i < MIN_OF(field_length(array), most_listed); i++) {
        Field entry = field_element(array, i);
        buffer_printf(&known, "%s%zu \"%.40s\"", i ? ", " : "", i, gltf_name(&entry));
    }
    Error cause;
    error_set(&cause, STATUS_USAGE, "--%s: there is no %s \"%.100s\"; the file has %s", option,
              option, choice, known.size ? buffer_text(&known) : "none");
    field_adopt(&gltf->root, &cause);
    buffer_free(&known);
}

// A name wins over an index.
Field gltf_choose(Gltf *gltf, const Field *array, const char *option, const char *choice)
{
    size_t count = field_length(array);
    if (!choice)
        return field_element(array, SIZE_MAX);
    for (size_t i = 0; i < count; i++) {
        Field entry = field_element(array, i);
        if (strcmp(field_string(&entry, "name", ""), choice) == 0)
            return entry;
    }
    uint64_t index;
    size_t digits = number_scan_whole(choice, strlen(choice), &index);
    if (digits && !choice[digits] && index < count)
        return field_element(array, index);
    report_unknown_choice(gltf, array, option, choice);
    return field_element(array, SIZE_MAX);
}

static void list_names(const Field *array, Names *names)
{
    for (size_t i = 0; i < field_length(array) && field_ok(array); i++) {
        Field entry = field_element(array, i);
        if (!names_add(names, field_string(&entry, "name", "")))
            field_report(array, "out of memory");
    }
}

static bool list_choices(Gltf *gltf)
{
    list_names(&gltf->scenes, &gltf->scene->scene_names);
    list_names(&gltf->variants, &gltf->scene->variant_names);
    list_names(&gltf->animations, &gltf->scene->animation_names);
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
        ByteView chunk = {.data = file.data + at + CHUNK_HEADER_BYTES,
                          .size = read_u32(file.data + at)};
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

static bool check_version(Gltf *gltf)
{
    Field asset = field_member(&gltf->root, "asset");
    if (!field_require(&gltf->root, "asset") || !field_require(&asset, "version"))
        return false;
    Field version = field_member(&asset, "version");
    const char *text = field_as_string(&version, "");
    if (strncmp(text, "2.", 2) != 0)
        return FIELD_FAIL(&version, "glTF %s is not supported, only 2", text);
    Field least = field_member(&asset, "minVersion");
    text = field_as_string(&least, "2.0");
    double number;
    if (!number_parse(text, strlen(text), &number) || number > 2)
        return FIELD_FAIL(&least, "the file needs glTF %.20s, and only 2.0 is supported", text);
    return field_ok(&asset);
}

static void check_extension_list(const Gltf *gltf, bool required)
{
    Field list = field_member(&gltf->root, required ? "extensionsRequired" : "extensionsUsed");
    for (size_t i = 0; i < field_length(&list) && field_ok(&list); i++) {
        Field entry = field_element(&list, i);
        const char *name = field_as_string(&entry, "");
        bool supported = false;
        for (size_t known = 0; known < COUNT_OF(supported_extensions); known++)
            supported |= strcmp(name, supported_extensions[known]) == 0;
        if (required && strcmp(name, "KHR_texture_basisu") == 0)
            field_report(&entry,
                         "the file needs %s, which is not supported; convert its KTX2 textures to "
                         "PNG, JPEG or WebP",
                         name);
        else if (!supported && required)
            field_report(&entry, "the file needs %s, which is not supported", name);
        else if (!supported && field_ok(&list))
            importer_leave_out(gltf->importer, name);
    }
}

static bool check_extensions(Gltf *gltf)
{
    check_extension_list(gltf, true);
    check_extension_list(gltf, false);
    return field_ok(&gltf->root);
}

static bool find_arrays(Gltf *gltf)
{
    const Field *root = &gltf->root;
    gltf->accessors = field_array(root, "accessors");
    gltf->buffers = field_array(root, "buffers");
    gltf->views = field_array(root, "bufferViews");
    gltf->cameras = field_array(root, "cameras");
    gltf->images = field_array(root, "images");
    gltf->materials = field_array(root, "materials");
    gltf->meshes = field_array(root, "meshes");
    gltf->nodes = field_array(root, "nodes");
    gltf->samplers = field_array(root, "samplers");
    gltf->textures = field_array(root, "textures");
    gltf->animations = field_array(root, "animations");
    gltf->scenes = field_array(root, "scenes");
    gltf->skins = field_array(root, "skins");
    gltf->extensions = field_member(root, "extensions");
    gltf->punctual = field_member(&gltf->extensions, "KHR_lights_punctual");
    gltf->lights = field_member(&gltf->punctual, "lights");
    gltf->variants_extension = field_member(&gltf->extensions, "KHR_materials_variants");
    gltf->variants = field_member(&gltf->variants_extension, "variants");
    Field variant = gltf_choose(gltf, &gltf->variants, "variant", gltf->importer->options->variant);
    gltf->variant = variant.json ? (uint32_t)variant.index : NO_INDEX;
    return field_ok(root);
}

static bool create_state(Gltf *gltf)
{
    size_t node_count = field_length(&gltf->nodes);
    size_t mesh_count = field_length(&gltf->meshes);
    size_t accessor_count = field_length(&gltf->accessors);
    gltf->buffer_bytes = NEW_ARRAY(GltfBytes, field_length(&gltf->buffers));
    gltf->unpacked_views = NEW_ARRAY(GltfBytes, field_length(&gltf->views));
    gltf->image_used = NEW_ARRAY(bool, field_length(&gltf->images));
    gltf->node_states = NEW_ARRAY(GltfNode, node_count);
    gltf->mesh_states = NEW_ARRAY(GltfMesh, mesh_count);
    gltf->accessor_arrays = NEW_ARRAY(uint32_t, accessor_count);
    gltf->animation = animation_create(gltf->importer->path);
    gltf->scene->animation = gltf->animation;
    if (!gltf->buffer_bytes || !gltf->unpacked_views || !gltf->image_used || !gltf->node_states ||
        !gltf->mesh_states || !gltf->accessor_arrays || !gltf->animation)
        return FIELD_FAIL_MEMORY(&gltf->root);
    for (size_t i = 0; i < node_count; i++)
        gltf->node_states[i] =
            (GltfNode){.parent = NO_INDEX,
                       .channels = {NO_INDEX, NO_INDEX, NO_INDEX, NO_INDEX, NO_INDEX},
                       .animation_node = NO_INDEX};
    for (size_t i = 0; i < mesh_count; i++)
        gltf->mesh_states[i] = (GltfMesh){.shared = NO_INDEX, .morphing = NO_INDEX};
    for (size_t i = 0; i < accessor_count; i++)
        gltf->accessor_arrays[i] = NO_INDEX;
    return true;
}

static void free_state(Gltf *gltf)
{
    for (size_t i = 0; gltf->buffer_bytes && i < json_array_size(gltf->buffers.json); i++)
        buffer_free(&gltf->buffer_bytes[i].owned);
    for (size_t i = 0; gltf->unpacked_views && i < json_array_size(gltf->views.json); i++)
        buffer_free(&gltf->unpacked_views[i].owned);
    free(gltf->buffer_bytes);
    free(gltf->unpacked_views);
    free(gltf->image_used);
    free(gltf->node_states);
    free(gltf->mesh_states);
    free(gltf->accessor_arrays);
    free(gltf->properties.items);
    free(gltf->light_sources.items);
    free(gltf->camera_sources.items);
    json_decref(gltf->property_places);
}

static bool start_animation(Gltf *gltf)
{
    if (gltf->posed_triangle_count) {
        FieldDeferral deferral;
        field_defer_faults(&gltf->root, &deferral);
        gltf_check_limit(gltf, &gltf->animations, LIMIT_TRIANGLES,
                         gltf->triangle_count + gltf->posed_triangle_count);
        if (!field_keep_deferred(&gltf->root, &deferral, &gltf->animation->fault))
            return false;
    }
    if (!scene_start_animation(gltf->scene, gltf->time, gltf->importer->error))
        return false;
    if (!gltf->animation->channels.count) {
        animation_release(gltf->animation);
        gltf->animation = NULL;
        gltf->scene->animation = NULL;
    }
    return true;
}

static bool read_document(Gltf *gltf)
{
    static bool (*const steps[])(Gltf *) = {
        check_version,        check_extensions,     find_arrays,
        create_state,         gltf_read_channels,   gltf_read_materials,
        gltf_read_hierarchy,  gltf_check_expansion, gltf_read_node_contents,
        gltf_keep_properties, start_animation,      gltf_decode_images,
        list_choices};
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        if (!steps[i](gltf))
            return false;
    return true;
}

static bool is_glb(const Importer *importer)
{
    ByteView content = importer->content;
    return (content.size >= 4 && memcmp(content.data, "glTF", 4) == 0) ||
           (path_has_extension(importer->plain_path, "glb") && content.data[0] != '{');
}

bool import_gltf(const Importer *importer)
{
    Gltf gltf = {.importer = importer,
                 .scene = importer->scene,
                 .faults = {.error = importer->error},
                 .default_material = NO_INDEX};
    ByteView json = importer->content;
    if (is_glb(importer) &&
        !split_glb(importer->content, &json, &gltf.binary_chunk, importer->error))
        return false;
    gltf.root = (Field){.json = parse_json(json, importer->error), .faults = &gltf.faults};
    if (!gltf.root.json)
        return false;
    bool ok = read_document(&gltf);
    free_state(&gltf);
    json_decref(gltf.root.json);
    return ok;
}
