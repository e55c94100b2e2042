#include "backend/opencl/device_scene.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

#define PAGE_ALIGNMENT_BYTES 4096
#define ADDRESS_SPACE_BYTES ((uint64_t)UINT32_MAX * SCENE_WORD_BYTES)

bool device_scene_plan(DeviceScene *scene, const DeviceInfo *device, const PackedScene *packed,
                       Layout layout, uint64_t working_bytes, Error *error)
{
    *scene = (DeviceScene){0};
    scene->header = packed_scene_header(packed, layout, &scene->bytes);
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
    return true;
}

bool device_scene_can_update(const DeviceScene *scene, const PackedScene *packed, Layout layout)
{
    uint64_t bytes;
    packed_scene_header(packed, layout, &bytes);
    return scene->held && packed->features == scene->held->features &&
           bytes <= scene->capacity_bytes;
}

static bool is_unchanged(const DeviceScene *scene, const SceneHeader *before,
                         const Section *section, Layout layout, int which)
{
    const Section *old = scene->held ? packed_scene_section(scene->held, layout, which) : NULL;
    return old && before->section[which] == scene->header.section[which] &&
           old->bytes == section->bytes && memcmp(old->data, section->data, old->bytes) == 0;
}

bool device_scene_upload(DeviceScene *scene, const DeviceContext *device, const PackedScene *packed,
                         Layout layout, Error *error)
{
    SceneHeader before = scene->header;
    if (scene->held)
        scene->header = packed_scene_header(packed, layout, &scene->bytes);
    else if (!scene->page_bytes) // The trees of other poses may be larger.
        scene->capacity_bytes =
            MIN_OF(scene->bytes + scene->bytes / 8, device->info.max_buffer_bytes);
    uint64_t page_bytes = scene->page_bytes ? scene->page_bytes : scene->bytes;
    for (uint64_t page = 0; page * page_bytes < scene->bytes; page++) {
        uint64_t start = page * page_bytes;
        uint64_t end = MIN_OF(start + page_bytes + SCENE_PAGE_OVERLAP_BYTES, scene->bytes);
        uint64_t bytes = MAX_OF(end - start, scene->capacity_bytes);
        if (!scene->held &&
            !((scene->pages[page] = device_create_buffer(device, CL_MEM_READ_ONLY, bytes, error)) &&
              device_prefer_huge_pages(device, scene->pages[page], bytes, error)))
            return false;
        for (int which = 0; which < SECTION_COUNT; which++) {
            const Section *section = packed_scene_section(packed, layout, which);
            uint64_t place = (uint64_t)scene->header.section[which] * SCENE_WORD_BYTES;
            uint64_t from = MAX_OF(place, start), to = MIN_OF(place + section->bytes, end);
            if (from < to && !is_unchanged(scene, &before, section, layout, which) &&
                !OPENCL_CALL(error, clEnqueueWriteBuffer, device->queue, scene->pages[page],
                             CL_TRUE, from - start, to - from,
                             (const char *)section->data + (from - place), 0, NULL, NULL))
                return false;
        }
    }
    packed_scene_release(scene->held);
    scene->held = scene->capacity_bytes ? packed_scene_retain((PackedScene *)packed) : NULL;
    return true;
}

bool device_scene_bind(const DeviceScene *scene, cl_kernel kernel, Error *error)
{
    for (cl_uint page = 0; page < SCENE_MAX_PAGES; page++)
        if (!set_buffer_argument(kernel, page, scene->pages[scene->pages[page] ? page : 0], error))
            return false;
    return SET_KERNEL_ARGUMENT(kernel, SCENE_MAX_PAGES, scene->header, error);
}

void device_scene_free(DeviceScene *scene)
{
    for (int page = 0; page < SCENE_MAX_PAGES; page++)
        device_release_buffer(&scene->pages[page]);
    packed_scene_release(scene->held);
    scene->held = NULL;
}

SceneDefines scene_defines(uint32_t features, uint64_t page_bytes)
{
    SceneDefines defines;
    if (page_bytes)
        snprintf(defines.text, sizeof defines.text, "-DFEATURES=%u -DPAGE_BYTES=%" PRIu64 "UL",
                 features, page_bytes);
    else
        snprintf(defines.text, sizeof defines.text, "-DFEATURES=%u", features);
    return defines;
}
