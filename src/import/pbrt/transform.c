// The current transform, which has a value at each end of a span of time.
#include "import/pbrt/pbrt.h"
#include "shared/exact_math.h"

bool pbrt_moves(const PbrtTransform *transform)
{
    const Transform *at = transform->at;
    const Vec3 first[] = {at[0].x, at[0].y, at[0].z, at[0].origin},
               last[] = {at[1].x, at[1].y, at[1].z, at[1].origin};
    for (int i = 0; i < 4; i++)
        if (vec3_length(vec3_subtract(first[i], last[i])) > 0)
            return true;
    return false;
}

Transform pbrt_transform_at(const Pbrt *pbrt, const PbrtTransform *transform, double share)
{
    const double *shutter = pbrt->camera.shutter, *times = pbrt->times;
    double time = shutter[0] + share * (shutter[1] - shutter[0]);
    Transform local = transform->at[time > times[0]];
    if (time > times[0] && time < times[1] && pbrt_moves(transform))
        local = transform_interpolate(&transform->at[0], &transform->at[1],
                                      (time - times[0]) / (times[1] - times[0]));
    return transform_compose(&pbrt->root, &local);
}

static void apply(Pbrt *pbrt, Transform change, bool replaces)
{
    for (int end = 0; end < 2; end++) {
        Transform *current = &pbrt->state.transform.at[end];
        if (pbrt->state.is_active[end])
            *current = replaces ? change : transform_compose(current, &change);
        if (!transform_is_finite(current))
            statement_report(pbrt->statement, "the transform is too large");
    }
}

static Transform rotation(double degrees, Vec3 axis)
{
    SineCosine half = sine_cosine_of_turns((float)fmod(degrees / 720, 1));
    Vec3 part = vec3_scale(vec3_normalize(axis), half.sine);
    return transform_from_parts(vec3_all(0), (double[4]){part.x, part.y, part.z, half.cosine},
                                vec3_all(1));
}

static void look_at(Pbrt *pbrt, const double v[9])
{
    Transform camera = {.origin = {v[0], v[1], v[2]}}, inverse;
    camera.z = vec3_normalize(vec3_subtract((Vec3){v[3], v[4], v[5]}, camera.origin));
    camera.x = vec3_normalize(vec3_cross((Vec3){v[6], v[7], v[8]}, camera.z));
    camera.y = vec3_cross(camera.z, camera.x);
    if (transform_invert(&camera, &inverse))
        apply(pbrt, inverse, false);
    else
        statement_report(pbrt->statement, "LookAt has no direction, or one along its up vector");
}

static void read_matrix(Pbrt *pbrt, bool replaces)
{
    double m[16];
    if (!statement_numbers(pbrt->statement, m, 16))
        return;
    if (fabs(m[3]) + fabs(m[7]) + fabs(m[11]) + fabs(m[15] - 1) > 1e-4)
        pbrt_leave_out(pbrt, "the projective part of a transform");
    apply(pbrt, transform_from_matrix(m), replaces);
}

static void choose_active(Pbrt *pbrt)
{
    Word which = statement_word(pbrt->statement);
    bool *is_active = pbrt->state.is_active;
    is_active[0] = word_is(which, "all") || word_is(which, "starttime");
    is_active[1] = word_is(which, "all") || word_is(which, "endtime");
    if (!is_active[0] && !is_active[1])
        statement_report(pbrt->statement, "expected All, StartTime or EndTime");
}

static void use_system(Pbrt *pbrt)
{
    uint32_t index = pbrt_require(pbrt, NAME_SYSTEM, statement_text(pbrt->statement));
    if (index != NO_INDEX)
        pbrt->state.transform = pbrt->systems.items[index];
}

bool pbrt_read_transform(Pbrt *pbrt)
{
    Statement *statement = pbrt->statement;
    Word keyword = statement->keyword;
    double v[9] = {0};
    if (word_is(keyword, "identity")) {
        apply(pbrt, TRANSFORM_IDENTITY, true);
    } else if (word_is(keyword, "translate")) {
        statement_numbers(statement, v, 3);
        apply(pbrt, (Transform){{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {v[0], v[1], v[2]}}, false);
    } else if (word_is(keyword, "scale")) {
        statement_numbers(statement, v, 3);
        apply(pbrt, (Transform){.x = {v[0], 0, 0}, .y = {0, v[1], 0}, .z = {0, 0, v[2]}}, false);
    } else if (word_is(keyword, "rotate")) {
        if (statement_numbers(statement, v, 4))
            apply(pbrt, rotation(v[0], (Vec3){v[1], v[2], v[3]}), false);
    } else if (word_is(keyword, "lookat")) {
        if (statement_numbers(statement, v, 9))
            look_at(pbrt, v);
    } else if (word_is(keyword, "transform") || word_is(keyword, "concattransform")) {
        read_matrix(pbrt, word_is(keyword, "transform"));
    } else if (word_is(keyword, "activetransform")) {
        choose_active(pbrt);
    } else if (word_is(keyword, "transformtimes")) {
        statement_numbers(statement, pbrt->times, 2);
    } else if (word_is(keyword, "coordinatesystem")) {
        if (pbrt_check_memory(pbrt, LIST_PUSH(pbrt->systems, pbrt->state.transform)))
            pbrt_define(pbrt, NAME_SYSTEM, statement_text(statement), pbrt->systems.count - 1);
    } else if (word_is(keyword, "coordsystransform")) {
        use_system(pbrt);
    } else {
        return false;
    }
    return true;
}
