// Tessera: a path tracer that puts every OpenCL device of a machine to work on one frame.
//
// Ownership. What a function returns as a handle is yours, until you pass it to its destroy
// function, which also takes NULL. Nothing that you pass in is kept after the call, except for
// `warn` and its context in TesseraRendererOptions.
//
// Threads. Different handles may be used at once, from any threads. One handle may be used by one
// thread at a time, or by several if all pass it as const. Callbacks run on the calling thread, and
// must not use the handle that the call is for.
//
// Options. Each struct begins with its `size`, which you set to its sizeof. A zero field takes its
// default, and a NULL pointer takes them all. Later releases only add fields at the end.
//
// Errors. A call that fails returns NULL or false, and fills `error` unless that is NULL. The
// library never prints, and never ends the process.
#ifndef TESSERA_H
#define TESSERA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#define TESSERA_API __attribute__((visibility("default")))
#else
#define TESSERA_API
#endif

// Such as "0.1.0".
TESSERA_API const char *tessera_version(void);

typedef enum {
    TESSERA_OK = 0,
    TESSERA_ERROR_USAGE = 1,     // The call makes no sense.
    TESSERA_ERROR_INPUT = 2,     // A file's content is wrong.
    TESSERA_ERROR_SYSTEM = 3,    // The operating system refused.
    TESSERA_ERROR_MEMORY = 4,    // Host memory ran out.
    TESSERA_ERROR_DEVICE = 5,    // No device can do it.
    TESSERA_ERROR_CANCELLED = 6, // The progress callback said so.
} TesseraStatus;

typedef struct {
    TesseraStatus status;
    char message[1020]; // Names the file, the place and the cause.
} TesseraError;

typedef void TesseraWarn(void *context, const char *message);

// Devices

// The library owns this, and later releases may add fields at the end.
typedef struct {
    uint32_t index;
    const char *id; // Stable from run to run.
    const char *name, *platform;
    const char *type; // "gpu", "cpu", "accelerator" or "simulator".
    // What it did for a film. In a list of the machine's devices: "ok", "" and zeroes.
    const char *status; // "ok", "failed", "hung" or "skipped".
    const char *note;   // Why it is not ok.
    uint64_t samples;
    double busy_seconds;
} TesseraDevice;

typedef struct TesseraDevices TesseraDevices;

// All of the machine's OpenCL devices. There may be none.
TESSERA_API TesseraDevices *tessera_devices_list(TesseraError *error);

// NULL past the last one. It lives as long as the list.
TESSERA_API const TesseraDevice *tessera_devices_get(const TesseraDevices *devices, size_t place);

TESSERA_API void tessera_devices_destroy(TesseraDevices *devices);

// Scenes. Y is up, and light is in glTF's units.

// With neither environment, a scene that has both a camera and a light is lit as authored, and any
// other gets the built-in lighting.
typedef struct {
    size_t size;
    const char *environment_path;   // A latitude-longitude map: .exr, .hdr or .pfm.
    const float *environment_color; // Or three floats: the radiance from all sides.
    bool confine;                   // Refuse a scene that names files outside its folder.
    TesseraWarn *warn;              // For what a file has that is left out.
    void *context;
} TesseraSceneOptions;

typedef struct TesseraScene TesseraScene;

// Reads a glTF, OBJ, PLY or STL file. A NULL path gives the built-in scene.
TESSERA_API TesseraScene *tessera_scene_load(const char *path, const TesseraSceneOptions *options,
                                             TesseraError *error);

// An empty scene.
TESSERA_API TesseraScene *tessera_scene_create(const TesseraSceneOptions *options,
                                               TesseraError *error);

// Triangles of one material. Their front is where the corners run anticlockwise.
typedef struct {
    size_t size;
    size_t vertex_count, triangle_count;
    const float *positions;  // Three for each vertex.
    const float *normals;    // The same; or NULL, to shade flat.
    const uint32_t *indices; // Three for each triangle; or NULL, to take the vertices in order.
    // glTF's material. All but the emission run from 0 to 1.
    float base_color[3];
    float emission[3]; // Radiance, from the front only.
    float metallic, roughness;
    float specular;     // Zero: a matte surface. glTF's default is 1.
    float transmission; // Above zero, the mesh bounds a solid of glass.
} TesseraMesh;

// Copies the arrays. On failure the scene stays as it was.
TESSERA_API bool tessera_scene_add_mesh(TesseraScene *scene, const TesseraMesh *mesh,
                                        TesseraError *error);

TESSERA_API void tessera_scene_destroy(TesseraScene *scene);

// Renderers

typedef struct {
    size_t size;
    const char *devices;           // As for --devices: "auto" (the default), "gpu", "0,2", an id...
    double device_timeout_seconds; // When a silent device counts as hung; 30 by default.
    TesseraWarn *warn; // For devices that drop out. Kept until the renderer is destroyed.
    void *context;
} TesseraRendererOptions;

typedef struct TesseraRenderer TesseraRenderer;

// Each device gets a thread, and starts up in the background.
TESSERA_API TesseraRenderer *tessera_renderer_create(const TesseraRendererOptions *options,
                                                     TesseraError *error);

// Takes a copy, so the scene may then be changed or destroyed. Goes back to the default camera.
TESSERA_API bool tessera_renderer_set_scene(TesseraRenderer *renderer, const TesseraScene *scene,
                                            TesseraError *error);

// The default is the scene's first camera, or one that frames the scene. Fields override it.
typedef struct {
    size_t size;
    const char *name;                // One of the scene's cameras, by name or index.
    const double *eye, *target, *up; // Three each. With an eye, the target defaults to the middle.
    double fov_degrees;              // Vertical.
    double lens_radius, focus_distance;
} TesseraCamera;

// Needs a scene. It is cheap: nothing is built or uploaded again.
TESSERA_API bool tessera_renderer_set_camera(TesseraRenderer *renderer, const TesseraCamera *camera,
                                             TesseraError *error);

// Returns false if a driver is still busy, hung or compiling. Its thread is then left behind, and
// the process should end with _Exit, since a driver's exit handler may wait for that thread.
TESSERA_API bool tessera_renderer_destroy(TesseraRenderer *renderer);

#define TESSERA_NO_BOUNCES (-1) // Only what emits light is seen.

// The film depends on these, the scene and the camera, and never on the devices.
typedef struct {
    size_t size;
    uint32_t width, height;     // Both or neither. The default has 1280 on the long edge.
    uint32_t samples_per_pixel; // 64 by default, or as many as `seconds` allow.
    int32_t bounces;            // The most scattering events on a path; 12 by default.
    uint32_t seed;
    double seconds; // Stop near this time, with the same samples in every pixel.
    // Called every 50 ms or so, with the share that is done. Returns false to cancel.
    bool (*progress)(void *context, double share);
    void *context;
} TesseraRenderOptions;

typedef struct TesseraFilm TesseraFilm;

// Blocks until the frame ends. Sets `*film` to a new film, or to NULL. If it is cancelled or loses
// its last device, it fails, but still gives a film if any samples were finished.
TESSERA_API bool tessera_render(TesseraRenderer *renderer, const TesseraRenderOptions *options,
                                TesseraFilm **film, TesseraError *error);

// Films. They outlive their renderer.

// The film owns this, and later releases may add fields at the end.
typedef struct {
    uint32_t width, height;
    uint32_t samples_per_pixel; // What every pixel has.
    double render_seconds;
    const char *bottleneck;        // A sentence on what limited the render.
    const TesseraDevices *devices; // What each one did.
} TesseraFilmInfo;

TESSERA_API const TesseraFilmInfo *tessera_film_info(const TesseraFilm *film);

// Writes linear radiance: three floats for each pixel, in rows from the top. `capacity` is in
// floats.
TESSERA_API bool tessera_film_read(const TesseraFilm *film, float *rgb, size_t capacity,
                                   TesseraError *error);

typedef enum {
    TESSERA_TONEMAP_NEUTRAL = 0,
    TESSERA_TONEMAP_NONE = 1,
    TESSERA_TONEMAP_AGX = 2,
} TesseraTonemap;

// These apply to 8-bit formats only.
typedef struct {
    size_t size;
    TesseraTonemap tonemap;
    const double *exposure_ev; // By default 0, unless most of the picture would burn out.
} TesseraSaveOptions;

// As .png, .jpg, .bmp, .tga, .exr, .hdr or .pfm. An existing file is never left half-written.
TESSERA_API bool tessera_film_save(const TesseraFilm *film, const char *path,
                                   const TesseraSaveOptions *options, TesseraError *error);

TESSERA_API void tessera_film_destroy(TesseraFilm *film);

#ifdef __cplusplus
}
#endif

#endif
