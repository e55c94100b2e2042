// The accessors that the tables of parameters use.
#pragma once

#include "scene/parameters.h"

enum { ALPHA_MODE_OPAQUE, ALPHA_MODE_MASK, ALPHA_MODE_BLEND };
enum { LIGHT_TYPE_POINT, LIGHT_TYPE_SPOT, LIGHT_TYPE_DIRECTIONAL };

// For any item. The argument is a field's offset.
extern const ParameterAccessor access_floats, access_doubles, access_byte, access_bool;

extern const ParameterAccessor access_object_mesh, access_object_transform, access_object_hidden;

// The argument is a MATERIAL_ flag, and a SLOT_.
extern const ParameterAccessor access_material_flag, access_material_texture;
extern const ParameterAccessor access_alpha_mode, access_anisotropy_rotation, access_attenuation;

extern const ParameterAccessor access_uv_transform;

extern const ParameterAccessor access_light_type, access_light_direction;
// The argument is the offset of the angle's cosine.
extern const ParameterAccessor access_cone_angle;

extern const ParameterAccessor access_camera_type, access_camera_orientation, access_yfov;

extern const ParameterAccessor access_environment_rotation;

int light_type(const PunctualLight *light);
