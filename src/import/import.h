// Reading scene files. Nothing here trusts its input, and any threads may import at once.
#pragma once

#include "scene/scene.h"

// Past a limit a file is refused before memory is taken for it.
typedef enum {
    LIMIT_TRIANGLES,      // Stored, so instances count once, unless they are flattened.
    LIMIT_INSTANCES,      // Objects, each of which shows a mesh.
    LIMIT_DEPTH,          // Of the node hierarchy.
    LIMIT_IMAGE_PIXELS,   // Of one image.
    LIMIT_TEXTURE_PIXELS, // Of all a scene's images.
    LIMIT_FILE_BYTES,     // Of one file, and of one compressed part of it once unpacked.
    LIMIT_EMITTERS,       // Emissive triangles that instances add. Each is a light of its own.
    LIMIT_VOXELS,         // In the box around one grid.
    LIMIT_COUNT
} Limit;

typedef struct {
    uint64_t limits[LIMIT_COUNT]; // Zero: the default.
    Notifier notifier;
    bool confine; // Refuse files outside the scene's folder.
    // Choices within a glTF file, each a name or an index. NULL: the default.
    const char *scene, *variant, *animation;
    bool posed; // Otherwise no animation applies, unless one is chosen.
    double pose_seconds;
    bool separates_objects; // Those of an OBJ file, which is otherwise one.
} ImportOptions;

const char *import_limit_name(Limit limit);
uint64_t import_limit(const ImportOptions *options, Limit limit);

// Fails, naming the limit, if `amount` is over it.
bool import_check_limit(const ImportOptions *options, Limit limit, uint64_t amount, Error *error);

bool import_read_file(const char *path, const ImportOptions *options, Buffer *content,
                      Error *error);

// The caller destroys the scene. On failure the message names the file, the place in it and the
// cause.
Scene *import_scene(const char *path, const ImportOptions *options, Error *error);

// The same for a file's content. `path` picks the format and locates the files it refers to.
Scene *import_scene_bytes(const char *path, ByteView content, const ImportOptions *options,
                          Error *error);
