// Finding a parameter, and checking its values.
#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "scene/parameters.h"

// Turns glTF's baseColorFactor into base_color, so that it finds the right suggestion.
static void respell(const char *name, char *spelling, size_t capacity)
{
    size_t length = 0;
    for (const char *at = name; *at && length + 2 < capacity; at++) {
        if (strcmp(at, "Factor") == 0 || strcmp(at, "_factor") == 0)
            break;
        if (at > name && isupper((unsigned char)*at) && islower((unsigned char)at[-1]))
            spelling[length++] = '_';
        spelling[length++] = (char)tolower((unsigned char)*at);
    }
    spelling[length] = 0;
}

// A name that goes on past a parameter's, such as attenuation_color, is near to it.
static size_t name_distance(const char *spelling, const char *name)
{
    size_t distance = text_distance(spelling, name);
    return strncmp(spelling, name, strlen(name)) == 0 ? MIN_OF(distance, 3) : distance;
}

static const char *nearest_name(const ParameterTable *table, const char *name)
{
    char spelling[64];
    respell(name, spelling, sizeof spelling);
    const char *nearest = table->rows[0].name;
    for (size_t i = 1; i < table->count; i++)
        if (name_distance(spelling, table->rows[i].name) < name_distance(spelling, nearest))
            nearest = table->rows[i].name;
    return nearest;
}

const Parameter *parameter_find(const ParameterTable *table, const char *name, Error *error)
{
    for (size_t i = 0; i < table->count; i++)
        if (strcmp(table->rows[i].name, name) == 0)
            return &table->rows[i];
    if (table->count)
        error_set(error, STATUS_USAGE, "there is no parameter \"%.100s\"; the nearest is %s", name,
                  nearest_name(table, name));
    else
        error_set(error, STATUS_USAGE, "there is no parameter \"%.100s\"; a %s has none", name,
                  table->noun);
    return NULL;
}

static bool check_applies(const Parameter *parameter, const void *item, Error *error)
{
    if (parameter->applies && !parameter->applies(item, error))
        return FAIL_AT(error, "%s", parameter->name);
    return true;
}

static bool check_value(const Parameter *parameter, size_t place, double value, Error *error)
{
    bool in_range = value >= parameter->least && value <= parameter->most;
    if (parameter->type == PARAMETER_CHOICE && !(in_range && value == floor(value)))
        return FAIL(error, STATUS_USAGE, "%s is %.9g; expected %s", parameter->name, value,
                    parameter->choices);
    if (in_range || parameter->type != PARAMETER_NUMBERS)
        return true;
    if (parameter->count == 1)
        return FAIL(error, STATUS_USAGE, "%s is %.9g; expected %g to %g", parameter->name, value,
                    parameter->least, parameter->most);
    return FAIL(error, STATUS_USAGE, "%s[%zu] is %.9g; expected %g to %g", parameter->name, place,
                value, parameter->least, parameter->most);
}

bool parameter_set(const ParameterTable *table, const Parameter *parameter, void *item,
                   const double *values, Error *error)
{
    const ParameterAccessor *accessor = parameter->accessor;
    if (!check_applies(parameter, item, error))
        return false;
    for (size_t i = 0; i < parameter->count; i++)
        if (!check_value(parameter, i, values[i], error))
            return false;
    if (accessor->check && !accessor->check(parameter, values, error))
        return false;

    union {
        Object object;
        Material material;
        Texture texture;
        SceneLight light;
        Camera camera;
        Environment environment;
    } changed;
    memcpy(&changed, item, table->item_bytes);
    accessor->set(parameter, &changed, values);
    if (table->check && !table->check(&changed, error))
        return FAIL_AT(error, "%s", parameter->name);
    memcpy(item, &changed, table->item_bytes);
    return true;
}

bool parameter_get(const Parameter *parameter, const void *item, double *values, Error *error)
{
    if (!check_applies(parameter, item, error))
        return false;
    parameter->accessor->get(parameter, item, values);
    return true;
}
