// The photometric files of lamps, after ANSI/IES LM-63.
#pragma once

#include "import/import.h"

// Each adds a texture that peaks at 1, for a light's `profile`. `candela` is that peak's intensity.
bool ies_read(ByteView content, Scene *scene, uint32_t *profile, double *candela, Error *error);
bool ies_load(const char *path, const ImportOptions *options, Scene *scene, uint32_t *profile,
              double *candela, Error *error);
