// render_file PICTURE [SCENE]: renders a scene on all devices, and says what each one did.
#include <stdio.h>
#include <stdlib.h>
#include <tessera.h>

static bool show_progress(void *context, double share)
{
    (void)context;
    fprintf(stderr, "\r%3.0f%%\r", 100 * share);
    return true; // False would cancel.
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs("Usage: render_file PICTURE [SCENE]\n", stderr);
        return EXIT_FAILURE;
    }
    TesseraRenderOptions options = {.size = sizeof options,
                                    .width = 320,
                                    .height = 180,
                                    .samples_per_pixel = 16,
                                    .progress = show_progress};
    TesseraError error;
    TesseraFilm *film = NULL;
    TesseraScene *scene = tessera_scene_load(argv[2], NULL, &error);
    TesseraRenderer *renderer = scene ? tessera_renderer_create(NULL, &error) : NULL;
    bool ok = renderer && tessera_renderer_set_scene(renderer, scene, &error) &&
              tessera_render(renderer, &options, &film, &error) &&
              tessera_film_save(film, argv[1], NULL, &error);

    const TesseraDevice *device;
    for (size_t i = 0; ok && (device = tessera_devices_get(tessera_film_info(film)->devices, i));
         i++)
        printf("%s: %s, %llu samples\n", device->name, device->status,
               (unsigned long long)device->samples);
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    tessera_film_destroy(film);
    tessera_scene_destroy(scene);
    if (!tessera_renderer_destroy(renderer) && fflush(NULL) == 0)
        _Exit(!ok); // A driver is stuck, and would hold up a normal exit.
    return !ok;
}
