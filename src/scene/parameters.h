// The parameters of a scene's items, by name, in glTF's units. The tables are constant, and these
// functions touch only the item that they are given.
#pragma once

#include "scene/scene.h"

#define MOST_PARAMETER_VALUES 18

typedef struct Parameter Parameter;

// Converts between a parameter's values and what an item stores.
typedef struct {
    void (*get)(const Parameter *parameter, const void *item, double *values);
    void (*set)(const Parameter *parameter, void *item, const double *values);
    // Optional: what a range cannot say about the values.
    bool (*check)(const Parameter *parameter, const double *values, Error *error);
} ParameterAccessor;

typedef enum {
    PARAMETER_NUMBERS,
    PARAMETER_CHOICE,  // A whole number.
    PARAMETER_MESH,    // An index into the scene's list, or NO_INDEX. The caller checks it.
    PARAMETER_TEXTURE, // The same.
    PARAMETER_OBJECT,
} ParameterType;

struct Parameter {
    const char *name;
    size_t count;
    ParameterType type;
    double least, most;
    const char *choices; // For messages.
    const ParameterAccessor *accessor;
    size_t argument; // For the accessor: a field's offset, a flag or a slot.
    // Optional: fails for an item of a type that lacks the parameter.
    bool (*applies)(const void *item, Error *error);
};

typedef struct {
    const char *noun;
    const Parameter *rows;
    size_t count;
    size_t item_bytes;
    // Optional: refuses values that make no sense together.
    bool (*check)(const void *item, Error *error);
} ParameterTable;

extern const ParameterTable object_parameters, mesh_parameters, material_parameters,
    texture_parameters, light_parameters, camera_parameters, environment_parameters;

// What new items start as.
Object object_default(void);
SceneLight light_default(void);
Camera camera_default(void);

// On failure it is NULL, and the message suggests the nearest name.
const Parameter *parameter_find(const ParameterTable *table, const char *name, Error *error);

// Both take the parameter's count of values. On failure the item stays as it was.
bool parameter_set(const ParameterTable *table, const Parameter *parameter, void *item,
                   const double *values, Error *error);
bool parameter_get(const Parameter *parameter, const void *item, double *values, Error *error);
