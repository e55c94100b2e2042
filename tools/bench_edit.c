// Times edits in a scene of a million triangles: ten balls on a floor, with a lamp and a sky.
// Each figure runs from the edit to the end of a render of one sample, so it includes a whole unit.
// Usage: bench_edit [DEVICES]
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <tessera.h>
#include <time.h>

enum { BALLS = 10, RINGS = 224, VERTICES = (RINGS + 1) * RINGS, TRIANGLES = 2 * RINGS * RINGS };
enum { ROUNDS = 41 };

static TesseraError error;
static TesseraScene *scene;
static TesseraRenderer *renderer;

static void check(bool ok)
{
    if (ok)
        return;
    fprintf(stderr, "%s\n", error.message);
    _Exit(EXIT_FAILURE);
}

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void add_ball(double x)
{
    static float positions[VERTICES][3];
    static uint32_t indices[TRIANGLES / 2][6];
    for (uint32_t i = 0; i < VERTICES; i++) {
        uint32_t ring = i / RINGS, next = ring * RINGS + (i + 1) % RINGS;
        double down = M_PI * ring / RINGS, around = 2 * M_PI * (i % RINGS) / RINGS;
        positions[i][0] = (float)(x + sin(down) * sin(around));
        positions[i][1] = (float)(1 + cos(down));
        positions[i][2] = (float)(sin(down) * cos(around));
        const uint32_t quad[] = {i, i + RINGS, next + RINGS, i, next + RINGS, next};
        for (int corner = 0; ring < RINGS && corner < 6; corner++)
            indices[i][corner] = quad[corner];
    }
    TesseraMesh mesh = {.size = sizeof mesh,
                        .vertex_count = VERTICES,
                        .triangle_count = TRIANGLES,
                        .positions = (const float *)positions,
                        .indices = (const uint32_t *)indices,
                        .base_color = {0.8f, 0.5f, 0.2f},
                        .roughness = 0.4f,
                        .specular = 1};
    check(tessera_scene_add_mesh(scene, &mesh, &error));
}

static void build_scene(void)
{
    scene = tessera_scene_create(NULL, &error);
    check(scene);
    for (int i = 0; i < BALLS; i++)
        add_ball(2.5 * i);
    const float corners[] = {-40, 0, 30, 60, 0, 30, 10, 0, -50};
    TesseraMesh ground = {.size = sizeof ground,
                          .vertex_count = 3,
                          .triangle_count = 1,
                          .positions = corners,
                          .base_color = {0.5f, 0.5f, 0.5f}};
    check(tessera_scene_add_mesh(scene, &ground, &error));
    TesseraId lamp = tessera_scene_add(scene, TESSERA_LIGHT, NULL, &error);
    check(tessera_scene_set(scene, lamp, "position", (double[]){5, 9, 4}, 3, &error));
}

static void render(void)
{
    TesseraRenderOptions options = {
        .size = sizeof options, .width = 1, .height = 1, .samples_per_pixel = 1};
    TesseraFilm *film;
    check(tessera_render(renderer, &options, &film, &error));
    tessera_film_destroy(film);
}

static void change_nothing(double amount)
{
    (void)amount;
}

static void change_camera(double amount)
{
    TesseraCamera camera = {.size = sizeof camera, .eye = (double[]){amount, 5, 20}};
    check(tessera_renderer_set_camera(renderer, &camera, &error));
}

static void change_material(double amount)
{
    TesseraId material = tessera_scene_item(scene, TESSERA_MATERIAL, 3);
    check(tessera_scene_set(scene, material, "roughness", &amount, 1, &error));
    check(tessera_renderer_update_scene(renderer, scene, &error));
}

static void move_object(double amount)
{
    const double matrix[] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, amount, 0, 1};
    TesseraId object = tessera_scene_item(scene, TESSERA_OBJECT, 3);
    check(tessera_scene_set(scene, object, "transform", matrix, 16, &error));
    check(tessera_renderer_update_scene(renderer, scene, &error));
}

static int compare(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static void measure(const char *name, void (*edit)(double amount))
{
    double times[1 + ROUNDS];
    for (int round = 0; round <= ROUNDS; round++) {
        double start = now_ms();
        edit(0.1 + 0.02 * round);
        render();
        times[round] = now_ms() - start;
    }
    qsort(times + 1, ROUNDS, sizeof *times, compare);
    printf("%-10s %9.2f %9.2f %9.2f\n", name, times[0], times[1 + ROUNDS / 2], times[ROUNDS]);
}

int main(int argc, char **argv)
{
    TesseraRendererOptions options = {.size = sizeof options, .devices = argc > 1 ? argv[1] : NULL};
    renderer = tessera_renderer_create(&options, &error);
    check(renderer);
    build_scene();
    check(tessera_renderer_set_scene(renderer, scene, &error));
    render();
    printf("%-10s %9s %9s %9s\n", "ms", "first", "median", "longest");
    measure("nothing", change_nothing);
    measure("camera", change_camera);
    measure("material", change_material);
    measure("move", move_object);
    tessera_renderer_destroy(renderer);
    tessera_scene_destroy(scene);
    return EXIT_SUCCESS;
}
