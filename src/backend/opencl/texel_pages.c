#include "backend/opencl/texel_pages.h"

// No texel straddles a multiple of this.
#define ALIGNMENT_BYTES 4096

// As many pages as there can be, so that the last that fits leaves little room unused.
bool texel_pages_plan(TexelPages *texels, const DeviceInfo *device, uint64_t bytes,
                      uint64_t room_bytes)
{
    uint64_t page_bytes = round_up(divide_up(bytes, SCENE_TEXEL_PAGES), ALIGNMENT_BYTES);
    if (!bytes || page_bytes > device->max_buffer_bytes ||
        bytes > (uint64_t)UINT32_MAX * SCENE_WORD_BYTES)
        return false;
    *texels = (TexelPages){.bytes = bytes,
                           .page_bytes = page_bytes,
                           .resident_bytes = MIN_OF(room_bytes / page_bytes * page_bytes, bytes)};
    return true;
}

bool texel_pages_create(TexelPages *texels, const DeviceContext *device, Error *error)
{
    cl_mem *page = texels->pages;
    for (uint64_t first = 0; first < texels->bytes; first += texels->page_bytes, page++) {
        size_t bytes = MIN_OF(texels->page_bytes, texels->bytes - first);
        *page = first < texels->resident_bytes
                    ? device_create_buffer(device, CL_MEM_READ_ONLY, bytes, error)
                    : device_create_host_buffer(device, bytes, error);
        if (!*page)
            return false;
    }
    return true;
}

bool texel_pages_write(const TexelPages *texels, const DeviceContext *device, uint64_t first_byte,
                       ByteView data, Error *error)
{
    for (size_t done = 0, bytes; done < data.size; done += bytes) {
        uint64_t page = (first_byte + done) / texels->page_bytes,
                 offset = (first_byte + done) % texels->page_bytes;
        bytes = MIN_OF(data.size - done, texels->page_bytes - offset);
        if (!OPENCL_CALL(error, clEnqueueWriteBuffer, device->queue, texels->pages[page], CL_TRUE,
                         offset, bytes, data.data + done, 0, NULL, NULL))
            return false;
    }
    return true;
}

bool texel_pages_bind(const TexelPages *texels, cl_kernel kernel, cl_uint first_argument,
                      Error *error)
{
    for (cl_uint page = 0; texels->bytes && page < SCENE_TEXEL_PAGES; page++)
        if (!set_buffer_argument(kernel, first_argument + page,
                                 texels->pages[texels->pages[page] ? page : 0], error))
            return false;
    return true;
}

void texel_pages_free(TexelPages *texels)
{
    for (int page = 0; page < SCENE_TEXEL_PAGES; page++)
        device_release_buffer(&texels->pages[page]);
    *texels = (TexelPages){0};
}
