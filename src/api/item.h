// What the functions that edit a scene share. They use only the scene that they are given.
#pragma once

#include "api/handles.h"
#include "scene/parameters.h"

// An item, as its id names it. `data` is valid until an item of its kind is added.
typedef struct {
    TesseraKind kind;
    uint32_t index;
    void *data;
    const ParameterTable *table;
} Item;

TesseraId item_id(TesseraKind kind, size_t index);

// NULL for a number that is no kind.
const ParameterTable *item_parameters(TesseraKind kind);

// Each fails, saying what the id is instead.
bool item_resolve(const Scene *scene, TesseraId id, Item *item, Error *error);
bool item_resolve_as(const Scene *scene, TesseraId id, TesseraKind kind, Item *item, Error *error);

// Puts the item in front of the message, as in `material 2 "brass": `. Returns false.
bool item_blame(const Scene *scene, Item item, Error *error);

// Appends an item with default parameters. The name may be NULL. On failure nothing has changed.
bool item_add(Scene *scene, TesseraKind kind, const char *name, Item *item, Error *error);

// That they are those of at least one triangle, and not too many.
bool geometry_check_counts(const TesseraGeometry *source, Error *error);

// Checks the arrays, and copies them into a sealed mesh. It leaves the triangles' materials to the
// caller, who frees the mesh even on failure.
bool geometry_read(const TesseraGeometry *source, Mesh *mesh, Error *error);
