// Setting and getting parameters by name.
#include <string.h>

#include "api/item.h"

// The kind of item that the parameter names, or zero.
static TesseraKind kind_named(const Parameter *parameter)
{
    if (parameter->type == PARAMETER_MESH)
        return TESSERA_MESH;
    if (parameter->type == PARAMETER_OBJECT)
        return TESSERA_OBJECT;
    return parameter->type == PARAMETER_TEXTURE ? TESSERA_TEXTURE : 0;
}

const char *tessera_parameter(TesseraKind kind, size_t place, size_t *count, TesseraKind *names)
{
    const ParameterTable *table = item_parameters(kind);
    if (!table || place >= table->count)
        return NULL;
    if (count)
        *count = table->rows[place].count;
    if (names)
        *names = kind_named(&table->rows[place]);
    return table->rows[place].name;
}

static const Parameter *find_parameter(Item item, const char *name, size_t count, Error *error)
{
    const Parameter *parameter = parameter_find(item.table, name, error);
    if (parameter && parameter->count != count) {
        error_set(error, STATUS_USAGE, "%s has %zu value%s, but count is %zu", name,
                  parameter->count, parameter->count == 1 ? "" : "s", count);
        return NULL;
    }
    return parameter;
}

static bool index_from_id(const Scene *scene, const Parameter *parameter, double id, double *index,
                          Error *error)
{
    if (!(id >= 0 && id <= UINT32_MAX && id == floor(id)))
        return FAIL(error, STATUS_USAGE, "%s is %.10g; expected an id, or 0 for none",
                    parameter->name, id);
    Item named = {.index = NO_INDEX};
    if (id != 0 && !item_resolve_as(scene, (TesseraId)id, kind_named(parameter), &named, error))
        return FAIL_AT(error, "%s", parameter->name);
    *index = named.index;
    return true;
}

static bool set_parameter(Scene *scene, Item item, const char *name, const double *values,
                          size_t count, Error *error)
{
    const Parameter *parameter = find_parameter(item, name, count, error);
    if (!parameter)
        return false;
    double index;
    if (kind_named(parameter)) {
        if (!index_from_id(scene, parameter, *values, &index, error))
            return false;
        values = &index;
    }
    if (!parameter_set(item.table, parameter, item.data, values, error))
        return false;
    scene->is_edited = true;
    // Only the first place counts, so that moving a camera never needs a new search for portals.
    if (!scene->viewpoint.exists && item.kind == TESSERA_CAMERA && item.index == 0 &&
        strcmp(name, "position") == 0)
        scene_reset_viewpoint(scene);
    return true;
}

static bool get_parameter(Item item, const char *name, double *values, size_t count, Error *error)
{
    const Parameter *parameter = find_parameter(item, name, count, error);
    if (!parameter || !parameter_get(parameter, item.data, values, error))
        return false;
    if (kind_named(parameter))
        *values = *values == NO_INDEX ? 0 : item_id(kind_named(parameter), (size_t)*values);
    return true;
}

bool tessera_scene_set(TesseraScene *scene, TesseraId id, const char *parameter,
                       const double *values, size_t count, TesseraError *error)
{
    Error own;
    if (!NEED(scene, &own) || !NEED(parameter, &own) || !NEED(values, &own))
        return boundary_report(false, &own, error);
    Scene *content = public_scene_content(scene);
    Item item;
    bool ok = item_resolve(content, id, &item, &own);
    if (ok && !set_parameter(content, item, parameter, values, count, &own))
        ok = item_blame(content, item, &own);
    return boundary_report(ok, &own, error);
}

bool tessera_scene_get(const TesseraScene *scene, TesseraId id, const char *parameter,
                       double *values, size_t count, TesseraError *error)
{
    Error own;
    if (!NEED(scene, &own) || !NEED(parameter, &own) || !NEED(values, &own))
        return boundary_report(false, &own, error);
    const Scene *content = public_scene_content(scene);
    Item item;
    bool ok = item_resolve(content, id, &item, &own);
    if (ok && !get_parameter(item, parameter, values, count, &own))
        ok = item_blame(content, item, &own);
    return boundary_report(ok, &own, error);
}
