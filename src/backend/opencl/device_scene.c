#include "backend/opencl/device_scene.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

#define PAGE_ALIGNMENT_BYTES 4096
#define ADDRESS_SPACE_BYTES ((uint64_t)UINT32_MAX * SCENE_WORD_BYTES)
// Chunks that lie apart on the host are gathered up to this size, since each write is a wait.
#define GATHER_BYTES MEBIBYTE

static uint64_t aligned_down(uint64_t bytes)
{
    return bytes / SECTION_ALIGNMENT_BYTES * SECTION_ALIGNMENT_BYTES;
}

static uint64_t needed_bytes(const PackedScene *packed, Layout layout, int which)
{
    return round_up(packed_scene_section(packed, layout, which)->bytes, SECTION_ALIGNMENT_BYTES);
}

static bool is_apart(const DeviceScene *scene, int which)
{
    return which == SECTION_TEXELS && scene->texels.bytes;
}

// Half of the spare room goes to the sections, by their sizes, and the rest to any that outgrow it.
static void place_sections(DeviceScene *scene, const DeviceInfo *device, const PackedScene *packed,
                           Layout layout, uint64_t working_bytes, uint64_t spare_bytes)
{
    uint64_t reach_bytes =
        scene->page_bytes ? scene->page_bytes * SCENE_MAX_PAGES : device->max_buffer_bytes;
    reach_bytes = MIN_OF(reach_bytes, ADDRESS_SPACE_BYTES);
    reach_bytes =
        MIN_OF(reach_bytes, device->memory_bytes - working_bytes - scene->texels.resident_bytes);
    spare_bytes = MIN_OF(spare_bytes, reach_bytes - scene->bytes);
    scene->capacity_bytes = scene->bytes + spare_bytes;
    double share = 0.5 * (double)spare_bytes / (double)scene->bytes;
    scene->free_from_byte = 0;
    for (int which = SECTION_COUNT; which-- > 0;) {
        SectionSlot *slot = &scene->slots[which];
        if (is_apart(scene, which))
            continue;
        uint64_t bytes = needed_bytes(packed, layout, which);
        slot->first_byte = scene->free_from_byte;
        slot->bytes = bytes + aligned_down((uint64_t)(share * (double)bytes));
        scene->free_from_byte += slot->bytes;
    }
}

// Half of the memory that the rest of the scene leaves goes to texels, and half to paths.
static void move_texels_if_needed(DeviceScene *scene, const DeviceInfo *device,
                                  uint64_t texel_bytes, uint64_t working_bytes)
{
    uint64_t rest_bytes = scene->bytes - texel_bytes;
    bool fits = scene->bytes + working_bytes <= device->memory_bytes &&
                scene->bytes <= (device->max_buffer_bytes - PAGE_ALIGNMENT_BYTES) * SCENE_MAX_PAGES;
    if (!fits && rest_bytes + working_bytes <= device->memory_bytes &&
        texel_pages_plan(&scene->texels, device, texel_bytes,
                         (device->memory_bytes - rest_bytes - working_bytes) / 2))
        scene->bytes = rest_bytes;
}

bool device_scene_plan(DeviceScene *scene, const DeviceInfo *device, const PackedScene *packed,
                       Layout layout, uint64_t working_bytes, Error *error)
{
    *scene = (DeviceScene){0};
    scene->header = packed_scene_header(packed, layout, &scene->bytes);
    move_texels_if_needed(scene, device, needed_bytes(packed, layout, SECTION_TEXELS),
                          working_bytes);
    uint64_t reach_bytes = device->max_buffer_bytes;
    if (scene->bytes > reach_bytes && reach_bytes >= (uint64_t)2 * PAGE_ALIGNMENT_BYTES) {
        scene->page_bytes =
            (reach_bytes - SCENE_PAGE_OVERLAP_BYTES) / PAGE_ALIGNMENT_BYTES * PAGE_ALIGNMENT_BYTES;
        reach_bytes = scene->page_bytes * SCENE_MAX_PAGES;
    }
    if (scene->bytes + working_bytes > device->memory_bytes)
        return FAIL(error, STATUS_UNSUITABLE,
                    "the scene needs %s and rendering %s more, but it has %s",
                    text_bytes(scene->bytes).text, text_bytes(working_bytes).text,
                    text_bytes(device->memory_bytes).text);
    if (scene->bytes > MIN_OF(reach_bytes, ADDRESS_SPACE_BYTES))
        return FAIL(error, STATUS_UNSUITABLE,
                    "the scene needs %s, but only %s can be reached through buffers of %s",
                    text_bytes(scene->bytes).text,
                    text_bytes(MIN_OF(reach_bytes, ADDRESS_SPACE_BYTES)).text,
                    text_bytes(device->max_buffer_bytes).text);
    // A scene that needs pages is near the device's limits, and gets spare room only once it grows.
    uint64_t spare_bytes = scene->page_bytes ? 0 : scene->bytes / 8;
    place_sections(scene, device, packed, layout, working_bytes, spare_bytes);
    return true;
}

void device_scene_expect_growth(DeviceScene *scene, const DeviceInfo *device,
                                const PackedScene *packed, Layout layout, uint64_t working_bytes)
{
    uint64_t left_bytes =
        device->memory_bytes - working_bytes - scene->bytes - scene->texels.resident_bytes;
    uint64_t spare_bytes = MIN_OF(scene->bytes / 2 + MEBIBYTE, left_bytes / 4);
    place_sections(scene, device, packed, layout, working_bytes, spare_bytes);
}

bool device_scene_make_room(DeviceScene *scene, const PackedScene *packed, Layout layout)
{
    if (!scene->pages[0])
        return false;
    for (int which = 0; which < SECTION_COUNT; which++) {
        SectionSlot *slot = &scene->slots[which];
        uint64_t bytes = needed_bytes(packed, layout, which);
        if (is_apart(scene, which) && bytes != scene->texels.bytes)
            return false;
        if (is_apart(scene, which) || bytes <= slot->bytes)
            continue;
        if (slot->first_byte + slot->bytes != scene->free_from_byte) {
            slot->first_byte = scene->free_from_byte;
            slot->serials.count = 0;
        }
        uint64_t left_bytes = scene->capacity_bytes - slot->first_byte;
        if (bytes > left_bytes)
            return false;
        slot->bytes = bytes + aligned_down(MIN_OF(bytes, left_bytes - bytes) / 2);
        scene->free_from_byte = slot->first_byte + slot->bytes;
    }
    packed_scene_header(packed, layout, &scene->bytes);
    scene->bytes -= scene->texels.bytes;
    return true;
}

typedef struct {
    uint64_t first, end;
} ByteRange;

// Empty for a page that is not needed.
static ByteRange page_range(const DeviceScene *scene, uint64_t page)
{
    uint64_t page_bytes = scene->page_bytes ? scene->page_bytes : scene->capacity_bytes;
    uint64_t first = page * page_bytes, end = first + page_bytes + SCENE_PAGE_OVERLAP_BYTES;
    return (ByteRange){.first = MIN_OF(first, scene->capacity_bytes),
                       .end = MIN_OF(end, scene->capacity_bytes)};
}

static bool create_pages(DeviceScene *scene, const DeviceContext *device, Error *error)
{
    for (uint64_t page = 0; page < SCENE_MAX_PAGES; page++) {
        ByteRange range = page_range(scene, page);
        uint64_t bytes = range.end - range.first;
        if (!bytes)
            break;
        scene->pages[page] = device_create_buffer(device, CL_MEM_READ_ONLY, bytes, error);
        if (!scene->pages[page])
            return false;
        if (!device_prefer_huge_pages(device, scene->pages[page], bytes, error))
            return false;
    }
    return texel_pages_create(&scene->texels, device, error);
}

typedef struct {
    DeviceScene *scene;
    const DeviceContext *device;
    SceneFetcher fetcher;
    Buffer gathered;
    uint64_t gathered_first_byte;
    bool writes_texel_pages;
    Error *error;
} Upload;

static bool write_bytes(Upload *upload, uint64_t first_byte, const uint8_t *data, size_t bytes)
{
    DeviceScene *scene = upload->scene;
    scene->uploaded_bytes += bytes;
    if (upload->writes_texel_pages)
        return texel_pages_write(&scene->texels, upload->device, first_byte,
                                 (ByteView){data, bytes}, upload->error);
    for (uint64_t page = 0; page < SCENE_MAX_PAGES; page++) {
        ByteRange range = page_range(scene, page);
        uint64_t from = MAX_OF(first_byte, range.first), to = MIN_OF(first_byte + bytes, range.end);
        if (from < to && !OPENCL_CALL(upload->error, clEnqueueWriteBuffer, upload->device->queue,
                                      scene->pages[page], CL_TRUE, from - range.first, to - from,
                                      data + (from - first_byte), 0, NULL, NULL))
            return false;
    }
    return true;
}

static bool write_gathered(Upload *upload)
{
    size_t bytes = upload->gathered.size;
    upload->gathered.size = 0;
    return write_bytes(upload, upload->gathered_first_byte, upload->gathered.data, bytes);
}

static bool write_or_gather(Upload *upload, uint64_t first_byte, const uint8_t *data, size_t bytes)
{
    Buffer *gathered = &upload->gathered;
    if (bytes >= GATHER_BYTES)
        return write_bytes(upload, first_byte, data, bytes);
    bool follows = first_byte == upload->gathered_first_byte + gathered->size;
    if (!follows || gathered->size + bytes > GATHER_BYTES) {
        if (!write_gathered(upload))
            return false;
        upload->gathered_first_byte = first_byte;
    }
    buffer_append(gathered, data, bytes);
    return !gathered->failed || FAIL_MEMORY(upload->error);
}

static bool holds_chunk(const SectionSlot *slot, const Section *section, size_t chunk)
{
    return chunk < slot->serials.count &&
           slot->serials.items[chunk] == section->chunks.items[chunk].serial;
}

static bool fetch_and_write(Upload *upload, int which, size_t offset, size_t end)
{
    for (; offset < end; offset += MOST_FETCHED_BYTES) {
        size_t bytes = MIN_OF(end - offset, MOST_FETCHED_BYTES);
        const uint8_t *data = upload->fetcher.fetch(upload->fetcher.context, which, offset, bytes);
        if (!data)
            return FAIL(upload->error, STATUS_SYSTEM, "the scene did not arrive");
        if (!write_or_gather(upload, upload->scene->slots[which].first_byte + offset, data, bytes))
            return false;
    }
    return true;
}

static bool upload_section(Upload *upload, int which, const Section *section)
{
    SectionSlot *slot = &upload->scene->slots[which];
    const Chunk *chunks = section->chunks.items;
    size_t count = section->chunks.count;
    for (size_t first = 0, end; first < count; first = end) {
        end = first + 1;
        if (holds_chunk(slot, section, first))
            continue;
        // Within a block, they lie in a row.
        while (end < count && chunks[end].block == chunks[first].block &&
               !holds_chunk(slot, section, end))
            end++;
        size_t offset = chunked_offset(section, first), end_offset = chunked_offset(section, end);
        bool ok = upload->fetcher.fetch ? fetch_and_write(upload, which, offset, end_offset)
                                        : write_or_gather(upload, slot->first_byte + offset,
                                                          chunks[first].data, end_offset - offset);
        if (!ok)
            return false;
    }
    if (!LIST_RESERVE(slot->serials, count))
        return FAIL_MEMORY(upload->error);
    for (size_t i = 0; i < count; i++)
        slot->serials.items[i] = chunks[i].serial;
    slot->serials.count = count;
    return true;
}

bool device_scene_upload(DeviceScene *scene, const DeviceContext *device, const PackedScene *packed,
                         Layout layout, SceneFetcher fetcher, Error *error)
{
    if (!scene->pages[0] && !create_pages(scene, device, error))
        return false;
    scene->header = packed->header;
    scene->uploaded_bytes = 0;
    Upload upload = {.scene = scene, .device = device, .fetcher = fetcher, .error = error};
    bool ok = true;
    for (int which = 0; ok && which < SECTION_COUNT; which++) {
        SectionSlot *slot = &scene->slots[which];
        scene->header.section[which] = (uint32_t)(slot->first_byte / SCENE_WORD_BYTES);
        if (upload.writes_texel_pages != is_apart(scene, which))
            ok = write_gathered(&upload);
        upload.writes_texel_pages = is_apart(scene, which);
        ok = ok && upload_section(&upload, which, packed_scene_section(packed, layout, which));
    }
    ok = ok && write_gathered(&upload);
    buffer_free(&upload.gathered);
    return ok;
}

bool device_scene_bind(const DeviceScene *scene, cl_kernel kernel, Error *error)
{
    for (cl_uint page = 0; page < SCENE_MAX_PAGES; page++)
        if (!set_buffer_argument(kernel, page, scene->pages[scene->pages[page] ? page : 0], error))
            return false;
    return SET_KERNEL_ARGUMENT(kernel, SCENE_MAX_PAGES, scene->header, error) &&
           texel_pages_bind(&scene->texels, kernel, SCENE_ARGUMENT_COUNT, error);
}

void device_scene_free(DeviceScene *scene)
{
    for (int page = 0; page < SCENE_MAX_PAGES; page++)
        device_release_buffer(&scene->pages[page]);
    texel_pages_free(&scene->texels);
    for (int which = 0; which < SECTION_COUNT; which++)
        free(scene->slots[which].serials.items);
    *scene = (DeviceScene){0};
}

SceneDefines scene_defines(uint32_t features, uint64_t page_bytes)
{
    SceneDefines defines = {.is_paged = page_bytes != 0};
    // One build then serves every scene, with the same bits but more slowly.
    if (getenv("TESSERA_ALL_FEATURES"))
        features = features & ~FEATURE_COMMON ? FEATURE_ALL : FEATURE_COMMON;
    if (page_bytes)
        snprintf(defines.text, sizeof defines.text, "-DFEATURES=%u -DPAGE_BYTES=%" PRIu64 "UL",
                 features, page_bytes);
    else
        snprintf(defines.text, sizeof defines.text, "-DFEATURES=%u", features);
    return defines;
}

SceneDefines device_scene_defines(const DeviceScene *scene, uint32_t features)
{
    SceneDefines defines = scene_defines(features, scene->page_bytes);
    size_t length = strlen(defines.text);
    if (scene->texels.bytes) {
        defines.is_paged = true;
        defines.texel_pages = SCENE_TEXEL_PAGES;
        snprintf(defines.text + length, sizeof defines.text - length,
                 " -DTEXEL_PAGE_BYTES=%" PRIu64 "UL", scene->texels.page_bytes);
    }
    return defines;
}
