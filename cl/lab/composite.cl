#include "lab/common.cl"

#define WIDTH 192

__kernel void draw(Words canvas, Words unused, uint first_pixel, uint number)
{
    uint pixel = first_pixel + get_global_id(0);
    bool on_bar = (pixel % WIDTH + WIDTH - number * 40 % WIDTH) % WIDTH < 24;
    canvas[pixel] = on_bar ? 0xff202020U : number % 2 ? 0xff009fe6U : 0xffb27200U;
}
