#include "import/cameras.h"

#include "base/text.h"
#include "image/picture.h"
#include "import/text/encoding.h"

typedef struct {
    const json_t *root, *frame;
    bool is_distorted, is_stretched;
    Error *error;
} Reader;

// A frame's own value wins over the file's.
static json_t *find(const Reader *self, const char *key)
{
    json_t *own = json_object_get(self->frame, key);
    return own && !json_is_null(own) ? own : json_object_get(self->root, key);
}

// Leaves `value` as it is if there is none.
static bool read_number(const Reader *self, const char *key, double least, double most,
                        double *value)
{
    json_t *number = find(self, key);
    if (!number || json_is_null(number))
        return true;
    *value = json_number_value(number);
    return (json_is_number(number) && *value >= least && *value <= most) ||
           FAIL(self->error, STATUS_INPUT, "%s: expected a number from %g to %g", key, least, most);
}

static bool read_pose(const Reader *self, Camera *camera)
{
    json_t *rows = json_object_get(self->frame, "transform_matrix");
    double columns[16] = {0};
    for (size_t i = 0; i < 12; i++) {
        json_t *number = json_array_get(json_array_get(rows, i / 4), i % 4);
        if (!json_is_number(number) || fabs(json_number_value(number)) > 1e30)
            return FAIL(self->error, STATUS_INPUT,
                        "transform_matrix: expected rows of four numbers");
        columns[i % 4 * 4 + i / 4] = json_number_value(number);
    }
    Transform transform = transform_from_matrix(columns);
    return (transform_determinant(&transform) > 0 && camera_set_transform(camera, &transform)) ||
           FAIL(self->error, STATUS_INPUT, "transform_matrix: it mirrors or flattens the camera");
}

static double half_tangent(double radians)
{
    return camera_half_height_from_fov(radians * 180 / M_PI);
}

static bool read_lens(Reader *self, ListedCamera *view)
{
    double width = 0, height = 0, focal_x = 0, focal_y = 0, angle_x = 0, angle_y = 0;
    if (!read_number(self, "w", 1, MAX_IMAGE_EDGE, &width) ||
        !read_number(self, "h", 1, MAX_IMAGE_EDGE, &height) ||
        !read_number(self, "fl_x", 1e-3, 1e12, &focal_x) ||
        !read_number(self, "fl_y", 1e-3, 1e12, &focal_y) ||
        !read_number(self, "camera_angle_x", 1e-6, 3.14, &angle_x) ||
        !read_number(self, "camera_angle_y", 1e-6, 3.14, &angle_y))
        return false;
    bool has_size = width > 0 && height > 0;
    double center_x = width / 2, center_y = height / 2;
    if (has_size && (!read_number(self, "cx", -100 * width, 100 * width, &center_x) ||
                     !read_number(self, "cy", -100 * height, 100 * height, &center_y)))
        return false;
    if (has_size) {
        view->width = (uint32_t)width;
        view->height = (uint32_t)height;
        view->camera.shift[0] = 0.5 - center_x / width;
        view->camera.shift[1] = center_y / height - 0.5;
    }
    self->is_stretched |= focal_x > 0 && focal_y > 0 && fabs(focal_x / focal_y - 1) > 1e-3;
    if (has_size && focal_x > 0)
        view->half_width = width / 2 / focal_x;
    else if (angle_x > 0)
        view->half_width = half_tangent(angle_x);
    else if (angle_y > 0)
        view->camera.half_height = half_tangent(angle_y);
    else
        return FAIL(self->error, STATUS_INPUT, "expected camera_angle_x, or fl_x with w and h");
    return true;
}

static bool read_projection(Reader *self, ListedCamera *view)
{
    static const char *const distortions[] = {"k1", "k2", "k3", "k4", "p1", "p2"};
    for (size_t i = 0; i < COUNT_OF(distortions); i++)
        self->is_distorted |= json_number_value(find(self, distortions[i])) != 0;
    const char *model = json_string_value(find(self, "camera_model"));
    model = model ? model : "PINHOLE";
    view->camera.panorama = strcmp(model, "EQUIRECTANGULAR") == 0;
    view->camera.orthographic = strcmp(model, "ORTHOPHOTO") == 0;
    if (strstr(model, "FISHEYE"))
        return FAIL(self->error, STATUS_INPUT, "camera_model: %.40s is not supported", model);
    return read_lens(self, view);
}

static bool read_frames(Reader *self, CameraList *list)
{
    json_t *frames = json_object_get(self->root, "frames");
    if (!json_array_size(frames))
        return FAIL(self->error, STATUS_INPUT, "expected an array \"frames\" that is not empty");
    for (size_t i = 0; i < json_array_size(frames); i++) {
        self->frame = json_array_get(frames, i);
        ListedCamera view = {0};
        const char *name = json_string_value(json_object_get(self->frame, "file_path"));
        text_copy(view.camera.name, sizeof view.camera.name, name ? name : "");
        if (!read_pose(self, &view.camera) || !read_projection(self, &view))
            return FAIL_AT(self->error, "frames[%zu]", i);
        if (!LIST_PUSH(*list, view))
            return FAIL_MEMORY(self->error);
    }
    return true;
}

bool cameras_decode(ByteView content, const Notifier *notifier, CameraList *list, Error *error)
{
    *list = (CameraList){0};
    Buffer text;
    if (!text_to_utf8(content, &text, error))
        return false;
    json_error_t fault;
    json_t *root = json_loadb(buffer_text(&text), text.size, JSON_DECODE_INT_AS_REAL, &fault);
    buffer_free(&text);
    if (!root)
        return FAIL(error, STATUS_INPUT, "line %d: %s", fault.line, fault.text);
    Reader reader = {.root = root, .error = error};
    bool ok = read_frames(&reader, list);
    json_decref(root);
    if (ok && reader.is_distorted)
        notifier_warn(notifier, "--cameras: lens distortion is left out");
    if (ok && reader.is_stretched)
        notifier_warn(notifier, "--cameras: pixels are square, so fl_x stands for fl_y too");
    return ok;
}

bool cameras_load(const char *path, const ImportOptions *options, CameraList *list, Error *error)
{
    Buffer content;
    *list = (CameraList){0};
    if (!import_read_file(path, options, &content, error))
        return false;
    bool ok = cameras_decode(buffer_view(&content), &options->notifier, list, error);
    buffer_free(&content);
    return ok || FAIL_AT(error, "%s", path);
}
