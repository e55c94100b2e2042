// Where each eye sees a point, against similar triangles.
#include "support/rendering.h"

enum { WIDTH = 160, HEIGHT = 80 };

// Of the light in one eye's half, in pixels from its top left corner.
static Vec3 centroid(const FloatImage *image, size_t eye)
{
    Vec3 sum = {0, 0, 0};
    for (size_t y = 0; y < HEIGHT; y++)
        for (size_t x = 0; x < WIDTH; x++)
            sum = vec3_advance(sum, (Vec3){(double)x + 0.5, (double)y + 0.5, 1},
                               *float_image_pixel(image, eye * WIDTH + x, y));
    REQUIRE(sum.z > 0);
    return vec3_scale(sum, 1 / sum.z);
}

static void check_disparity(ViewRequest request, double eye_distance, double convergence,
                            double depth)
{
    const double sideways = 0.3 * depth, upward = 0.15 * depth;
    request.has_eye = request.has_target = request.has_up = true;
    request.eye = (Vec3){0, 10, 0};
    request.target = (Vec3){0, 7, 0};
    request.up = (Vec3){0, 0, -1};
    request.fov_degrees = 60;
    request.width = WIDTH;
    request.height = HEIGHT;
    request.stereo = STEREO_SIDE_BY_SIDE;
    View view;
    Error error;
    CHECK_OK(view_choose(&(Framing){0}, &request, &view, &error), error);
    Scene *scene = new_scene();
    add_square(scene, emitter(1), (Vec3){sideways, 10 - depth, -upward}, 0.05 * depth, false);
    StereoRig rig = {.eye_distance = view.eye_distance, .convergence = view.convergence};
    Rendering rendering =
        render_scene(scene, (RenderSpec){view.camera, WIDTH, HEIGHT, .spp = 64, .rig = rig});
    double focal_pixels = HEIGHT / 2.0 / tan(M_PI / 6);
    double disparity = focal_pixels * eye_distance * (1 / convergence - 1 / depth);
    for (size_t eye = 0; eye < 2; eye++) {
        Vec3 seen = centroid(&rendering.image, eye);
        CHECK_NEAR(seen.x, WIDTH / 2.0 + focal_pixels * 0.3 + (eye ? 0.5 : -0.5) * disparity, 0.03);
        // Cameras that were turned inward would disagree on this.
        CHECK_NEAR(seen.y, HEIGHT / 2.0 - focal_pixels * 0.15, 0.03);
    }
    float_image_free(&rendering.image);
}

TEST(disparity_follows_depth)
{
    const double depths[] = {1, 2, 5, 200};
    for (size_t i = 0; i < COUNT_OF(depths); i++)
        check_disparity((ViewRequest){.eye_distance = 0.4, .convergence = 2}, 0.4, 2, depths[i]);
}

TEST(eyes_converge_on_the_target_by_default)
{
    check_disparity((ViewRequest){0}, 0.1, 3, 3);
    check_disparity((ViewRequest){0}, 0.1, 3, 0.5);
}

RUN_TESTS(CASE(disparity_follows_depth), CASE(eyes_converge_on_the_target_by_default))
