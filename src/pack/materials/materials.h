// Materials, their textures, and the tables that their lobes need. Updates are false without
// memory.
#pragma once

#include "pack/parts.h"

// What an edit of a material means for the triangles that use it.
enum {
    CHANGED_EMISSIVE_FLAG = 1,    // They change places, since those that emit come first.
    CHANGED_EMISSION = 2,         // Their lights change.
    CHANGED_SEE_THROUGH_FLAG = 4, // Their ids in the trees change.
    CHANGED_VISIBILITY = 8,       // They stop other rays than before.
    CHANGED_SOLID_FLAG = 16,      // Their solids have to be measured again.
};

typedef struct {
    LIST(uint8_t) bits;  // For each material, in the last update.
    uint32_t first, end; // Bound those that have any.
} MaterialChanges;

// An image's place among the texels.
typedef struct {
    uint64_t serial;
    size_t first_texel, room;
    bool has_changed;
} ImageSlot;

typedef struct {
    LIST(ImageSlot) images;
    LIST(bool) has_changed; // For each texture, in the last update.
} Textures;

typedef struct {
    Textures textures;
    MaterialChanges changes;
} Materials;

bool materials_update(Materials *materials, Packing *packing);
void materials_free(Materials *materials);

// A part of materials_update.
bool textures_update(Textures *textures, Packing *packing);

// The FEATURE_ bits that kernels need for it.
uint32_t material_features(const Material *material);

typedef struct {
    float *values;             // Each table that was ever needed.
    unsigned computed, packed; // A bit for each table.
} Tables;

bool tables_update(Tables *tables, Packing *packing);
void tables_free(Tables *tables);
