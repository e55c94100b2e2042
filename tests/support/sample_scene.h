// A scene with every kind of item, which is written as glTF and built through the public functions.
#pragma once

#include "include/tessera.h"
#include "support/check.h"

enum { WIDTH = 48, HEIGHT = 36, FLOATS = 3 * WIDTH * HEIGHT };

typedef struct {
    const char *name;
    double values[6];
    size_t count; // Zero: it takes the plain texture.
} Setting;

typedef struct {
    const char *json;
    Setting settings[9];
} SampleMaterial;

extern const SampleMaterial materials[];
extern const size_t material_count;

typedef struct {
    float positions[12], normals[12], uvs[8], second_uvs[8], tangents[16], colors[16];
    uint32_t indices[6];
} Square;

extern const Square square;

enum { IMAGE_WIDTH = 3, IMAGE_HEIGHT = 2, IMAGE_BYTES = 4 * IMAGE_WIDTH * IMAGE_HEIGHT };
extern const uint8_t texels[2][IMAGE_BYTES];

// What differs between the file and its edited form.
typedef struct {
    double wall_roughness, copy_height, bulb_candela, yfov, bulge;
    int image;
    bool has_extras; // An object and a light.
} Variation;

extern const Variation original, edited;
extern const TesseraSceneOptions dark_sky;

extern TesseraError failure;
#define MUST(call) CHECK_OK(call, failure)

#define SET(scene, id, name, ...)                                                                  \
    MUST(tessera_scene_set(scene, id, name, (double[]){__VA_ARGS__},                               \
                           COUNT_OF(((double[]){__VA_ARGS__})), &failure))

TesseraId add(TesseraScene *scene, TesseraKind kind, const char *name);
TesseraId find(const TesseraScene *scene, TesseraKind kind, const char *name);
TesseraId id_in(const TesseraScene *scene, TesseraId id, const char *parameter);
TesseraScene *load(const Variation *variation, const TesseraSceneOptions *options);
void set_image(TesseraScene *scene, TesseraId texture, const uint8_t *rgba);
TesseraGeometry bare_square(void);
void set_wall(TesseraScene *scene, TesseraId mesh, const Variation *variation);
TesseraId place(TesseraScene *scene, TesseraId mesh, const char *name, double x, double y,
                double z);
void move_copy(TesseraScene *scene, TesseraId object, double height);
TesseraScene *build(void);
void render(const TesseraScene *scene, const char *camera_name, float rgb[FLOATS]);
double largest_difference(const TesseraScene *first, const TesseraScene *second,
                          const char *camera_name);
bool films_are_equal(const TesseraScene *first, const TesseraScene *second,
                     const char *camera_name);
int start_renderer(void **state);
int stop_renderer(void **state);
