// Accessors: plain, interleaved, normalised and sparse.
#include "import/gltf/gltf.h"
#include "shared/portable.h"

static bool read_component_type(const Field *object, Accessor *accessor)
{
    Field field = field_member(object, "componentType");
    uint64_t type = field_as_whole(&field, 0);
    if (!field_require(object, "componentType"))
        return false;
    if (type < COMPONENT_INT8 || type > COMPONENT_FLOAT || type == COMPONENT_UINT32 - 1)
        return FIELD_FAIL(&field, "is not one of glTF's component types");
    accessor->component_type = (unsigned)type;
    if (type <= COMPONENT_UINT8)
        accessor->component_bytes = 1;
    else
        accessor->component_bytes = type <= COMPONENT_UINT16 ? 2 : 4;
    return true;
}

static bool read_shape(Accessor *accessor, const Field *user, unsigned least, unsigned most)
{
    static const char *const names[] = {[1] = "SCALAR", "VEC2", "VEC3", "VEC4", [16] = "MAT4"};
    const char *type = field_string(&accessor->field, "type", "");
    for (unsigned components = least; components <= most; components++)
        if (names[components] && strcmp(type, names[components]) == 0)
            accessor->components = components;
    if (!field_require(&accessor->field, "type"))
        return false;
    if (!accessor->components)
        return FIELD_FAIL(user, "needs a %s, but accessors[%zu].type is \"%s\"", names[least],
                          accessor->field.index, type);
    return true;
}

static size_t element_bytes(const Accessor *accessor)
{
    return (size_t)accessor->components * accessor->component_bytes;
}

static bool fits_in_view(const Accessor *accessor, uint64_t offset, size_t view_size)
{
    if (!accessor->count)
        return offset <= view_size;
    uint64_t first_end = offset + element_bytes(accessor);
    return first_end <= view_size &&
           accessor->count - 1 <= (view_size - first_end) / accessor->stride;
}

// Points the accessor at the view that `object` names. `count` is blamed if it does not fit.
static bool attach_view(Gltf *gltf, const Field *object, const Field *count, Accessor *accessor)
{
    Field view = field_follow_member(object, "bufferView", &gltf->views);
    uint64_t offset = field_whole(object, "byteOffset", 0);
    ByteView bytes;
    if (!field_require(object, "bufferView"))
        return false;
    if (!gltf_view_bytes(gltf, &view, &bytes, &accessor->stride))
        return false;
    size_t size = element_bytes(accessor);
    if (!accessor->stride)
        accessor->stride = size;
    if (accessor->stride < size)
        return FIELD_FAIL(&view, "byteStride is %zu, less than an element's %zu bytes",
                          accessor->stride, size);
    if (!fits_in_view(accessor, offset, bytes.size))
        return FIELD_FAIL(
            count, "%zu elements from byte %llu do not fit in the %zu bytes of bufferViews[%zu]",
            accessor->count, (unsigned long long)offset, bytes.size, view.index);
    accessor->data = bytes.data + offset;
    return true;
}

// Gives the accessor packed memory of its own, zeroed where it has no view.
static bool materialize(Gltf *gltf, const Field *count, Accessor *accessor)
{
    size_t size = element_bytes(accessor);
    if (!accessor->data && !gltf_check_limit(gltf, count, LIMIT_TRIANGLES, accessor->count))
        return false;
    accessor->owned = memory_zeroed(accessor->count, size);
    if (!accessor->owned)
        return FIELD_FAIL_MEMORY(count);
    for (size_t i = 0; accessor->data && i < accessor->count; i++)
        memcpy(accessor->owned + i * size, accessor->data + i * accessor->stride, size);
    accessor->data = accessor->owned;
    accessor->stride = size;
    return true;
}

static bool apply_sparse(Gltf *gltf, const Field *sparse, Accessor *accessor)
{
    Field count = field_member(sparse, "count");
    Field places = field_member(sparse, "indices");
    Field contents = field_member(sparse, "values");
    Accessor indices = {.count = field_as_whole(&count, 0), .components = 1};
    Accessor values = *accessor;
    values.count = indices.count;
    if (!field_require(sparse, "count"))
        return false;
    if (!read_component_type(&places, &indices))
        return false;
    if (!attach_view(gltf, &places, &count, &indices))
        return false;
    if (!attach_view(gltf, &contents, &count, &values))
        return false;
    if (!accessor_is_unsigned(&indices))
        return FIELD_FAIL(&places, "expected unsigned integers");
    for (size_t i = 0; i < indices.count; i++) {
        uint32_t place = accessor_whole(&indices, i, 0);
        if (place >= accessor->count)
            return FIELD_FAIL(&places, "element %zu is %u, but the accessor has only %zu", i, place,
                              accessor->count);
        memcpy(accessor->owned + place * accessor->stride, values.data + i * values.stride,
               accessor->stride);
    }
    return true;
}

bool accessor_open(Gltf *gltf, const Field *index, unsigned least, unsigned most,
                   Accessor *accessor)
{
    *accessor = (Accessor){.field = field_follow(index, &gltf->accessors)};
    const Field *field = &accessor->field;
    if (!field->json)
        return field_ok(index);
    Field count = field_member(field, "count");
    Field sparse = field_member(field, "sparse");
    bool has_view = field_member(field, "bufferView").json != NULL;
    accessor->count = field_as_whole(&count, 0);
    accessor->normalized = field_flag(field, "normalized");
    if (!field_require(field, "count"))
        return false;
    if (!read_component_type(field, accessor))
        return false;
    if (!read_shape(accessor, index, least, most))
        return false;
    if (has_view && !attach_view(gltf, field, &count, accessor))
        return false;
    if (has_view && !sparse.json)
        return true;
    if (!materialize(gltf, &count, accessor))
        return false;
    return sparse.json ? apply_sparse(gltf, &sparse, accessor) : true;
}

void accessor_close(Accessor *accessor)
{
    free(accessor->owned);
    accessor->owned = NULL;
    accessor->data = NULL;
}

bool accessor_is_unsigned(const Accessor *accessor)
{
    return accessor->component_type == COMPONENT_UINT8 ||
           accessor->component_type == COMPONENT_UINT16 ||
           accessor->component_type == COMPONENT_UINT32;
}

uint32_t accessor_whole(const Accessor *accessor, size_t element, unsigned component)
{
    const uint8_t *at =
        accessor->data + element * accessor->stride + (size_t)component * accessor->component_bytes;
    uint32_t value = at[0];
    if (accessor->component_bytes == 2)
        value |= (uint32_t)at[1] << 8;
    else if (accessor->component_bytes == 4)
        memcpy(&value, at, sizeof value);
    return value;
}

double accessor_full_scale(const Accessor *accessor)
{
    if (accessor->component_type == COMPONENT_FLOAT)
        return 1;
    unsigned value_bits = 8 * accessor->component_bytes - (accessor_is_unsigned(accessor) ? 0 : 1);
    return (double)((UINT64_C(1) << value_bits) - 1);
}

float accessor_float(const Accessor *accessor, size_t element, unsigned component)
{
    uint32_t bits = accessor_whole(accessor, element, component);
    if (accessor->component_type == COMPONENT_FLOAT)
        return float_from_bits(bits);
    double full = accessor_full_scale(accessor);
    double value = bits > full ? bits - 2 * (full + 1) : bits; // Two's complement.
    return (float)(accessor->normalized ? MAX_OF(value / full, -1) : value);
}

bool accessor_read_finite(const Accessor *accessor, size_t element, double *values)
{
    for (unsigned c = 0; accessor->data && c < accessor->components; c++) {
        values[c] = accessor_float(accessor, element, c);
        if (!isfinite(values[c]))
            return FIELD_FAIL(&accessor->field, "element %zu is not a finite number", element);
    }
    return true;
}

bool accessor_check_count(const Accessor *accessor, const Field *user, size_t count)
{
    return !accessor->data || accessor->count >= count ||
           FIELD_FAIL(user, "accessors[%zu] has %zu elements, but %zu are needed",
                      accessor->field.index, accessor->count, count);
}
