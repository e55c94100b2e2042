// Builds a golden pyramid from arrays, and saves it from two sides as pyramid-0.png and
// pyramid-1.png.
#include <stdio.h>
#include <tessera.h>

static bool add_shapes(TesseraScene *scene, TesseraError *error)
{
    static const float floor_corners[] = {-9, 0, 9, 9, 0, 9, 9, 0, -9, -9, 0, -9};
    static const float corners[] = {-1, 0, 1, 1, 0, 1, 1, 0, -1, -1, 0, -1, 0, 1.5f, 0};
    static const uint32_t square[] = {0, 1, 2, 0, 2, 3},
                          sides[] = {0, 1, 4, 1, 2, 4, 2, 3, 4, 3, 0, 4};
    TesseraMesh floor = {.size = sizeof floor,
                         .vertex_count = 4,
                         .triangle_count = 2,
                         .positions = floor_corners,
                         .indices = square,
                         .base_color = {0.2f, 0.3f, 0.5f}};
    TesseraMesh pyramid = {.size = sizeof pyramid,
                           .vertex_count = 5,
                           .triangle_count = 4,
                           .positions = corners,
                           .indices = sides,
                           .base_color = {1, 0.77f, 0.34f},
                           .metallic = 1,
                           .roughness = 0.4f};
    return tessera_scene_add_mesh(scene, &floor, error) &&
           tessera_scene_add_mesh(scene, &pyramid, error);
}

int main(void)
{
    TesseraError error;
    TesseraScene *scene = tessera_scene_create(NULL, &error);
    TesseraRenderer *renderer = scene ? tessera_renderer_create(NULL, &error) : NULL;
    bool ok = renderer && add_shapes(scene, &error) &&
              tessera_renderer_set_scene(renderer, scene, &error);
    for (int side = 0; ok && side < 2; side++) {
        const double eye[3] = {side ? -3 : 2, 2, 4}, target[3] = {0, 0.5, 0};
        TesseraCamera camera = {.size = sizeof camera, .eye = eye, .target = target};
        TesseraRenderOptions options = {
            .size = sizeof options, .width = 240, .height = 160, .samples_per_pixel = 16};
        TesseraFilm *film = NULL;
        ok = tessera_renderer_set_camera(renderer, &camera, &error) &&
             tessera_render(renderer, &options, &film, &error) &&
             tessera_film_save(film, side ? "pyramid-1.png" : "pyramid-0.png", NULL, &error);
        tessera_film_destroy(film);
    }
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    tessera_scene_destroy(scene);
    tessera_renderer_destroy(renderer);
    return !ok;
}
