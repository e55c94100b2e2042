// The accessors that the tables of parameters use.
#pragma once

#include "scene/parameters.h"

enum { ALPHA_MODE_OPAQUE, ALPHA_MODE_MASK, ALPHA_MODE_BLEND };
enum {
    LIGHT_TYPE_POINT,
    LIGHT_TYPE_SPOT,
    LIGHT_TYPE_DIRECTIONAL,
    LIGHT_TYPE_RECTANGLE,
    LIGHT_TYPE_DISC,
    LIGHT_TYPE_SPHERE
};

// For any item. The argument is a field's offset.
extern const ParameterAccessor access_floats, access_doubles, access_byte, access_word, access_bool;
// The same, for a field that holds 1 + an index, or zero.
extern const ParameterAccessor access_reference;

extern const ParameterAccessor access_object_mesh, access_object_transform, access_object_hidden;
// The argument is a RAYS_ bit.
extern const ParameterAccessor access_hidden_from;

// The argument is a MATERIAL_ flag, and a SLOT_.
extern const ParameterAccessor access_material_flag, access_material_texture;
extern const ParameterAccessor access_alpha_mode, access_anisotropy_rotation, access_attenuation;

extern const ParameterAccessor access_uv_transform;

extern const ParameterAccessor access_light_type, access_light_direction;
// The argument is the offset of the angle's cosine.
extern const ParameterAccessor access_cone_angle;

extern const ParameterAccessor access_camera_type, access_camera_orientation, access_yfov,
    access_camera_poses;

extern const ParameterAccessor access_environment_rotation;

int light_type(const SceneLight *light);
