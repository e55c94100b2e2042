// Where a unit's pixels are.
#pragma once

#include "shared/frame_types.h"

typedef struct {
    uint x, y, eye;
    bool exists; // False in the part of an edge tile that is outside the image.
} Pixel;

INLINE Pixel unit_pixel(const FrameConstants *frame, __global const Tile *tiles, uint index)
{
    uint row = index / frame->tile_width;
    uint x = index % frame->tile_width, y = row % frame->tile_height;
    __global const Tile *tile = &tiles[row / frame->tile_height];
    Pixel pixel = {.x = frame->origin[0] + tile->x + x,
                   .y = frame->origin[1] + tile->y + y,
                   .eye = tile->eye,
                   .exists = x < tile->width && y < tile->height};
    return pixel;
}
