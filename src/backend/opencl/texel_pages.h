// The texels of a scene that a device cannot hold whole. The first pages are in its memory, and it
// reads the others from the host's. All zeroes: the texels are with the rest of the scene.
#pragma once

#include "device/context.h"
#include "shared/scene_types.h"

typedef struct {
    uint64_t bytes, page_bytes;
    uint64_t resident_bytes; // On the device.
    cl_mem pages[SCENE_TEXEL_PAGES];
} TexelPages;

// False if the device's buffers are too small for so many.
bool texel_pages_plan(TexelPages *texels, const DeviceInfo *device, uint64_t bytes,
                      uint64_t room_bytes);

bool texel_pages_create(TexelPages *texels, const DeviceContext *device, Error *error);

// Waits until they are written.
bool texel_pages_write(const TexelPages *texels, const DeviceContext *device, uint64_t first_byte,
                       ByteView data, Error *error);

bool texel_pages_bind(const TexelPages *texels, cl_kernel kernel, cl_uint first_argument,
                      Error *error);
void texel_pages_free(TexelPages *texels);
