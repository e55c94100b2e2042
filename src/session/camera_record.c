#include "session/camera_record.h"

#include <stdio.h>

#include "base/file.h"
#include "base/text.h"
#include "session/output.h"

// A row of a matrix that takes points of the world, as columns.
typedef struct {
    Vec3 factors;
    double constant;
} Row;

static Row row_along(Vec3 axis, Vec3 origin)
{
    return (Row){.factors = axis, .constant = -vec3_dot(axis, origin)};
}

static Row row_sum(Row first, double first_factor, Row second, double second_factor)
{
    return (Row){.factors = vec3_advance(vec3_scale(first.factors, first_factor), second.factors,
                                         second_factor),
                 .constant = first.constant * first_factor + second.constant * second_factor};
}

// OpenEXR's matrices take points as rows.
static json_t *transposed(const Row rows[4])
{
    json_t *values = json_array();
    for (int i = 0; i < 16; i++) {
        const Row *row = &rows[i % 4];
        double value = i < 12 ? vec3_component(row->factors, i / 4) : row->constant;
        values = json_appended(values, json_real(value == 0 ? 0 : value)); // Never -0.
    }
    return values;
}

// OpenEXR's camera space is left-handed, with z forward. Its NDC run from 0,0 at the top left to
// 1,1; z is the depth, or for a perspective camera its reciprocal.
static json_t *camera_matrices(const View *view)
{
    const Camera *camera = &view->camera;
    const Row one = {.constant = 1};
    const Row local[4] = {row_along(camera_right(camera), camera->position),
                          row_along(camera->up, camera->position),
                          row_along(camera->forward, camera->position), one};
    json_t *matrices = json_pack("{so}", "worldToCamera", transposed(local));
    if (camera->panorama)
        return matrices;
    Row divisor = camera->orthographic ? one : local[2];
    double half_width = camera->half_height * view->width / view->height;
    const Row projected[4] = {
        row_sum(local[0], 0.5 / half_width, divisor, 0.5 - camera->shift[0]),
        row_sum(local[1], -0.5 / camera->half_height, divisor, 0.5 + camera->shift[1]),
        camera->orthographic ? local[2] : one, divisor};
    return json_extended(matrices, json_pack("{so}", "worldToNDC", transposed(projected)));
}

json_t *camera_attributes(const View *view, const Settings *settings, uint32_t frame)
{
    json_t *attributes = view->stereo ? json_object() : camera_matrices(view);
    if (settings_has_frames(settings))
        attributes =
            json_extended(attributes, json_pack("{si,si}", "frame", frame, "imageCounter", frame));
    if (settings->frames.end && !settings->cameras)
        attributes = json_extended(
            attributes, json_pack("{sf}", "framesPerSecond", settings->frames_per_second));
    return attributes;
}

Buffer camera_record_path(const Settings *settings)
{
    const char *pattern = settings->outputs.items[0], *name = path_name(pattern);
    size_t length = MIN_OF(strcspn(name, "#%"), strlen(name) - strlen(path_extension(name)));
    while (length && strchr("-_. ", name[length - 1]))
        length--;
    Buffer path = {0};
    buffer_printf(&path, "%.*s%scameras.json", (int)(name - pattern + (long)length), pattern,
                  length ? "-" : "");
    return path;
}

static json_t *pose_to_json(const Camera *camera)
{
    const Vec3 columns[4] = {camera_right(camera), camera->up, vec3_scale(camera->forward, -1),
                             camera->position};
    json_t *rows = json_array();
    for (int i = 0; i < 3; i++)
        rows = json_appended(
            rows, json_pack("[ffff]", vec3_component(columns[0], i), vec3_component(columns[1], i),
                            vec3_component(columns[2], i), vec3_component(columns[3], i)));
    return json_appended(rows, json_pack("[ffff]", 0.0, 0.0, 0.0, 1.0));
}

// Those of the crop.
static json_t *intrinsics_to_json(const View *view, Region crop)
{
    const Camera *camera = &view->camera;
    double focal = view->height / (2 * camera->half_height);
    if (!crop.width)
        crop = (Region){.width = view->width, .height = view->height};
    // clang-format off
    json_t *lens = json_pack("{ss,si,si,sf,sf,sf,sf}",
        "camera_model", camera->panorama ? "EQUIRECTANGULAR" : camera->orthographic ? "ORTHOPHOTO" : "PINHOLE",
        "w", crop.width,
        "h", crop.height,
        "fl_x", camera->panorama ? view->width / 2.0 : focal,
        "fl_y", camera->panorama ? view->width / 2.0 : focal,
        "cx", (0.5 - camera->shift[0]) * view->width - crop.x,
        "cy", (0.5 + camera->shift[1]) * view->height - crop.y);
    // clang-format on
    if (camera->panorama || camera->orthographic)
        return lens;
    return json_extended(lens,
                         json_pack("{sf}", "camera_angle_x", 2 * atan(crop.width / (2 * focal))));
}

static json_t *files_to_json(const Settings *settings, uint32_t frame)
{
    const char *first = settings->outputs.items[0];
    size_t folder = (size_t)(path_name(first) - first);
    json_t *files = json_array();
    for (size_t i = 0; i < settings->outputs.count; i++) {
        Buffer path = output_path(settings, settings->outputs.items[i], frame);
        const char *text = buffer_text(&path);
        files = json_appended(
            files, text_to_json(strncmp(text, first, folder) == 0 ? text + folder : text));
        buffer_free(&path);
    }
    return files;
}

static json_t *table_of_ids(const json_t *names)
{
    json_t *table = json_object();
    for (size_t i = 0; table && i < json_array_size(names); i++) {
        char id[24];
        snprintf(id, sizeof id, "%zu", i + 1);
        table = json_extended(table, json_pack("{sO}", id, json_array_get(names, i)));
    }
    return table;
}

static json_t *describe_conventions(void)
{
    // clang-format off
    return json_pack("{ss,ss,ss,ss}",
        "transform_matrix", "camera to world, by rows; the camera looks along -z, with x to the right and y up",
        "intrinsics", "in pixels, from the top left corner of the picture; a pixel's centre is at +0.5",
        "depth", "along the camera's axis, in scene units, at the pixel's centre; infinite for the background",
        "ids", "those of the layers object.id and material.id; 0 is the background");
    // clang-format on
}

bool camera_record_save(const FrameSet *set, const Settings *settings, const Framing *framing,
                        const char *path, Error *error)
{
    json_t *frames = json_array(),
           *record = json_pack("{so}", "conventions", describe_conventions());
    for (uint32_t frame = 0; frame < set->cameras.count; frame++) {
        View view;
        if (!frame_set_view(set, settings, framing, frame, &view, error)) {
            json_decref(frames);
            json_decref(record);
            return false;
        }
        json_t *files = files_to_json(settings, frame);
        json_t *entry =
            json_pack("{si,so,sO,so,so}", "index", frame, "name", text_to_json(view.camera.name),
                      "file_path", json_array_get(files, 0), "files", files, "transform_matrix",
                      pose_to_json(&view.camera));
        frames =
            json_appended(frames, json_extended(entry, intrinsics_to_json(&view, settings->crop)));
        if (!frame) // NeRF's own loader reads them only here.
            record = json_extended(record, intrinsics_to_json(&view, settings->crop));
    }
    Buffer text = {0};
    text_append_json(
        &text,
        json_extended(record,
                      json_pack("{so,so,so}", "frames", frames, "objects",
                                table_of_ids(json_object_get(set->names, "objects")), "materials",
                                table_of_ids(json_object_get(set->names, "materials")))));
    bool ok = text.failed ? FAIL_MEMORY(error) : file_write_atomic(path, buffer_view(&text), error);
    buffer_free(&text);
    return ok;
}
