#include "import/gltf/field.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

// Larger than any sensible value, and small enough for floats.
#define LARGEST_NUMBER 3.4e38

// NOLINTNEXTLINE(misc-no-recursion): as deep as the reader's own nesting
void field_describe_place(const Field *field, char *place, size_t size)
{
    place[0] = 0;
    if (!field->parent)
        return;
    field_describe_place(field->parent, place, size);
    size_t length = strlen(place);
    if (field->key)
        snprintf(place + length, size - length, "%s%s", length ? "." : "", field->key);
    else
        snprintf(place + length, size - length, "[%zu]", field->index);
}

void field_adopt(const Field *field, const Error *cause)
{
    if (field->faults->failed)
        return;
    field->faults->failed = true;
    *field->faults->error = *cause;
    char place[256];
    field_describe_place(field, place, sizeof place);
    if (place[0])
        error_locate(field->faults->error, "%s", place);
}

void field_report(const Field *field, const char *format, ...)
{
    Error cause = {.status = STATUS_INPUT};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.message, sizeof cause.message, format, arguments);
    va_end(arguments);
    field_adopt(field, &cause);
}

void field_defer_faults(const Field *field, FieldDeferral *deferral)
{
    deferral->outer = field->faults->error;
    deferral->had_failed = field->faults->failed;
    field->faults->error = &deferral->fault;
}

bool field_keep_deferred(const Field *field, const FieldDeferral *deferral, Error **kept)
{
    bool has_fault = field->faults->failed && !deferral->had_failed;
    *field->faults = (FieldFaults){.error = deferral->outer, .failed = deferral->had_failed};
    if (has_fault && !*kept) {
        *kept = memory_copy(&deferral->fault, 1, sizeof(Error));
        if (!*kept)
            return FIELD_FAIL_MEMORY(field);
    }
    return field_ok(field);
}

// Some exporters write null for what they mean to leave out.
static json_t *unless_null(json_t *json)
{
    return json_is_null(json) ? NULL : json;
}

Field field_member(const Field *object, const char *key)
{
    if (object->json && !json_is_object(object->json))
        field_report(object, "expected an object");
    return (Field){.json = unless_null(json_object_get(object->json, key)),
                   .faults = object->faults,
                   .parent = object,
                   .key = key};
}

Field field_element(const Field *array, size_t index)
{
    return (Field){.json = json_array_get(array->json, index),
                   .faults = array->faults,
                   .parent = array,
                   .index = index};
}

size_t field_length(const Field *array)
{
    if (array->json && !json_is_array(array->json))
        field_report(array, "expected an array");
    return json_array_size(array->json);
}

Field field_array(const Field *object, const char *key)
{
    Field array = field_member(object, key);
    field_length(&array);
    return array;
}

bool field_require(const Field *object, const char *key)
{
    Field member = field_member(object, key);
    return member.json ? field_ok(object) : FIELD_FAIL(&member, "is missing");
}

double field_as_number(const Field *field, double fallback)
{
    if (json_is_number(field->json) && fabs(json_number_value(field->json)) <= LARGEST_NUMBER)
        return json_number_value(field->json);
    if (field->json)
        field_report(field,
                     json_is_number(field->json) ? "the number is too large" : "expected a number");
    return fallback;
}

uint64_t field_as_whole(const Field *field, uint64_t fallback)
{
    double value = json_number_value(field->json);
    if (json_is_number(field->json) && value >= 0 && value < 0x1p48 && value == floor(value))
        return (uint64_t)value;
    if (field->json)
        field_report(field, "expected a whole number from 0 to 2^48");
    return fallback;
}

const char *field_as_string(const Field *field, const char *fallback)
{
    if (json_is_string(field->json))
        return json_string_value(field->json);
    if (field->json)
        field_report(field, "expected a string");
    return fallback;
}

double field_number(const Field *object, const char *key, double fallback)
{
    Field member = field_member(object, key);
    return field_as_number(&member, fallback);
}

uint64_t field_whole(const Field *object, const char *key, uint64_t fallback)
{
    Field member = field_member(object, key);
    return field_as_whole(&member, fallback);
}

const char *field_string(const Field *object, const char *key, const char *fallback)
{
    Field member = field_member(object, key);
    return field_as_string(&member, fallback);
}

bool field_flag(const Field *object, const char *key)
{
    Field member = field_member(object, key);
    if (member.json && !json_is_boolean(member.json))
        field_report(&member, "expected true or false");
    return json_is_true(member.json);
}

bool field_numbers(const Field *object, const char *key, double *values, size_t count)
{
    Field array = field_member(object, key);
    if (!array.json)
        return false;
    if (field_length(&array) != count)
        return FIELD_FAIL(&array, "expected %zu numbers", count);
    for (size_t i = 0; i < count; i++) {
        Field element = field_element(&array, i);
        values[i] = field_as_number(&element, values[i]);
    }
    return true;
}

Field field_follow(const Field *index, const Field *array)
{
    Field absent = {.faults = index->faults, .parent = array};
    uint64_t value = field_as_whole(index, 0);
    size_t length = field_length(array);
    if (!index->json || !field_ok(index))
        return absent;
    if (value >= length) {
        field_report(index, "there is no %s[%llu]; the file has %zu", array->key,
                     (unsigned long long)value, length);
        return absent;
    }
    Field target = field_element(array, value);
    if (json_is_object(target.json))
        return target;
    field_report(&target, "expected an object");
    return absent;
}

Field field_follow_member(const Field *object, const char *key, const Field *array)
{
    Field index = field_member(object, key);
    return field_follow(&index, array);
}
