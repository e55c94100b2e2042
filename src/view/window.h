// The SDL window, and drawing on it. All positions are in its real pixels.
#pragma once

#include <SDL.h>
#include <SDL_ttf.h>

#include "image/image.h"

typedef struct {
    SDL_Window *handle;
    SDL_Renderer *painter;
    SDL_Texture *texture;
    int texture_width, texture_height; // It only grows.
    SDL_Rect picture;                  // The part of it in use.
    int width, height;
    double density; // Pixels to a unit of the mouse's coordinates.
    TTF_Font *font;
    int text_pixels; // The font's size.
} Window;

// `exact_pixels`: the size is in pixels, rather than in units that grow with the display's density.
// Close the window even on failure.
bool window_open(Window *window, int width, int height, bool exact_pixels, Error *error);
void window_close(Window *window);

// Reads the size again. Tells whether it has changed.
bool window_measure(Window *window);

bool window_toggle_full_screen(Window *window);

bool window_set_picture(Window *window, const ByteImage *image, Error *error);

// Starts a frame, with the picture stretched over the window.
void window_draw_picture(Window *window);

// Colours are 0xRRGGBB.
void window_fill(const Window *window, SDL_Rect area, uint32_t color, uint8_t alpha);

// One line of UTF-8.
void window_write(const Window *window, int x, int y, uint32_t color, const char *text);
int window_text_width(const Window *window, const char *text);

static inline int window_line_height(const Window *window)
{
    return window->text_pixels * 7 / 5;
}
