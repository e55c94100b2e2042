#include "session/viewport/compose.h"

#include "base/thread.h"
#include "session/viewport/viewport.h"

#define NO_SAMPLE (-1.0f)
// Below this, starting threads takes longer than the work.
#define LEAST_PARALLEL_BLOCKS 128
#define METERED_BLOCKS 127
#define METER_CELL_EDGE 8
#define CELLS_PER_BLOCK (FILM_BLOCK_PIXELS / ((size_t)METER_CELL_EDGE * METER_CELL_EDGE))

typedef struct {
    Film *film;
    Look look;
    const ToneCurve *curve;
    const ByteImage *backdrop;
    StereoCanvas canvas;
    size_t blocks_per_eye;
} Composition;

// For `count` of a film's `blocks`.
static void for_blocks(size_t blocks, size_t count, void (*body)(void *context, size_t index),
                       void *context)
{
    if (blocks >= LEAST_PARALLEL_BLOCKS)
        parallel_for(count, body, context);
    else
        for (size_t index = 0; index < count; index++)
            body(context, index);
}

static const uint8_t *backdrop_pixel(const Composition *job, uint32_t eye, size_t x, size_t y)
{
    size_t columns = stereo_columns(job->canvas.mode), rows = stereo_rows(job->canvas.mode);
    size_t width = job->backdrop->width / columns, height = job->backdrop->height / rows;
    x = x * width / job->canvas.eye_width + (columns - 1) * eye * width;
    y = y * height / job->canvas.eye_height + (rows - 1) * eye * height;
    return &job->backdrop->rgba[4 * (y * job->backdrop->width + x)];
}

// One task does both eyes, as an anaglyph's share their pixels.
static void compose_block(void *context, size_t index)
{
    const Composition *job = context;
    float rgb[3 * FILM_BLOCK_PIXELS];
    uint8_t rgba[4 * FILM_BLOCK_EDGE];
    for (uint32_t eye = 0; eye < stereo_eye_count(job->canvas.mode); eye++) {
        Tile area = look_read_block(&job->look, job->film, eye * job->blocks_per_eye + index,
                                    NO_SAMPLE, rgb);
        for (size_t y = 0; y < area.height; y++) {
            const float *row = &rgb[3 * y * FILM_BLOCK_EDGE];
            tone_curve_apply(job->curve, row, rgba, area.width);
            for (size_t x = 0; job->backdrop && x < area.width; x++)
                if (row[3 * x] == NO_SAMPLE)
                    memcpy(&rgba[4 * x], backdrop_pixel(job, eye, area.x + x, area.y + y), 4);
            stereo_put_pixels(&job->canvas, eye, area.x, area.y + y, rgba, area.width);
        }
    }
}

bool compose_film(const ViewFilm *view, const ToneSettings *tone, double exposure_ev,
                  const ByteImage *backdrop, ByteImage *image, Error *error)
{
    Film *film = view->film;
    StereoMode stereo = view->stereo;
    FilmShape shape = film_shape(film);
    uint32_t width = shape.width * stereo_columns(stereo),
             height = shape.height * stereo_rows(stereo);
    if (!image->rgba || image->width != width || image->height != height) {
        byte_image_free(image);
        if (!byte_image_create(image, width, height, error))
            return false;
    }
    ToneSettings shown = look_tone(view->look.kind, tone);
    ToneCurve curve;
    tone_curve_init(&curve, &shown, view->look.kind == LOOK_PICTURE ? exposure_ev : 0);
    Composition job = {.film = film,
                       .look = view->look,
                       .curve = &curve,
                       .backdrop = backdrop,
                       .canvas = {.mode = stereo,
                                  .eye_width = shape.width,
                                  .eye_height = shape.height,
                                  .pixel_bytes = 4,
                                  .red_bytes = 1,
                                  .pixels = image->rgba},
                       .blocks_per_eye = film_block_count(film) / shape.eyes};
    job.look.exposure_ev = exposure_ev;
    for_blocks(job.blocks_per_eye, job.blocks_per_eye, compose_block, &job);
    return true;
}

typedef struct {
    Film *film;
    size_t blocks, count; // Of one eye, and those that are metered.
    float cells[METERED_BLOCKS][CELLS_PER_BLOCK][3];
} Metering;

static void meter_block(void *context, size_t index)
{
    Metering *job = context;
    float rgb[FILM_BLOCK_PIXELS][3];
    film_read_block(job->film, index * job->blocks / job->count, 0, (float *)rgb);
    for (size_t pixel = 0; pixel < FILM_BLOCK_PIXELS; pixel++) {
        size_t column = pixel % FILM_BLOCK_EDGE / METER_CELL_EDGE,
               row = pixel / FILM_BLOCK_EDGE / METER_CELL_EDGE;
        float *cell = job->cells[index][row * FILM_BLOCK_EDGE / METER_CELL_EDGE + column];
        for (int c = 0; c < 3; c++)
            cell[c] += rgb[pixel][c] / (METER_CELL_EDGE * METER_CELL_EDGE);
    }
}

double compose_estimate_exposure(Film *film, const ToneSettings *tone)
{
    if (tone->exposure_mode == EXPOSURE_FIXED)
        return tone->exposure_ev;
    size_t blocks = film_block_count(film) / film_shape(film).eyes;
    Metering job = {.film = film, .blocks = blocks, .count = MIN_OF(blocks, METERED_BLOCKS)};
    for_blocks(blocks, job.count, meter_block, &job);
    return tone_exposure(tone,
                         &(FloatImage){CELLS_PER_BLOCK, (uint32_t)job.count, (float *)job.cells});
}

void compose_tint_tiles(const ViewFilm *view, ByteImage *image)
{
    const Tiling *tiling = &view->tiling;
    StereoMode stereo = view->stereo;
    for (uint32_t index = 0; index < tiling_count(tiling); index++) {
        size_t owner = atomic_load_explicit(&view->tile_owners[index], memory_order_relaxed);
        Tile tile = tiling_tile(tiling, index);
        if (stereo == STEREO_ANAGLYPH && tile.eye)
            continue;
        size_t left = tile.x + (stereo_columns(stereo) - 1) * tile.eye * tiling->shape.width;
        size_t top = tile.y + (stereo_rows(stereo) - 1) * tile.eye * tiling->shape.height;
        uint32_t color = device_color(owner - 1);
        for (size_t y = top; owner && y < top + tile.height; y++) {
            for (size_t x = left; x < left + tile.width; x++) {
                uint8_t *pixel = &image->rgba[4 * (y * image->width + x)];
                for (int c = 0; c < 3; c++)
                    pixel[c] = (uint8_t)((pixel[c] + (color >> (16 - 8 * c) & 255)) / 2);
            }
        }
    }
}
