#include "view/window.h"

#include <fontconfig/fontconfig.h>

#define PLAIN_DOTS_PER_INCH 96
#define TEXT_PIXELS 16 // On such a display.
#define LEAST_TEXT_PIXELS 11

// SDL falls back to drivers that show nothing, which only suits someone who asks for them.
static bool has_display(void)
{
    const char *driver = SDL_GetCurrentVideoDriver(), *asked = SDL_getenv("SDL_VIDEODRIVER");
    return (asked && asked[0]) ||
           (strcmp(driver, "offscreen") != 0 && strcmp(driver, "dummy") != 0);
}

// OpenGL that runs on the CPU would take cores from the render.
static bool paints_slowly(SDL_Renderer *painter)
{
    enum { GL_RENDERER_NAME = 0x1f01 };
    SDL_RendererInfo info;
    if (SDL_GetRendererInfo(painter, &info) != 0 || strncmp(info.name, "opengl", 6) != 0)
        return false;
    const char *(*get_string)(unsigned);
    void *address = SDL_GL_GetProcAddress("glGetString");
    memcpy(&get_string, &address, sizeof get_string);
    const char *name = get_string ? get_string(GL_RENDERER_NAME) : NULL;
    return name && (strstr(name, "llvmpipe") || strstr(name, "softpipe"));
}

static bool create(Window *window, int width, int height, Uint32 painter_flags)
{
    window->handle =
        SDL_CreateWindow("Tessera", SDL_WINDOWPOS_UNDEFINED, SDL_WINDOWPOS_UNDEFINED, width, height,
                         SDL_WINDOW_RESIZABLE | SDL_WINDOW_ALLOW_HIGHDPI | SDL_WINDOW_HIDDEN);
    window->painter = window->handle ? SDL_CreateRenderer(window->handle, -1, painter_flags) : NULL;
    return window->painter != NULL;
}

static void destroy(Window *window)
{
    if (window->painter)
        SDL_DestroyRenderer(window->painter); // And its texture.
    if (window->handle)
        SDL_DestroyWindow(window->handle);
    *window = (Window){0};
}

// The desktop's own.
static bool open_font(Window *window, Error *error)
{
    FcPattern *wanted = FcNameParse((const FcChar8 *)"sans-serif"), *found = NULL;
    FcResult result;
    if (wanted && FcConfigSubstitute(NULL, wanted, FcMatchPattern)) {
        FcDefaultSubstitute(wanted);
        found = FcFontMatch(NULL, wanted, &result);
    }
    FcChar8 *path;
    if (found && FcPatternGetString(found, FC_FILE, 0, &path) == FcResultMatch && TTF_Init() == 0)
        window->font = TTF_OpenFont((const char *)path, TEXT_PIXELS);
    FcPatternDestroy(found);
    FcPatternDestroy(wanted);
    return window->font ||
           FAIL(error, STATUS_SYSTEM, "the viewer finds no font; install one, such as DejaVu Sans");
}

bool window_open(Window *window, int width, int height, bool exact_pixels, Error *error)
{
    *window = (Window){0};
    SDL_SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, "1");
    SDL_SetHint(SDL_HINT_VIDEO_ALLOW_SCREENSAVER, "1");
    SDL_SetHint(SDL_HINT_VIDEO_X11_NET_WM_BYPASS_COMPOSITOR, "0");
    SDL_SetHint(SDL_HINT_MOUSE_FOCUS_CLICKTHROUGH, "1");
    if (SDL_Init(SDL_INIT_VIDEO) != 0 || !has_display())
        return FAIL(error, STATUS_SYSTEM,
                    "there is no display to open a window on; `tessera render` takes the same "
                    "options and writes files");
    bool created = create(window, width, height, 0);
    if (!created ||
        (paints_slowly(window->painter) && strcmp(SDL_GetCurrentVideoDriver(), "x11") == 0)) {
        destroy(window);
        SDL_SetHint(SDL_HINT_FRAMEBUFFER_ACCELERATION, "0");
        if (!create(window, width, height, SDL_RENDERER_SOFTWARE))
            return FAIL(error, STATUS_SYSTEM, "cannot open a window of %dx%d: %s", width, height,
                        SDL_GetError());
    }
    if (!open_font(window, error))
        return false;
    SDL_ShowWindow(window->handle);
    window_measure(window);
    if (exact_pixels && window->density != 1) {
        SDL_SetWindowSize(window->handle, (int)lround(width / window->density),
                          (int)lround(height / window->density));
        window_measure(window);
    }
    return true;
}

void window_close(Window *window)
{
    if (window->font)
        TTF_CloseFont(window->font);
    destroy(window);
    TTF_Quit();
    SDL_Quit();
}

bool window_measure(Window *window)
{
    int width = 1, height = 1, units = 1;
    float dots_per_inch = PLAIN_DOTS_PER_INCH;
    SDL_GetRendererOutputSize(window->painter, &width, &height);
    SDL_GetWindowSize(window->handle, &units, NULL);
    window->density = (double)width / MAX_OF(units, 1);
    // X11 counts in pixels whatever the display, so only its resolution tells how small they are.
    if (strcmp(SDL_GetCurrentVideoDriver(), "x11") == 0)
        SDL_GetDisplayDPI(SDL_GetWindowDisplayIndex(window->handle), NULL, NULL, &dots_per_inch);
    double wanted = TEXT_PIXELS * fmax(window->density, dots_per_inch / PLAIN_DOTS_PER_INCH);
    int fitting = MIN_OF(width / 40, height / 33); // For the list of keys.
    int text_pixels = MAX_OF(MIN_OF((int)lround(wanted), fitting), LEAST_TEXT_PIXELS);
    if (text_pixels != window->text_pixels && TTF_SetFontSize(window->font, text_pixels) == 0)
        window->text_pixels = text_pixels;
    bool changed = width != window->width || height != window->height;
    window->width = width;
    window->height = height;
    return changed;
}

bool window_toggle_full_screen(Window *window)
{
    bool is_full = SDL_GetWindowFlags(window->handle) & SDL_WINDOW_FULLSCREEN;
    return SDL_SetWindowFullscreen(window->handle, is_full ? 0 : SDL_WINDOW_FULLSCREEN_DESKTOP) ==
           0;
}

bool window_set_picture(Window *window, const ByteImage *image, Error *error)
{
    window->picture = (SDL_Rect){0, 0, (int)image->width, (int)image->height};
    if (window->picture.w > window->texture_width || window->picture.h > window->texture_height) {
        if (window->texture)
            SDL_DestroyTexture(window->texture);
        window->texture_width = MAX_OF(window->picture.w, window->width);
        window->texture_height = MAX_OF(window->picture.h, window->height);
        window->texture = SDL_CreateTexture(window->painter, SDL_PIXELFORMAT_XRGB8888,
                                            SDL_TEXTUREACCESS_STREAMING, window->texture_width,
                                            window->texture_height);
    }
    void *pixels;
    int pitch;
    if (!window->texture ||
        SDL_LockTexture(window->texture, &window->picture, &pixels, &pitch) != 0)
        return FAIL(error, STATUS_SYSTEM, "cannot show a picture of %ux%u: %s", image->width,
                    image->height, SDL_GetError());
    // Into the format that displays have, as SDL's own conversion is several times slower.
    for (size_t y = 0; y < image->height; y++) {
        uint32_t *restrict row = (uint32_t *)((char *)pixels + y * (size_t)pitch);
        const uint32_t *restrict source = (const uint32_t *)image->rgba + y * image->width;
        for (size_t x = 0, width = image->width; x < width; x++)
            row[x] = (source[x] & 0xff00ff00U) | (source[x] & 255) << 16 | (source[x] >> 16 & 255);
    }
    SDL_UnlockTexture(window->texture);
    return true;
}

void window_draw_picture(Window *window)
{
    if (window->texture)
        SDL_RenderCopy(window->painter, window->texture, &window->picture, NULL);
    else
        window_fill(window, (SDL_Rect){0, 0, window->width, window->height}, 0x202226, 255);
}

static void choose_color(const Window *window, uint32_t color, uint8_t alpha)
{
    SDL_SetRenderDrawBlendMode(window->painter,
                               alpha == 255 ? SDL_BLENDMODE_NONE : SDL_BLENDMODE_BLEND);
    SDL_SetRenderDrawColor(window->painter, color >> 16 & 255, color >> 8 & 255, color & 255,
                           alpha);
}

void window_fill(const Window *window, SDL_Rect area, uint32_t color, uint8_t alpha)
{
    choose_color(window, color, alpha);
    SDL_RenderFillRect(window->painter, &area);
}

void window_write(const Window *window, int x, int y, uint32_t color, const char *text)
{
    SDL_Color ink = {color >> 16 & 255, color >> 8 & 255, color & 255, 255};
    SDL_Surface *line = TTF_RenderUTF8_Blended(window->font, text, ink); // NULL for no text.
    SDL_Texture *texture = line ? SDL_CreateTextureFromSurface(window->painter, line) : NULL;
    if (texture) {
        SDL_Rect place = {x, y + (window_line_height(window) - line->h) / 2, line->w, line->h};
        SDL_RenderCopy(window->painter, texture, NULL, &place);
        SDL_DestroyTexture(texture);
    }
    SDL_FreeSurface(line);
}

int window_text_width(const Window *window, const char *text)
{
    int width;
    return TTF_SizeUTF8(window->font, text, &width, NULL) == 0 ? width : 0;
}
