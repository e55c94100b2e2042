// Camera moves and picking, against geometry.
#include "pack/pick.h"
#include "session/scene_source.h"
#include "support/rendering.h"
#include "view/navigate.h"

static const ViewRequest start = {.has_eye = true,
                                  .has_target = true,
                                  .eye = {1, 2, 7},
                                  .target = {1, 2, 3},
                                  .fov_degrees = 90,
                                  .width = 200,
                                  .height = 100};

static View resolve(const ViewRequest *request)
{
    View view;
    Error error;
    CHECK_OK(view_choose(&(Framing){0}, request, &view, &error), error);
    return view;
}

TEST(moves_go_where_the_hand_does)
{
    const View view = resolve(&start);
    ViewRequest moved = start;
    navigate_orbit(&moved, &view, 0.25, 0); // Dragging to the right turns the scene that way.
    CHECK_AT(moved.eye, 1e-4, -3, 2, 3);
    CHECK_AT(moved.target, 1e-4, 1, 2, 3);
    navigate_look(&moved, &view, 0.25, 0);
    CHECK_AT(moved.eye, 1e-4, 1, 2, 7);
    CHECK_AT(moved.target, 1e-4, 5, 2, 7);
    navigate_pan(&moved, &view, 0.5, 1);
    CHECK_AT(moved.target, 1e-4, -3, -2, 3);
    navigate_zoom(&moved, &view, 0.25);
    CHECK_AT(moved.eye, 1e-4, 1, 2, 4);
    navigate_fly(&moved, &view, (Vec3){1, 2, 3});
    CHECK_AT(moved.eye, 1e-4, 2, 4, 4);
    CHECK_AT(moved.target, 1e-4, 2, 4, 0);
}

TEST(no_sequence_of_moves_breaks_the_camera)
{
    ViewRequest request = start;
    uint64_t random = 1;
    for (int step = 0; step < 20000; step++) {
        View view = resolve(&request);
        CHECK_NEAR(camera_right(&view.camera).y, 0, 1e-9);
        CHECK_NEAR(camera_fov_degrees(&view.camera), 90, 1e-3);
        REQUIRE(view.camera.up.y > 0);
        if (step % 2)
            navigate_orbit(&request, &view, random_unit(&random), random_unit(&random) - 0.5);
        else
            navigate_zoom(&request, &view, step < 10000 ? 0.5 : 2);
    }
}

TEST(picks_find_the_nearest_surface_in_both_layouts)
{
    for (Layout layout = 0; layout < LAYOUT_COUNT; layout++) {
        Scene *scene = new_scene();
        uint32_t ball = shape_add_sphere(scene, scene_add_material(scene, lambertian(1)), 128);
        for (int i = 0; i < 5; i++)
            REQUIRE(
                scene_place(scene, ball, (Vec3){100 + 3.0 * i, 2, 0}, 0.1 * i, ALL(0.5 + 0.1 * i)));
        add_square(scene, lambertian(1), (Vec3){106, 0, 0}, 9, false);
        Error error;
        PackedScene *packed = pack_scene(scene, 1U << layout, &error);
        CHECK_OK(packed, error);
        for (int i = 0; i < 5; i++) {
            Vec3 above = {100.3 + 3.0 * i, 10, 0}, down = {0, -2, 0};
            double radius = 0.5 + 0.1 * i;
            CHECK_NEAR(packed_scene_pick(packed, above, down),
                       (8 - sqrt(radius * radius - 0.09)) / 2, 1e-3);
            above.z = 2;
            CHECK_NEAR(packed_scene_pick(packed, above, down), 5, 1e-5);
            REQUIRE(isinf(packed_scene_pick(packed, above, (Vec3){0, 1, 0})));
        }
        ViewRequest request = start;
        request.eye = (Vec3){106, 4, 8};
        request.target = (Vec3){106, 4, 0};
        View view = resolve(&request);
        const PreparedScene prepared = {.packed = packed};
        REQUIRE(!navigate_focus(&request, &view, &prepared, 0, 0.5, false));
        REQUIRE(navigate_focus(&request, &view, &prepared, 0.25, -0.8, false));
        CHECK_AT(request.target, 1e-4, 106, 4, 3);
        REQUIRE(navigate_focus(&request, &view, &prepared, 0.25, -0.8, true));
        CHECK_AT(request.target, 1e-4, 108.5, 0, 3);
        packed_scene_release(packed);
        scene_destroy(scene);
    }
}

TEST(no_move_takes_the_camera_out_of_a_room)
{
    Scene *scene = new_scene();
    uint32_t ball = shape_add_sphere(scene, scene_add_material(scene, lambertian(1)), 64);
    REQUIRE(scene_place(scene, ball, (Vec3){1, 2, 5}, 0, ALL(3)));
    Error error;
    const PreparedScene room = {.packed = pack_scene(scene, 1, &error)};
    CHECK_OK(room.packed, error);
    ViewRequest request = start;
    uint64_t random = 1, moves = 0;
    for (int step = 0; step < 3000; step++) {
        request = step % 30 ? request : start;
        View view = resolve(&request);
        ViewRequest moved = request;
        double x = random_unit(&random) - 0.5, y = random_unit(&random) - 0.5;
        if (step % 3 == 0)
            navigate_orbit(&moved, &view, x / 4, y / 4);
        else if (step % 3 == 1)
            navigate_pan(&moved, &view, x / 2, y / 2);
        else
            navigate_zoom(&moved, &view, exp2(x));
        if (navigate_stay_inside(&moved, &view, &room)) {
            request = moved;
            moves++;
        }
        REQUIRE(vec3_length(vec3_subtract(request.eye, (Vec3){1, 2, 5})) < 3);
    }
    REQUIRE(moves > 2500);

    // From outside, nothing is in the way.
    request = start;
    request.eye.z = 12;
    View view = resolve(&request);
    navigate_zoom(&request, &view, 0.25);
    REQUIRE(navigate_stay_inside(&request, &view, &room));
    CHECK_AT(request.eye, 1e-4, 1, 2, 5.25);
    packed_scene_release(room.packed);
    scene_destroy(scene);
}

RUN_TESTS(CASE(no_move_takes_the_camera_out_of_a_room), CASE(moves_go_where_the_hand_does),
          CASE(no_sequence_of_moves_breaks_the_camera),
          CASE(picks_find_the_nearest_surface_in_both_layouts))
