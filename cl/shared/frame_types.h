// What kernels are told about a frame and a unit of work, and what they send back.
#pragma once

#include "shared/layers.h"

#define MAX_BOUNCES 1024
// Beyond the limit on bounces: the most events that do not count against it.
#define MOST_FREE_EVENTS 36
// In dense media, over a whole path. They count as no events at all.
#define MOST_WALK_STEPS 1024

typedef enum { FILTER_BOX, FILTER_TENT, FILTER_GAUSSIAN, FILTER_BLACKMAN_HARRIS } PixelFilter;

// What is added to a camera's vectors at one end of the shutter's time.
typedef struct {
    float position[3], forward[3], right[3], up[3];
} CameraMotion;

// For a point (x, y) of the image, both from -1 to 1 and y up, a perspective ray runs from
// `position` along forward + x right + y up. An orthographic one starts there instead. For a
// panorama, x and y times the lengths of `right` and `up` are a longitude and a latitude.
typedef struct {
    float position[3];
    uint32_t orthographic;
    float forward[3];
    float focus_distance;
    float right[3];
    float lens_radius;
    float up[3];
    // Each eye's sideways offset, and the skew that makes both meet at the convergence distance,
    // are these multiples of `right`.
    float eye_offset;
    float eye_skew;
    float near_plane, far_plane; // Distances along `forward`. Zero: none.
    uint32_t in_media;           // Whether the next field is set.
    uint32_t media[4];           // The solids that it is inside, the smallest first.
    float shift[2];              // Added to x and y.
    uint32_t panorama;
    uint32_t filter;     // A PixelFilter.
    float filter_radius; // In pixels.
    uint32_t moves;
    uint32_t is_instant;    // All rays have time 0, and motion only shows in its layer.
    float time_per_frame;   // For that layer. The shutter is open for a time of 2.
    CameraMotion motion[2]; // When the shutter opens, and when it closes.
} CameraFrame;
ASSERT_SIZE(CameraFrame, 224);

// How far sampling trusts the scene's portals. Cautious use leaves scattered rays alone, and at
// most doubles the variance of the light samples that pass through no portal.
enum { PORTALS_TRUSTED, PORTALS_CAUTIOUS, PORTALS_OFF, PORTAL_USES };

// The kinds of light, in the order in which light samples and light paths choose among them.
typedef enum { SOURCE_SKY, SOURCE_DIRECTIONAL, SOURCE_LOCAL, SOURCE_KINDS } SourceKind;

typedef struct {
    CameraFrame camera;
    float pixel_size[2]; // 2 / width and 2 / height.
    uint32_t seed;
    uint32_t bounces;
    uint32_t rounds; // The bounces, and the free events that a path may have.
    float clamp;     // The most that indirect light may add to a sample at once.
    uint32_t tile_width, tile_height;
    uint32_t two;           // Always 2, but the compiler cannot know: see report_if_cut_short.
    uint32_t layers;        // A bit for each beyond the colour: see layers.h.
    uint32_t origin[2];     // Of the film within the whole image.
    uint32_t glass_is_free; // Events within a solid, and into one, do not count as bounces.
    uint32_t portal_use;
    float footprint;                    // The share of a pixel's width that its samples cover.
    uint32_t photon_use;                // PHOTONS_
    float source_chances[SOURCE_KINDS]; // In place of those of the scene's header.
    uint32_t shares_time;               // The scene moves, and there are photons.
} FrameConstants;
ASSERT_SIZE(FrameConstants, 304);

// A rectangle of one eye's image. Those at the right and bottom edges are smaller than the rest.
typedef struct {
    uint16_t x, y, width, height;
    uint32_t eye;
} Tile;
ASSERT_SIZE(Tile, 12);

// A unit's pixels are numbered tile after tile and row after row, as if all tiles were whole.
// One launch renders a run of them.
typedef struct {
    uint32_t first_pixel, pixel_count;
    uint32_t first_sample, sample_count;
} Batch;
ASSERT_SIZE(Batch, 16);

// Heads a unit's result. A uint64_t sum for each channel of each pixel follows: see layers.h.
typedef struct {
    uint32_t samples;      // Finished, so that the host can tell if a kernel ran in full.
    uint32_t rays;         // Closest-hit and shadow rays traced.
    uint32_t dropped;      // Samples that were not finite.
    uint32_t cut_short;    // Work-items whose loops the driver ended early.
    uint32_t clipped;      // Samples too bright for the variance layer.
    uint32_t checksum[2];  // See checksum.h.
    uint32_t photon_items; // Light paths traced, and samples that have gathered photons.
    uint32_t padding[8];
} UnitTally;
ASSERT_SIZE(UnitTally, 64);

// An element of one of the wavefront's arrays. Their number follows from the path state.
#define WAVEFRONT_ELEMENT_BYTES 16
// For each bounce: the lengths of the queues of rays, shadow rays and hard hits, with room for one
// more.
#define WAVEFRONT_COUNTERS 4
