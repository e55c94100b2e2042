// The environment, the lamps, and the portals. Updates are false without memory.
#pragma once

#include "pack/geometry/geometry.h"
#include "pack/lights/room.h"

typedef struct {
    uint64_t map_serial;
    double map_mean; // A luminance.
    double map_peak; // As PackedScene has it.
    double irradiance;
} EnvironmentLight;

bool environment_update(EnvironmentLight *light, const Packing *packing);

typedef struct {
    LIST(Light) point_lights; // As they were last packed, but for their trails.
    double local_intensity;
} Lights;

bool light_shines(const SceneLight *light);

// RAYS_ bits.
uint8_t light_hidden_from(const SceneLight *light);

// After the geometry and the tables.
bool lights_update(Lights *lights, const Packing *packing, const Arrangement *arrangement,
                   double environment_irradiance);
void lights_free(Lights *lights);

typedef struct {
    RoomSearch search;
    Room room; // That the portals were fitted to.
} Portals;

// After the lights.
bool portals_update(Portals *portals, const Packing *packing, uint32_t world_triangles);
void portals_free(Portals *portals);
