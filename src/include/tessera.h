// Tessera: a path tracer that puts every OpenCL device of a machine to work on one frame.
//
// Ownership. What a function returns as a handle is yours, until you pass it to its destroy
// function, which also takes NULL. Nothing that you pass in is kept after the call, except for
// the `warn` function of a renderer, and its context.
//
// Threads. Different handles may be used at once, from any threads. One handle may be used by one
// thread at a time, or by several if all pass it as const. Callbacks run on the calling thread, and
// must not use the handle that the call is for.
//
// Options. TesseraOptions holds any option of `tessera render`, by name. The most common ones also
// have structs. Each struct begins with its `size`, which you set to its sizeof. A zero field takes
// its default, and a NULL pointer takes them all. Later releases only add fields at the end.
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
    TESSERA_ERROR_CANCELLED = 6, // The caller said so.
} TesseraStatus;

typedef struct {
    TesseraStatus status;
    char message[1020]; // Names the file, the place and the cause.
} TesseraError;

typedef void TesseraWarn(void *context, const char *message);

// Options

// A function that takes these reads those that concern it, so one set can serve a whole render.
// NULL stands for the defaults.
typedef struct TesseraOptions TesseraOptions;

TESSERA_API TesseraOptions *tessera_options_create(TesseraError *error);

// The name and the value are as `tessera render --help` gives them, without the dashes in front, as
// in ("size", "1920x1080"). A flag takes "true" or "false". A NULL value restores the default.
// "aov", and those that may be repeated, add to what they have. On failure nothing changes.
TESSERA_API bool tessera_options_set(TesseraOptions *options, const char *name, const char *value,
                                     TesseraError *error);

// For the warnings of whatever is opened or merged with these options.
TESSERA_API void tessera_options_set_warn(TesseraOptions *options, TesseraWarn *warn,
                                          void *context);

TESSERA_API void tessera_options_destroy(TesseraOptions *options);

// Devices

// The library owns this, and later releases may add fields at the end.
typedef struct {
    uint32_t index;
    const char *id; // Stable from run to run.
    const char *name, *platform;
    const char *type; // "gpu", "cpu", "accelerator" or "simulator".
    // What it did for a film. In a list of the machine's devices: "ok", "" and zeroes.
    const char *status; // "ok", "failed", "hung", "wrong" or "skipped".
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

// Reads a glTF, pbrt, OBJ, PLY, STL or NanoVDB file. A NULL path gives the built-in scene.
TESSERA_API TesseraScene *tessera_scene_load(const char *path, const TesseraSceneOptions *options,
                                             TesseraError *error);

// The same, with the options under Scene and Lighting.
TESSERA_API TesseraScene *tessera_scene_open(const char *path, const TesseraOptions *options,
                                             TesseraError *error);

// Moves what the file's animation moves to where it is at this time. The file is not read again.
TESSERA_API bool tessera_scene_pose(TesseraScene *scene, double seconds, TesseraError *error);

// An empty scene.
TESSERA_API TesseraScene *tessera_scene_create(const TesseraSceneOptions *options,
                                               TesseraError *error);

// The same, with the options under Scene and Lighting.
TESSERA_API TesseraScene *tessera_scene_open_empty(const TesseraOptions *options,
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

// Editing a scene. The manual's page on scenes from arrays lists each kind's parameters. A call
// that fails leaves the scene as it was.

// Names an item of one scene for as long as that scene lives. Zero is none.
typedef uint32_t TesseraId;

typedef enum {
    TESSERA_OBJECT = 1, // A mesh in a place. Objects that share a mesh are instances of it.
    TESSERA_MESH = 2,
    TESSERA_MATERIAL = 3,
    TESSERA_TEXTURE = 4,
    TESSERA_LIGHT = 5,
    TESSERA_CAMERA = 6,
    TESSERA_ENVIRONMENT = 7, // Each scene has just one.
} TesseraKind;

// Adds an item with default parameters. The name may be NULL.
TESSERA_API TesseraId tessera_scene_add(TesseraScene *scene, TesseraKind kind, const char *name,
                                        TesseraError *error);

// A kind's items in the order of the file, and then of adding. Zero past the last.
TESSERA_API TesseraId tessera_scene_item(const TesseraScene *scene, TesseraKind kind, size_t place);

// "" for an item without one; NULL for a wrong id. It lives until the scene is next changed.
TESSERA_API const char *tessera_scene_name(const TesseraScene *scene, TesseraId id);

// The first item of this name, or zero.
TESSERA_API TesseraId tessera_scene_find(const TesseraScene *scene, TesseraKind kind,
                                         const char *name);

// The name of one of a kind's parameters; NULL past the last. It sets the `count` of its values,
// and the kind of item that it `names`, or zero. Either may be NULL.
TESSERA_API const char *tessera_parameter(TesseraKind kind, size_t place, size_t *count,
                                          TesseraKind *names);

// `count` must be the parameter's. A flag is 0 or 1, and a parameter that names another item is its
// id.
TESSERA_API bool tessera_scene_set(TesseraScene *scene, TesseraId id, const char *parameter,
                                   const double *values, size_t count, TesseraError *error);
TESSERA_API bool tessera_scene_get(const TesseraScene *scene, TesseraId id, const char *parameter,
                                   double *values, size_t count, TesseraError *error);

// Triangles, whose front is where the corners run anticlockwise. Only the positions are needed.
typedef struct {
    size_t size;
    size_t vertex_count, triangle_count;
    const float *positions, *normals; // Three for each vertex.
    const float *uvs, *second_uvs;    // Two; as in glTF, 0,0 is a texture's top left.
    const float *tangents, *colors;   // Four.
    const uint32_t *indices;    // Three for each triangle; or NULL, for the vertices in order.
    const TesseraId *materials; // One for each triangle, or one for all.
    size_t material_count;
} TesseraGeometry;

// Replaces a mesh's triangles with a copy of these. With none, it frees them.
TESSERA_API bool tessera_scene_set_geometry(TesseraScene *scene, TesseraId mesh,
                                            const TesseraGeometry *geometry, TesseraError *error);

// In rows from the top. Give one of the two arrays.
typedef struct {
    size_t size;
    uint32_t width, height;
    size_t channels;      // 1 grey, 3 RGB, or 4 with alpha.
    const uint8_t *bytes; // As in a PNG file: sRGB where they stand for colours.
    const float *floats;  // Linear.
} TesseraPixels;

// Replaces the image of a texture, or the environment's map, with a copy of these.
TESSERA_API bool tessera_scene_set_pixels(TesseraScene *scene, TesseraId id,
                                          const TesseraPixels *pixels, TesseraError *error);

// Densities, from an array or from a file.
typedef struct {
    size_t size;
    uint32_t counts[3];      // Of cells along x, y and z. They fill the cube from 0 to 1.
    const float *densities;  // One for each, with x changing fastest.
    const char *path;        // Or a NanoVDB file, whose grid lies where the file puts it.
    const double *transform; // Sixteen by columns, to place either in the scene; or NULL.
} TesseraGrid;

// Makes a material's medium vary with a copy of these densities. With none, it is even again.
TESSERA_API bool tessera_scene_set_grid(TesseraScene *scene, TesseraId material,
                                        const TesseraGrid *grid, TesseraError *error);

// Gives a point or spot light the "intensity" and the "profile_texture" of an IES file.
TESSERA_API bool tessera_scene_read_profile(TesseraScene *scene, TesseraId light, const char *path,
                                            TesseraError *error);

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

// The same, with the options under Devices, and "kernel", "wait" and "trace".
TESSERA_API TesseraRenderer *tessera_renderer_open(const TesseraOptions *options,
                                                   TesseraError *error);

// Takes a copy, so the scene may then be changed or destroyed. Goes back to the default camera.
// No render may be running.
TESSERA_API bool tessera_renderer_set_scene(TesseraRenderer *renderer, const TesseraScene *scene,
                                            TesseraError *error);

// The same for a scene that it has been given before, and that has been edited since. Only what has
// changed is built and uploaded again. The camera stays, and goes on framing the same bounds.
TESSERA_API bool tessera_renderer_update_scene(TesseraRenderer *renderer, const TesseraScene *scene,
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

// Cancels any render first, and ends the drivers' processes. Returns false only if drivers run in
// this process, for want of tessera-device, and one is still busy. Its thread is then left behind,
// and the process should end with _Exit, since a driver's exit handler may wait for that thread.
TESSERA_API bool tessera_renderer_destroy(TesseraRenderer *renderer);

#define TESSERA_NO_BOUNCES (-1) // Only what emits light is seen.

// The film depends on these, the scene and the camera, and never on the devices.
typedef struct {
    size_t size;
    uint32_t width, height;     // Both or neither. The default has 1280 on the long edge.
    uint32_t samples_per_pixel; // 64 by default, or as many as `seconds` allow.
    int32_t bounces;            // The most on a path. By default 12, and more in glass.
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

// Starts what `tessera render` would do with these options, and returns. It goes on by itself, and
// writes any "output". Without an option under Camera, it uses the renderer's camera. It fails if
// an option of the scene or of the renderer differs from the one that they were opened with.
TESSERA_API bool tessera_renderer_start(TesseraRenderer *renderer, const TesseraOptions *options,
                                        TesseraError *error);

// The renderer owns this until its next poll, and later releases may add fields at the end.
typedef struct {
    bool running;
    double share;               // Of the whole render, from 0 to 1.
    uint32_t frame;             // The one in hand,
    uint32_t samples_per_pixel; // and what each of its pixels has.
    const char *activity;       // What it is doing instead of sampling; or "".
    double seconds_left;        // Of the whole render. Negative while that is unknown.
    const char *const *files;   // Those that it has finished since the last poll.
    size_t file_count;
} TesseraProgress;

// Waits until the render has ended, for at most `seconds`, and passes on its warnings. NULL if it
// has failed, was cancelled, or could not write a file.
TESSERA_API const TesseraProgress *tessera_renderer_poll(TesseraRenderer *renderer, double seconds,
                                                         TesseraError *error);

// Has the render end soon, saving what it has; poll tells when. Unlike the other functions, it may
// be called from any thread and from a callback.
TESSERA_API void tessera_renderer_cancel(TesseraRenderer *renderer);

// Sets `*film` to the latest image as it is now, also while it is being rendered; or to NULL if it
// has not begun, or has ended without a sample.
TESSERA_API bool tessera_renderer_snapshot(TesseraRenderer *renderer, TesseraFilm **film,
                                           TesseraError *error);

// Films. They outlive their renderer.

// Reads a .film file, or joins several parts as `tessera merge` does.
TESSERA_API TesseraFilm *tessera_film_merge(const char *const *paths, size_t count,
                                            const TesseraOptions *options, TesseraError *error);

// The film owns this, and later releases may add fields at the end.
typedef struct {
    uint32_t width, height;     // Of the picture: the crop, with both eyes.
    uint32_t samples_per_pixel; // What every pixel has.
    double render_seconds;
    const char *bottleneck;        // A sentence on what limited the render.
    const TesseraDevices *devices; // What each one did.
} TesseraFilmInfo;

TESSERA_API const TesseraFilmInfo *tessera_film_info(const TesseraFilm *film);

// Writes linear radiance: three floats for each pixel, in rows from the top. `capacity` is in
// floats. It is denoised, and in another colour space, if the render asked for that.
TESSERA_API bool tessera_film_read(const TesseraFilm *film, float *rgb, size_t capacity,
                                   TesseraError *error);

// The film owns this, and later releases may add fields at the end.
typedef struct {
    const char *name; // Such as "color", which is never denoised, "alpha", "depth" or "diffuse".
    size_t channels;
} TesseraLayer;

// The layers that it has. NULL past the last.
TESSERA_API const TesseraLayer *tessera_film_layer(const TesseraFilm *film, size_t place);

// Writes the floats of each pixel of one of those, or of "denoised" or "denoised_alpha".
TESSERA_API bool tessera_film_read_layer(const TesseraFilm *film, const char *layer, float *values,
                                         size_t capacity, TesseraError *error);

// Writes JSON: the "report" of its render, the "names" of its ids and light groups, and the
// "attributes" of its OpenEXR files, such as Cryptomatte's manifests. Returns the bytes that this
// takes, with the final zero, and leaves `text` empty if it has fewer. Zero without memory.
TESSERA_API size_t tessera_film_describe(const TesseraFilm *film, char *text, size_t capacity);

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

// As .png, .jpg, .bmp, .tga, .exr, .hdr, .pfm or .film, with the render's layers and denoising, and
// its tone if `options` is NULL. An existing file is never left half-written.
TESSERA_API bool tessera_film_save(const TesseraFilm *film, const char *path,
                                   const TesseraSaveOptions *options, TesseraError *error);

// Saves each "output", with "half" and the options under Exposure and denoising.
TESSERA_API bool tessera_film_write(const TesseraFilm *film, const TesseraOptions *options,
                                    TesseraError *error);

TESSERA_API void tessera_film_destroy(TesseraFilm *film);

#ifdef __cplusplus
}
#endif

#endif
